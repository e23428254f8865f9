#include <cmath>
#include <reel/engine/error.hpp>
#include <reel/engine/io/function_names.hpp>
#include <reel/engine/ops.hpp>
#include <reel/nn/layers/activations.hpp>
#include <reel/nn/layers/linear.hpp>

namespace reel::nn {
namespace {

// Here, since a program that loads a network links this file even if it mentions no activation.
[[maybe_unused]] const bool named = name_function("gelu", gelu) && name_function("silu", silu) &&
                                    name_function("leaky_relu", leaky_relu);

}  // namespace

// A uniform draw from (-a, a) has variance a^2 / 3.
Tensor initial_weights(const Shape& shape, Index inputs, Index outputs, Rng& rng,
                       Initialization initialization, DType dtype) {
  if (inputs < 1 || outputs < 1) {
    fail("layer", "needs at least one input and one output, got {} and {}.", inputs, outputs);
  }
  const Index divisor = initialization == Initialization::glorot ? inputs + outputs : inputs;
  const double bound = std::sqrt(6 / static_cast<double>(divisor));
  return rng.uniform(shape, -bound, bound, dtype);
}

Linear::Linear(Index inputs, Index outputs, Rng& rng, const LinearOptions& options)
    : weight(initial_weights({inputs, outputs}, inputs, outputs, rng, options.initialization,
                             options.dtype)),
      bias(options.bias ? zeros({outputs}, options.dtype) : Tensor{}) {}

Tensor Linear::operator()(const Tensor& x) const {
  if (x.rank() == 0 || x.shape(-1) != weight.shape(0)) {
    fail("Linear", "needs shape [rows, {}], got {}. Is there one example per row?", weight.shape(0),
         x.shape());
  }
  if (x.rank() > 2) {  // as one matrix, so that `compile` can merge the bias into the product
    const Shape rows = x.shape().without(x.rank() - 1);
    return reshape((*this)(reshape(x, {rows.elements(), x.shape(-1)})),
                   x.shape().with(rows.rank(), weight.shape(1)));
  }
  const Tensor product = matmul(x, weight);
  return bias.defined() ? product + bias : product;
}

Mlp::Mlp(const std::vector<Index>& widths, Rng& rng, const MlpOptions& options)
    : activation(options.activation) {
  if (widths.size() < 2) fail("Mlp", "needs the widths of at least its input and its output.");
  for (std::size_t i = 1; i < widths.size(); ++i) {
    layers.emplace_back(widths[i - 1], widths[i], rng,
                        LinearOptions{options.initialization, options.dtype});
  }
}

Tensor Mlp::operator()(const Tensor& x) const {
  Tensor hidden = x;
  for (const Linear& layer : layers)
    hidden = layer(&layer == layers.data() ? x : activation(hidden));
  return hidden;
}

}  // namespace reel::nn
