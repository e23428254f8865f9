// The two limits of this machine, measured with the SIMD target in use.
#pragma once

#include <reel/engine/shape.hpp>

namespace reel::bench {

double peak_gflops(int threads);  // in float32

// Each thread reads its own part of an array of this size, from whatever cache holds it.
double read_gb_per_second(Index kilobytes, int threads);

}  // namespace reel::bench
