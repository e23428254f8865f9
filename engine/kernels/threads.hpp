// All of Reel's threading: one pool behind one parallel_for.
//
// The caller works too, and never waits for a worker that has not started, so a core that is busy
// with another process costs little. Results must not depend on which thread runs which task.
#pragma once

#include <reel/engine/shape.hpp>

namespace reel {

// By default, the cores that this process may use, by its affinity and its container's quota.
int thread_count();
void set_thread_count(int count);  // 0 restores the default

namespace kernels {

// Below about this many simple operations, waking another core costs more than it saves.
constexpr Index parallel_work = 32768;

using TaskFunction = void (*)(const void* context, Index task, int worker);
void run_tasks(Index count, int most_workers, TaskFunction function, const void* context);

// Calls body(task, worker) for each task below `count`, where worker < most_workers tells apart
// the calls that may run at once. Nested loops run serially. The first exception is rethrown.
template <class Body>
void parallel_for(Index count, int most_workers, const Body& body) {
  if (count == 1) return body(Index{0}, 0);
  const auto function = [](const void* context, Index task, int worker) {
    (*static_cast<const Body*>(context))(task, worker);
  };
  run_tasks(count, most_workers, function, &body);
}

// Calls body(task).
template <class Body>
void parallel_for(Index count, const Body& body) {
  parallel_for(count, thread_count(), [&](Index task, int /*worker*/) { body(task); });
}

// How many threads a parallel_for would get here: 1 inside another.
int available_threads();

// Calls body(begin, end) on ranges that cover [0, count), where one item costs `item_work`.
template <class Body>
void parallel_ranges(Index count, Index item_work, const Body& body) {
  const Index worthwhile = count * item_work / (parallel_work / 2);
  if (worthwhile < 2 || available_threads() == 1) return body(Index{0}, count);
  const Index most = Index{4} * available_threads();
  const Index wanted = worthwhile < most ? worthwhile / 2 * 2 : most;
  const Index tasks = wanted < count ? wanted : count;
  parallel_for(tasks, [&](Index task) { body(count * task / tasks, count * (task + 1) / tasks); });
}

}  // namespace kernels
}  // namespace reel
