// Enlarging one axis by a whole factor, with straight lines between the centres of the elements.
#pragma once

#include <reel/engine/tensor.hpp>

namespace reel::kernels {

// Writes `fine` from `coarse` or, if transposed, adds each fine element back to the two coarse ones
// that it came from. Both are dense floats.
void interpolate_along(int axis, bool transposed, const View& coarse, const View& fine);

}  // namespace reel::kernels
