#include <reel/engine/error.hpp>
#include <reel/nn/layers/residual.hpp>

namespace reel::nn {

Tensor add_branch(const Tensor& x, const Tensor& branch) {
  if (branch.shape() != x.shape()) {
    fail("Residual", "needs a branch that keeps the shape {}, got {}.", x.shape(), branch.shape());
  }
  return x + branch;
}

NormedConv::NormedConv(Index inputs, Index outputs, const Shape& size, Rng& rng,
                       const BlockOptions& options) {
  Shape padding;
  for (Index length : size) {
    if (length % 2 == 0) fail("NormedConv", "needs an odd size to keep the lengths, got {}.", size);
    padding.push_back(length / 2 * options.dilation);
  }
  conv = Conv(inputs, outputs, size, rng,
              {.stride = options.stride,
               .padding = padding,
               .dilation = options.dilation,
               .dtype = options.dtype,
               .bias = !options.batch_norm});  // the norm would subtract it again
  if (options.batch_norm) norm = BatchNorm(outputs, {.dtype = options.dtype});
}

ResidualBlock::ResidualBlock(Index inputs, Index outputs, const Shape& size, Rng& rng,
                             const BlockOptions& options)
    : first(inputs, outputs, size, rng, options) {
  BlockOptions unstrided = options;
  unstrided.stride = 1;
  second = NormedConv(outputs, outputs, size, rng, unstrided);
  if (inputs != outputs || options.stride != 1) {
    shortcut = NormedConv(inputs, outputs, Shape::filled(size.rank(), 1), rng, options);
  }
}

Tensor ResidualBlock::operator()(const Tensor& x, Context& context) const {
  const Tensor branch = second(relu(first(x, context)), context);
  return relu(add_branch(shortcut ? (*shortcut)(x, context) : x, branch));
}

}  // namespace reel::nn
