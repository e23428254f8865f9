#include <sched.h>

#include <algorithm>
#include <atomic>
#include <fstream>
#include <reel/engine/kernels/cores.hpp>
#include <reel/engine/kernels/memory.hpp>

namespace reel::kernels {
namespace {

int count_cores(const Sharers& sharers) {
  cpu_set_t cores;
  Index count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
  count /= sharers.of_cores;
  Index quota = 0;  // stays 0 when the file says "max"
  Index period = 0;
  std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period;
  if (quota > 0 && period > 0) {
    count = std::min(count, ceil_divide(quota, period) / sharers.of_machine);
  }
  return static_cast<int>(std::clamp<Index>(count, 1, max_threads));
}

std::atomic<int>& known_cores() {
  static std::atomic<int> cores = count_cores({});
  return cores;
}

}  // namespace

int usable_cores() { return known_cores().load(std::memory_order_relaxed); }
void share_cores(const Sharers& sharers) { known_cores() = count_cores(sharers); }

}  // namespace reel::kernels
