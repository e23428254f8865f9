#pragma once

namespace reel::bench {

// Set by --quick: a stopwatch times a single call, and the kernel comparisons leave out their
// largest sizes.
inline bool quick = false;

}  // namespace reel::bench
