#include <reel/engine/error.hpp>
#include <reel/engine/ops/assemble.hpp>
#include <reel/nn/layers/pooling.hpp>
#include <reel/nn/layers/unet.hpp>

namespace reel::nn {

UNet::UNet(Index inputs, Index outputs, const std::vector<Index>& widths, Rng& rng,
           const UNetOptions& options) {
  if (widths.empty()) fail("UNet", "needs the width of at least one level.");
  const int axes = options.size.rank();
  const auto level = [&](Index from, Index to) {
    const BlockOptions block{.batch_norm = options.batch_norm, .dtype = options.dtype};
    return Level{{from, to, options.size, rng, block}, {to, to, options.size, rng, block}};
  };
  down.push_back(level(inputs, widths[0]));
  for (std::size_t i = 1; i < widths.size(); ++i) {
    down.push_back(level(widths[i - 1], widths[i]));
    enlarge.emplace_back(widths[i], widths[i - 1], Shape::filled(axes, 2), rng,
                         ConvOptions{.stride = 2, .dtype = options.dtype});
    up.push_back(level(2 * widths[i - 1], widths[i - 1]));
  }
  head = Conv(widths[0], outputs, Shape::filled(axes, 1), rng,
              {.initialization = Initialization::glorot, .dtype = options.dtype});
}

Tensor UNet::operator()(const Tensor& x, Context& context) const {
  Tensors levels;
  for (const Level& level : down)
    levels.push_back(level(levels.empty() ? x : max_pool(levels.back(), 2), context));

  Tensor hidden = levels.back();
  for (auto i = std::ssize(up) - 1; i >= 0; --i) {
    hidden = enlarge[i](hidden);
    for (int axis = 1; axis < x.rank() - 1; ++axis)  // pooling dropped the end of an odd length
      hidden = pad(hidden, axis, 0, levels[i].shape(axis) - hidden.shape(axis));
    hidden = up[i](concat({levels[i], hidden}, -1), context);
  }
  return head(hidden);
}

}  // namespace reel::nn
