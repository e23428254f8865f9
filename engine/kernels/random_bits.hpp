// The numbers behind Rng: Philox 4x64-10 (Salmon and others, 2011), which turns a counter and a key
// into a block of 256 random bits. Blocks are independent, so vector lanes and threads share them
// out, and every target gives the same bits.
#pragma once

#include <reel/engine/tensor.hpp>

namespace reel::kernels {

// Fills dense `values` from the blocks with counters (0, draw), (1, draw), and so on. An int64 is
// 64 random bits; a float is the middle of one of 2^52 (or 2^23) equal cells of the unit interval.
void fill_random(Index key, Index stream, Index draw, const View& values);

}  // namespace reel::kernels
