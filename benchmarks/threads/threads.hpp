// reel-bench threads: each workload on one thread and on two, on two cores that are free and on
// two of which another process takes one.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace reel::bench {

struct ThreadOptions {
  std::vector<std::string> workloads;  // none means all
  double seconds = 0.5;                // for each of the four times
};

void compare_threads(const ThreadOptions& options, bool as_json);

// If set, `steady_seconds` hands its work over to this.
inline std::function<double(const std::function<void()>& work)> other_stopwatch;

}  // namespace reel::bench
