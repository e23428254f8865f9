// DeepONet (Lu and others, 2021) maps a function u, known at fixed sensors, to one that can be read
// at any point x:   G(u)(x) = sum_k branch_k(u) trunk_k(x) + bias.
// The trunk learns a basis, and the branch the coefficients in it.
#pragma once

#include <reel/nn/layers/linear.hpp>

namespace reel::nn {

struct DeepOnetOptions {
  std::vector<Index> branch = {64};  // hidden widths
  std::vector<Index> trunk = {64, 64};
  Index basis = 32;
  Activation activation = tanh;
  DType dtype = DType::float64;
};

struct DeepOnet {
  DeepOnet() = default;
  DeepOnet(Index sensors, Index dimensions, Rng& rng, const DeepOnetOptions& options = {});

  // `functions` is [batch, sensors], and the result [batch, points]. `points` is
  // [points, dimensions], or [batch, points, dimensions] if each function has its own.
  Tensor operator()(const Tensor& functions, const Tensor& points) const;
  constexpr auto fields() { return std::tie(branch, trunk, bias); }

  Mlp branch, trunk;
  Tensor bias;
};

}  // namespace reel::nn
