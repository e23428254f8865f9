// Residual connections (He and others, 2016).
#pragma once

#include <reel/engine/ops/arithmetic.hpp>
#include <reel/nn/layers/convolution.hpp>
#include <reel/nn/layers/normalization.hpp>

namespace reel::nn {

// Refuses a branch of another shape, which `+` might broadcast.
Tensor add_branch(const Tensor& x, const Tensor& branch);

// x + branch(x), for any layer that keeps the shape, as in Residual<Mlp>.
template <class Branch>
struct Residual {
  Tensor operator()(const Tensor& x, Context& context) const {
    return add_branch(x, nn::forward(branch, x, context));
  }

  Branch branch;
};

struct BlockOptions {
  Index stride = 1;
  Index dilation = 1;
  bool batch_norm = true;
  DType dtype = DType::float64;
};

// A convolution of odd size, padded to keep the lengths apart from its stride, then any batch norm.
struct NormedConv {
  NormedConv() = default;
  NormedConv(Index inputs, Index outputs, const Shape& size, Rng& rng,
             const BlockOptions& options = {});

  Tensor operator()(const Tensor& x, Context& context) const {
    return norm ? (*norm)(conv(x), context) : conv(x);
  }
  constexpr auto fields() { return std::tie(conv, norm); }

  Conv conv;
  std::optional<BatchNorm> norm;
};

// relu(x + second(relu(first(x)))), for signals or images as `size` says. If the block changes the
// channels or has a stride, x goes through a convolution of size 1.
struct ResidualBlock {
  ResidualBlock() = default;
  ResidualBlock(Index inputs, Index outputs, const Shape& size, Rng& rng,
                const BlockOptions& options = {});

  Tensor operator()(const Tensor& x, Context& context) const;
  constexpr auto fields() { return std::tie(first, second, shortcut); }

  NormedConv first, second;
  std::optional<NormedConv> shortcut;
};

}  // namespace reel::nn
