// Kernels that go along one axis in order. Operands are dense. A NaN counts as the largest value.
#pragma once

#include <reel/engine/tensor.hpp>

namespace reel::kernels {

void cumulative_sum(const View& input, int axis, bool reversed, const View& output);
void argmax(const View& input, int axis, const View& output);   // the first, if several tie
void argsort(const View& input, int axis, const View& output);  // ties keep their order

}  // namespace reel::kernels
