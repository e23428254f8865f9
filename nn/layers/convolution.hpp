// Convolution of signals [rows, length, channels], images [rows, height, width, channels] or
// volumes. As in other libraries it is a cross-correlation: the weights are not flipped.
//
//   y[n, i, b] = bias[b] + sum over k and a of x[n, i stride + k dilation - padding, a] weight[k,
//   a, b]
#pragma once

#include <reel/nn/layers/linear.hpp>
#include <reel/nn/layers/window.hpp>

namespace reel::nn {

// `weight` is [size..., inputs, outputs], and `bias` is [outputs] or undefined.
Tensor convolve(const Tensor& x, const Tensor& weight, const Tensor& bias = {},
                const Window& window = {});

// The transpose of that map: each element of x adds a window to the result, so a stride enlarges.
// Several lengths convolve to the same one; `output_padding` adds to the shortest.
Tensor convolve_transposed(const Tensor& x, const Tensor& weight, const Tensor& bias = {},
                           const Window& window = {}, const PerAxis& output_padding = 0);

struct ConvOptions {
  PerAxis stride = 1;
  PerAxis padding = 0;
  PerAxis dilation = 1;
  Initialization initialization = Initialization::he;
  DType dtype = DType::float64;
  bool bias = true;
};

// Conv(1, 16, {5}, rng) is for signals, and Conv(1, 16, {3, 3}, rng, {.padding = 1}) for images.
struct Conv {
  Conv() = default;
  Conv(Index inputs, Index outputs, const Shape& size, Rng& rng, const ConvOptions& options = {});
  Conv(Tensor weights, Tensor biases, const Window& sliding = {})
      : weight(std::move(weights)), bias(std::move(biases)), window(sliding) {}

  Tensor operator()(const Tensor& x) const { return convolve(x, weight, bias, window); }
  constexpr auto fields() { return std::tie(weight, bias, window); }

  Tensor weight;  // [size..., inputs, outputs]
  Tensor bias;    // [outputs], or undefined
  Window window;
};

// ConvTransposed(32, 16, {2, 2}, rng, {.stride = 2}) doubles an image's sides.
struct ConvTransposed {
  ConvTransposed() = default;
  ConvTransposed(Index inputs, Index outputs, const Shape& size, Rng& rng,
                 const ConvOptions& options = {}, const PerAxis& extra_length = 0);

  Tensor operator()(const Tensor& x) const {
    return convolve_transposed(x, weight, bias, window, output_padding);
  }
  constexpr auto fields() { return std::tie(weight, bias, window, output_padding); }

  Tensor weight;  // [size..., inputs, outputs]
  Tensor bias;
  Window window;
  PerAxis output_padding;
};

}  // namespace reel::nn
