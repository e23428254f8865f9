// Kernels that go along one axis in order. Operands are dense.
#pragma once

#include <reel/engine/kernels/reduce.hpp>

namespace reel::kernels {

void cumulative_sum(const View& input, int axis, bool reversed, const View& output);
void flip(const View& input, int axis, const View& output);  // this input may have any strides

// The position of the first maximum or minimum, or of the first NaN.
void find_extreme(Reducer extreme, const View& input, int axis, const View& output);

// A NaN counts as the largest value.
void sort(const View& input, int axis, const View& output);
void argsort(const View& input, int axis, const View& output);  // ties keep their order

}  // namespace reel::kernels
