// The dense layer, and a stack of them.
#pragma once

#include <reel/engine/ops/elementary.hpp>
#include <reel/engine/random/rng.hpp>

namespace reel::nn {

// The variance of the first weights, chosen so that signals keep their size from layer to layer.
enum class Initialization : std::uint8_t {
  glorot,  // 2 / (inputs + outputs), for tanh and other symmetric activations
  he,      // 2 / inputs, for ReLU, which discards half of the signal
};

Tensor initial_weights(const Shape& shape, Index inputs, Index outputs, Rng& rng,
                       Initialization initialization, DType dtype);

struct LinearOptions {
  Initialization initialization = Initialization::glorot;
  DType dtype = DType::float64;
  bool bias = true;
};

// y = x W + b, for x of shape [..., inputs].
struct Linear {
  Linear() = default;
  Linear(Index inputs, Index outputs, Rng& rng, const LinearOptions& options = {});
  Linear(Tensor weights, Tensor biases) : weight(std::move(weights)), bias(std::move(biases)) {}

  Tensor operator()(const Tensor& x) const;
  constexpr auto fields() { return std::tie(weight, bias); }

  Tensor weight;  // [inputs, outputs]
  Tensor bias;    // [outputs], or undefined
};

using Activation = Tensor (*)(const Tensor&);

struct MlpOptions {
  Activation activation = tanh;
  Initialization initialization = Initialization::glorot;
  DType dtype = DType::float64;
};

// Linear layers with an activation between each two: Mlp({2, 20, 20, 1}, rng).
struct Mlp {
  Mlp() = default;
  Mlp(const std::vector<Index>& widths, Rng& rng, const MlpOptions& options = {});

  Tensor operator()(const Tensor& x) const;
  constexpr auto fields() { return std::tie(layers, activation); }

  std::vector<Linear> layers;
  Activation activation = tanh;
};

}  // namespace reel::nn
