#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/nn/physics/operators/deeponet.hpp>

namespace reel::nn {
namespace {

Mlp network(Index inputs, std::vector<Index> widths, Rng& rng, const DeepOnetOptions& options) {
  widths.insert(widths.begin(), inputs);
  widths.push_back(options.basis);
  return {widths, rng, {.activation = options.activation, .dtype = options.dtype}};
}

}  // namespace

DeepOnet::DeepOnet(Index sensors, Index dimensions, Rng& rng, const DeepOnetOptions& options)
    : branch(network(sensors, options.branch, rng, options)),
      trunk(network(dimensions, options.trunk, rng, options)),
      bias(scalar(0, options.dtype)) {
  // With the usual small weights and no biases, every basis function would start as nearly the
  // same straight line. So the first units get bends of their own, spread over about [-1, 1].
  Linear& first = trunk.layers.front();
  first.weight = 3 * rng.normal(first.weight.shape(), options.dtype);
  first.bias = norm(first.weight, 0) * rng.uniform(first.bias.shape(), -1, 1, options.dtype);
  branch.layers.front().weight *= 0.25;  // neighbouring sensors agree, so their effects add up
}

Tensor DeepOnet::operator()(const Tensor& functions, const Tensor& points) const {
  const bool own_points =
      functions.rank() == 2 && points.rank() == 3 && points.shape(0) == functions.shape(0);
  if (functions.rank() != 2 || (points.rank() != 2 && !own_points)) {
    fail("DeepOnet",
         "needs [batch, sensors], and [points, dimensions] or [batch, points, dimensions], got {} "
         "and {}.",
         functions.shape(), points.shape());
  }
  const Tensor coefficients = branch(functions);
  if (own_points) return sum(unsqueeze(coefficients, 1) * trunk(points), 2) + bias;
  return matmul(coefficients, transpose(trunk(points))) + bias;
}

}  // namespace reel::nn
