#pragma once

#include <reel/engine/random/rng.hpp>

namespace reel {

// The generator for a method that is given only a seed. Its user may well have made the data with
// Rng(seed), and the same stream would then pick "random" rows by their values.
inline Rng method_rng(std::uint64_t seed) { return Rng(seed ^ 0x9E3779B97F4A7C15); }

}  // namespace reel
