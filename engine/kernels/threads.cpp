#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <ctime>
#include <exception>
#include <mutex>
#include <reel/engine/error.hpp>
#include <reel/engine/kernels/cores.hpp>
#include <reel/engine/kernels/memory.hpp>
#include <reel/engine/kernels/threads.hpp>
#include <reel/engine/ranks/ranks.hpp>
#include <thread>
#include <utility>

namespace reel {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using kernels::max_threads;

std::atomic<int> chosen_count = 0;
thread_local bool inside_loop = false;

// Spins while the wait is likely to be short, and says whether `ready` came true in that time.
template <class Ready>
bool spin_until(const Ready& ready, std::chrono::microseconds patience) {
  if (ready()) return true;
  const auto deadline = Clock::now() + patience;
  do {
    for (int i = 0; i < 32; ++i) {
      if (ready()) return true;
#ifdef __x86_64__
      __builtin_ia32_pause();
#endif
    }
  } while (Clock::now() < deadline);
  return false;
}

// A worker that shares its core is stopped for milliseconds at a time, often within a task that the
// caller then waits for, and it makes the scheduler move the caller around. That costs more than
// half a core brings. So a worker that keeps losing its core naps, for longer each time.
class Backoff {
 public:
  void nap_if_crowded() {
    const Clock::time_point now = Clock::now();
    if (now - checked_ < 1ms) return;
    const Clock::duration used = processor_time();
    const bool lost_core = now - checked_ - (used - used_) > 1ms;
    calm_ += used - used_;
    if (lost_core) {
      nap_ = calm_ > 20ms ? 0ms : std::clamp(4 * nap_, 2ms, 128ms);
      calm_ = {};
      std::this_thread::sleep_for(nap_);
    }
    checked_ = Clock::now();
    used_ = used;
  }

  template <class Wait>
  void excuse(const Wait& wait) {
    const Clock::time_point start = Clock::now();
    wait();
    checked_ += Clock::now() - start;
  }

 private:
  static Clock::duration processor_time() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
  }

  Clock::time_point checked_ = Clock::now();
  Clock::duration used_ = processor_time();
  Clock::duration calm_{};  // worked since the core was last lost
  std::chrono::milliseconds nap_{};
};

// Linux may wake a worker on its caller's core and leave it there for many seconds, while another
// core is idle. Forbidding that core for a moment moves the thread, and leaves it free afterwards.
void move_off(int core) {
  cpu_set_t allowed;
  if (core < 0 || sched_getcpu() != core || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
    return;
  cpu_set_t others = allowed;
  CPU_CLR(core, &others);
  if (sched_setaffinity(0, sizeof others, &others) == 0) {
    sched_setaffinity(0, sizeof allowed, &allowed);
  }
}

// Each worker starts on its own share of the tasks, which keeps the same data in the same core's
// cache from one loop to the next, and then helps with the others' shares.
class Pool {
 public:
  // Returns false, having done nothing, if another thread is using the pool.
  bool run(Index count, int workers, kernels::TaskFunction function, const void* context) {
    const std::unique_lock lock(in_use_, std::try_to_lock);
    if (!lock) return false;
    for (; started_ < workers; ++started_) std::thread(&Pool::serve, this, started_).detach();
    job_ = {function, context, workers};
    for (int worker = 0; worker < workers; ++worker) {
      shares_[worker].next.store(count * worker / workers, std::memory_order_relaxed);
      shares_[worker].end = count * (worker + 1) / workers;
    }
    callers_core_.store(sched_getcpu(), std::memory_order_relaxed);
    gate_ = open;
    ++jobs_posted_;
    jobs_posted_.notify_all();

    work(0);
    gate_ -= open;
    while (!spin_until([&] { return gate_ == 0; }, 50us)) {
      std::this_thread::yield();  // the worker may be waiting for this very core
    }
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    return true;
  }

 private:
  [[noreturn]] void serve(int worker) {
    Backoff backoff;
    for (int seen = 0;;) {
      if (sched_getcpu() == callers_core_) std::this_thread::yield();  // or spinning holds it up
      backoff.nap_if_crowded();
      const auto posted = [&] { return jobs_posted_ != seen; };
      const bool wanted = worker < thread_count();
      if (!wanted || !spin_until(posted, 500us)) backoff.excuse([&] { jobs_posted_.wait(seen); });
      seen = jobs_posted_;
      if (wanted) move_off(callers_core_);
      for (int gate = gate_; gate >= open;) {
        if (!gate_.compare_exchange_weak(gate, gate + 1)) continue;
        if (worker < job_.workers) work(worker);
        --gate_;
        break;
      }
    }
  }

  void work(int worker) {
    inside_loop = true;
    try {
      for (int turn = 0; turn < job_.workers; ++turn) {
        Share& share = shares_[(worker + turn) % job_.workers];
        for (Index task = share.next++; task < share.end; task = share.next++) {
          job_.function(job_.context, task, worker);
        }
      }
    } catch (...) {
      const std::lock_guard lock(failure_mutex_);
      if (!failure_) failure_ = std::current_exception();
    }
    inside_loop = false;
  }

  struct Job {
    kernels::TaskFunction function = nullptr;
    const void* context = nullptr;
    int workers = 0;
  };
  struct alignas(kernels::cache_line) Share {
    std::atomic<Index> next;
    Index end = 0;
  };

  // The gate counts the workers inside the job, plus `open` while more may enter.
  static constexpr int open = 1 << 20;
  alignas(kernels::cache_line) std::atomic<int> gate_ = 0;
  std::atomic<int> jobs_posted_ = 0;
  std::atomic<int> callers_core_ = -1;
  Job job_;
  std::array<Share, max_threads> shares_;
  std::mutex in_use_;
  int started_ = 1;
  std::mutex failure_mutex_;
  std::exception_ptr failure_;
};

}  // namespace

int thread_count() {
  const int chosen = chosen_count.load(std::memory_order_relaxed);
  return chosen > 0 ? chosen : kernels::usable_cores();
}

void set_thread_count(int count) {
  if (count < 0 || count > max_threads) {
    fail("set_thread_count", "needs 1 to {}, or 0 for the default, got {}.", max_threads, count);
  }
  chosen_count = count;
}

// More threads than cores would only take turns.
int kernels::available_threads() {
  return inside_loop ? 1 : std::min(thread_count(), usable_cores());
}

void kernels::run_tasks(Index count, int most_workers, TaskFunction function, const void* context) {
  static Pool* const pool = new Pool;  // never destroyed: its workers outlive main()
  const Alone alone;                   // which tasks fall to this thread differs from rank to rank
  const int workers = static_cast<int>(std::min<Index>({count, most_workers, available_threads()}));
  if (workers > 1 && pool->run(count, workers, function, context)) return;
  for (Index task = 0; task < count; ++task) function(context, task, 0);
}

}  // namespace reel
