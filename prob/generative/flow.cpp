#include <bit>
#include <numbers>
#include <reel/engine/ops.hpp>
#include <reel/nn/train/train.hpp>
#include <reel/prob/generative/flow.hpp>
#include <reel/prob/generative/rows.hpp>

namespace reel::prob {
namespace {

// Both are zero on the kept coordinates. The tanh keeps each factor between e^-2 and e^2.
std::pair<Tensor, Tensor> log_scale_and_shift(const Coupling& coupling, const Tensor& x) {
  const Tensors halves = split(coupling.network(x * coupling.kept), 1, 2);
  const Tensor moved = 1 - coupling.kept;
  return {2 * moved * tanh(0.5 * halves[0]), moved * halves[1]};
}

// Couplings come in complementary pairs, and each pair divides the coordinates by the next bit of
// their index. So any two coordinates are soon on opposite sides.
std::vector<Coupling> identity_couplings(Index size, DType dtype, Rng& rng,
                                         const FlowOptions& options) {
  if (size < 1 || options.couplings < 2) {
    fail("Flow", "needs at least one coordinate and two couplings, got {} and {}.", size,
         options.couplings);
  }
  std::vector<Index> widths = options.hidden;
  widths.insert(widths.begin(), size);
  widths.push_back(2 * size);
  const Index bits = std::max<Index>(1, std::bit_width(static_cast<std::size_t>(size - 1)));
  std::vector<Coupling> couplings;
  for (Index layer = 0; layer < options.couplings; ++layer) {
    std::vector<Index> kept(size);
    for (Index i = 0; i < size; ++i) kept[i] = ((i >> (layer / 2 % bits)) + layer) % 2;
    nn::Mlp network(widths, rng, {.dtype = dtype});
    network.layers.back().weight = zeros_like(network.layers.back().weight);
    couplings.push_back({network, cast(tensor(kept), dtype)});
  }
  return couplings;
}

}  // namespace

Mapped Coupling::forward(const Tensor& z) const {
  const auto [log_scale, shift] = log_scale_and_shift(*this, z);
  return {z * exp(log_scale) + shift, sum(log_scale, 1)};
}

Mapped Coupling::inverse(const Tensor& x) const {
  const auto [log_scale, shift] = log_scale_and_shift(*this, x);
  return {(x - shift) * exp(-log_scale), -sum(log_scale, 1)};
}

Flow::Flow(const Tensor& x, Rng& rng, const FlowOptions& options)
    : units(standard_scaling(checked_inputs("Flow", x))) {
  couplings = identity_couplings(size(), units.centre.dtype(), rng, options);
}

Flow::Flow(Index size, Rng& rng, const FlowOptions& options)
    : couplings(identity_couplings(size, DType::float64, rng, options)),
      units{zeros({size}), ones({size})} {}

Mapped Flow::forward(const Tensor& noise) const {
  Mapped total{rows_like("Flow", noise, units), sum(log(units.scale))};
  for (const Coupling& coupling : couplings) {
    const Mapped next = coupling.forward(total.points);
    total = {next.points, total.log_determinant + next.log_determinant};
  }
  return {units.restore(total.points), total.log_determinant};
}

Mapped Flow::inverse(const Tensor& x) const {
  Mapped total{units(rows_like("Flow", x, units)), -sum(log(units.scale))};
  for (auto coupling = couplings.rbegin(); coupling != couplings.rend(); ++coupling) {
    const Mapped next = coupling->inverse(total.points);
    total = {next.points, total.log_determinant + next.log_determinant};
  }
  return total;
}

Tensor Flow::log_density(const Tensor& x) const {
  const auto [noise, log_determinant] = inverse(x);
  return log_determinant - 0.5 * sum(square(noise) + std::log(2 * std::numbers::pi), 1);
}

Tensor Flow::sample(Index count, Rng& rng) const {
  return transform(rng.normal({count, size()}, units.centre.dtype()));
}

nn::History train_flow(Flow& flow, const Tensor& x, const Tensor& validation,
                       const nn::TrainOptions& options) {
  const auto loss = [](const Flow& model, const Tensor& batch) {
    return -mean(model.log_density(batch));
  };
  return nn::train(flow, loss, data_like("train_flow", x, flow.units),
                   data_like("train_flow", validation, flow.units), options);
}

}  // namespace reel::prob
