#pragma once

#include <functional>

namespace reel::bench {

// The wall time of one call in seconds: the median of 5 blocks of calls, with the data in whatever
// cache holds it. A call that takes over half a second is timed once.
double seconds_per_call(const std::function<void()>& call);

}  // namespace reel::bench
