// The U-Net (Ronneberger, Fischer and Brox, 2015). The way down sees ever more context at ever less
// resolution, and the way up gets the detail back from the level beside it.
#pragma once

#include <reel/nn/layers/residual.hpp>

namespace reel::nn {

struct UNetOptions {
  Shape size = {3, 3};  // of the convolutions; {3} for signals
  bool batch_norm = true;
  DType dtype = DType::float64;
};

// [rows, lengths..., inputs] -> [rows, lengths..., outputs], with a level for each of `widths`. The
// lengths may be odd, but must survive being halved once for each level after the first.
struct UNet {
  struct Level {
    Tensor operator()(const Tensor& x, Context& context) const {
      return relu(second(relu(first(x, context)), context));
    }
    NormedConv first, second;
  };

  UNet() = default;
  UNet(Index inputs, Index outputs, const std::vector<Index>& widths, Rng& rng,
       const UNetOptions& options = {});

  Tensor operator()(const Tensor& x, Context& context) const;
  constexpr auto fields() { return std::tie(down, enlarge, up, head); }

  std::vector<Level> down;  // each of these starts at the finest level
  std::vector<ConvTransposed> enlarge;
  std::vector<Level> up;
  Conv head;
};

}  // namespace reel::nn
