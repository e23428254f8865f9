#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/nn/layers/convolution.hpp>
#include <reel/nn/layers/equivariant.hpp>

namespace reel::nn {
namespace {

// One turn of the plane of `axis` and the next: result[i, j] = x[j, last - i].
Tensor turned(const Tensor& x, int axis) { return flip(transpose(x, axis, axis + 1), axis); }

// Moves each orientation on to the next, and the last to the first.
Tensor cycled(const Tensor& x, int axis) { return gather(x, arange(x.shape(axis)) - 1, axis); }

// [..., 4 x channels] -> [..., 4, channels].
Tensor by_orientation(std::string_view operation, const Tensor& features) {
  const int last = features.rank() - 1;
  if (last < 0 || features.shape(last) % 4 != 0) {
    fail(operation, "needs shape [..., 4 x channels], got {}.", features.shape());
  }
  return reshape(features, features.shape().with(last, features.shape(last) / 4).inserted(last, 4));
}

}  // namespace

Tensor quarter_turn(const Tensor& images, int turns) {
  if (images.rank() != 4) {
    fail("quarter_turn", "needs shape [rows, height, width, channels], got {}.", images.shape());
  }
  Tensor result = images;
  for (int turn = 0; turn < (turns & 3); ++turn) result = turned(result, 1);
  return result;
}

Tensor quarter_turn_features(const Tensor& features, int turns) {
  const Tensor plane = quarter_turn(features, turns);
  Tensor result = by_orientation("quarter_turn_features", plane);
  for (int turn = 0; turn < (turns & 3); ++turn) result = cycled(result, 3);
  return reshape(result, plane.shape());
}

Tensor max_over_turns(const Tensor& features) {
  return max(by_orientation("max_over_turns", features), -2);
}

QuarterTurnConv::QuarterTurnConv(TurnInput input, Index inputs, Index outputs, Index size, Rng& rng,
                                 DType dtype) {
  if (size < 1 || size % 2 == 0) {
    fail("QuarterTurnConv", "needs an odd size, so that it turns about a pixel, got {}.", size);
  }
  const Index orientations = input == TurnInput::image ? 1 : 4;
  weight =
      initial_weights({size, size, orientations, inputs, outputs},
                      size * size * orientations * inputs, outputs, rng, Initialization::he, dtype);
  bias = zeros({outputs}, dtype);
}

// Each orientation's filter is the one before it, turned as a feature map would be.
Tensor QuarterTurnConv::filters() const {
  Tensors copies{weight};
  while (copies.size() < 4) copies.push_back(cycled(turned(copies.back(), 0), 2));
  return reshape(concat(copies, -1), {weight.shape(0), weight.shape(1), -1, 4 * bias.size()});
}

Tensor QuarterTurnConv::operator()(const Tensor& x) const {
  return convolve(x, filters(), concat(Tensors(4, bias)), {.padding = weight.shape(0) / 2});
}

}  // namespace reel::nn
