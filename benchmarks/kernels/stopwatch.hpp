#pragma once

#include <functional>

namespace reel::bench {

// The wall time of one call in seconds, with its data in whatever cache holds it. This is the
// fastest of 5 blocks of calls, since other programs can only add time. A call that takes over half
// a second is timed once.
double seconds_per_call(const std::function<void()>& call);

}  // namespace reel::bench
