#include <algorithm>
#include <numbers>
#include <reel/engine/ops.hpp>
#include <reel/nn/physics/pinn/network.hpp>

namespace reel::nn {

// Each coordinate is mapped to [-1, 1], or to a circle if it is periodic. Fourier features (Tancik
// and others, 2020) are sines and cosines of fixed random mixtures of those inputs.
Tensor PinnNetwork::operator()(const std::vector<Interval>& domain, const Tensors& x) const {
  Tensors columns;
  for (std::size_t axis = 0; axis < domain.size(); ++axis) {
    const auto& [low, high, periodic] = domain[axis];
    const Tensor unit = (x[axis] - (low + high) / 2) * (2 / (high - low));
    if (periodic) columns.push_back(cos(std::numbers::pi * unit));
    columns.push_back(periodic ? sin(std::numbers::pi * unit) : unit);
  }
  Tensor inputs = concat(columns, 1);
  if (frequencies.defined()) {
    const Tensor phase = matmul(inputs, frequencies);
    inputs = concat({inputs, sin(phase), cos(phase)}, 1);
  }
  return offset + scale * mlp(inputs);
}

// The sum comes first because `row_jacobian` follows a vector only through one.
Tensor PinnNetwork::coefficients(const std::vector<double>& guesses, Index rows) const {
  return (zeros({rows, unknowns.size()}) + unknowns) * unknown_scale + tensor(guesses);
}

Index input_count(const std::vector<Interval>& domain) {
  return std::ssize(domain) + std::ranges::count(domain, true, &Interval::periodic);
}

}  // namespace reel::nn
