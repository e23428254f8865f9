#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <optional>
#include <reel/benchmarks/quick.hpp>
#include <reel/benchmarks/threads/threads.hpp>
#include <reel/benchmarks/workload.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/kernels/threads.hpp>
#include <thread>
#include <utility>

namespace reel::bench {
namespace {

using Work = std::function<void()>;

// On a larger machine the busy process would simply take a third core.
void keep_to_two_cores() {
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof cores, &cores);
  for (int core = CPU_SETSIZE - 1; CPU_COUNT(&cores) > 2; --core) CPU_CLR(core, &cores);
  sched_setaffinity(0, sizeof cores, &cores);
}

class BusyProcess {
 public:
  BusyProcess() : id_(fork()) {
    if (id_ < 0) fail("threads", "cannot start a process to keep a core busy.");
    if (id_ > 0) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (volatile bool spins = true; spins;) continue;
  }
  ~BusyProcess() {
    kill(id_, SIGKILL);
    waitpid(id_, nullptr, 0);
  }
  BusyProcess(const BusyProcess&) = delete;
  BusyProcess& operator=(const BusyProcess&) = delete;

 private:
  pid_t id_;
};

// Seconds a call, on one thread and on two, which take turns. They are means, since a median would
// hide the stalls that are looked for.
using Times = std::array<double, 2>;
Times mean_seconds(const Work& work, double seconds) {
  Times totals{};
  Times calls{};
  do {
    for (const int side : {0, 1}) {
      set_thread_count(side + 1);
      const double goal = totals[side] + seconds / 8;
      do {
        totals[side] += seconds_for(work);
        ++calls[side];
      } while (totals[side] < goal);
    }
  } while (std::min(totals[0], totals[1]) < seconds);
  return {totals[0] / calls[0], totals[1] / calls[1]};
}

struct Comparison {
  Times free, busy;
};

Comparison compare(const Workload& workload, const Settings& settings, double seconds) {
  std::optional<Comparison> found;
  const auto stopwatch = [&](const Work& work) {
    set_thread_count(1);
    work();  // `compile` records for each number of threads
    const Times free = mean_seconds(work, seconds);
    const BusyProcess busy;
    found = {free, mean_seconds(work, seconds)};
    return free[1];
  };
  std::this_thread::sleep_for(std::chrono::milliseconds(150));  // until workers end their naps
  set_thread_count(2);
  other_stopwatch = stopwatch;
  workload.measure(settings);
  other_stopwatch = nullptr;
  if (!found) stopwatch([&] { workload.measure(settings); });  // it keeps its own time
  return found.value_or(Comparison{});
}

}  // namespace

void compare_threads(const ThreadOptions& options, bool as_json) {
  keep_to_two_cores();
  const bool only_once = std::exchange(quick, true);
  if (!as_json) {
    fmt::print("{:18}{:>30}{:>30}\n", "", "Both cores free", "One core busy");
    fmt::print("{0:18}{1:>14}{2:>16}{1:>14}{2:>16}\n", "", "1 thread, ms", "2 threads / 1");
  }
  for (const auto& [name, workload] : workloads()) {
    if (!options.workloads.empty() && std::ranges::count(options.workloads, name) == 0) continue;
    Settings settings = workload.defaults;
    for (const std::string_view variant : {"default", "large"}) {
      const auto [free, busy] = compare(workload, settings, only_once ? 0 : options.seconds);
      if (as_json) {
        fmt::print(R"({{"workload":"{}","variant":"{}","free":[{},{}],"busy":[{},{}]}}{})", name,
                   variant, free[0], free[1], busy[0], busy[1], '\n');
      } else {
        fmt::print("{:10}{:8}{:14.4g}{:16.2f}{:14.4g}{:16.2f}\n", name, variant, 1e3 * free[0],
                   free[1] / free[0], 1e3 * busy[0], busy[1] / busy[0]);
      }
      std::fflush(stdout);
      if (only_once) break;
      for (const auto& [key, value] : workload.large.values) settings.values[key] = value;
    }
  }
}

}  // namespace reel::bench
