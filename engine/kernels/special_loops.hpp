// More loops of the kind in loops.hpp: inverse functions, and digamma.
#pragma once

#include <reel/engine/kernels/loops.hpp>

namespace reel::kernels {

#define REEL_FOR_EACH_SPECIAL_LOOP(LOOP) \
  LOOP(asinh) LOOP(acosh) LOOP(erfinv) LOOP(erfcinv) LOOP(digamma)

#define REEL_DECLARE_LOOP(name) Loop name(DType dtype);
REEL_FOR_EACH_SPECIAL_LOOP(REEL_DECLARE_LOOP)
#undef REEL_DECLARE_LOOP

}  // namespace reel::kernels
