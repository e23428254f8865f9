// Convolutions that commute with quarter turns (Cohen and Welling, 2016). Each filter is applied in
// four orientations, so a feature map is [rows, height, width, 4 x channels], with the orientation
// varying slowest. Turning the image turns the map, and moves each orientation on to the next.
//
// Element-wise functions keep that symmetry, and so does pooling whose windows tile the image.
#pragma once

#include <reel/nn/layers/linear.hpp>

namespace reel::nn {

// Turns [rows, height, width, channels] anticlockwise.
Tensor quarter_turn(const Tensor& images, int turns = 1);

// What that does to a feature map.
Tensor quarter_turn_features(const Tensor& features, int turns = 1);

// The largest response over the orientations: [..., 4 x channels] -> [..., channels].
Tensor max_over_turns(const Tensor& features);

enum class TurnInput : std::uint8_t { image, features };

// The size is odd, and the result has the input's height and width. `inputs` and `outputs` count
// the channels of one orientation.
struct QuarterTurnConv {
  QuarterTurnConv() = default;
  QuarterTurnConv(TurnInput input, Index inputs, Index outputs, Index size, Rng& rng,
                  DType dtype = DType::float64);

  Tensor operator()(const Tensor& x) const;
  Tensor filters() const;  // those of the plain convolution that this is
  constexpr auto fields() { return std::tie(weight, bias); }

  Tensor weight;  // [size, size, 1 or 4 orientations, inputs, outputs]
  Tensor bias;    // [outputs], shared by the orientations
};

}  // namespace reel::nn
