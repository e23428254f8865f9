#include <atomic>
#include <filesystem>
#include <reel/engine/engine.hpp>
#include <reel/tests/support/testing.hpp>
#include <thread>

namespace reel::testing {

TEST_CASE("OpenBLAS starts no threads beside Reel's") {
  const auto running = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
  };
  with_threads(2, [&] {
    const Tensor a = Rng(1).normal({700, 700});  // starts Reel's second thread
    const auto before = running();
    kernels::parallel_for(4, [&](Index /*chain*/) { matmul(a, a); });
    matmul(a, a);
    CHECK(running() == before);
  });
}

TEST_CASE("no more threads work than there are cores") {
  const int cores = thread_count();
  with_threads(std::min(cores + 6, 256), [&] {
    std::atomic<int> strays = 0;
    kernels::parallel_for(300, thread_count(), [&](Index /*task*/, int worker) {
      std::this_thread::sleep_for(std::chrono::microseconds(50));
      strays += worker < cores ? 0 : 1;
    });
    CHECK(strays == 0);
  });
}

TEST_CASE("every task runs once, and an exception leaves the pool usable") {
  with_threads(4, [] {
    const auto failing = [](Index task) {
      if (task == 37) fail("task", "37 failed");
    };
    CHECK(fails_with([&] { kernels::parallel_for(100, failing); }, {"37 failed"}));
    std::atomic<Index> total = 0;
    kernels::parallel_for(100, [&](Index outer) {
      kernels::parallel_for(10, [&](Index inner) { total += 10 * outer + inner; });
    });
    CHECK(total == 999 * 1000 / 2);
  });
}

TEST_CASE("separate threads can use tapes and one compiled function at once") {
  const auto slope = [](In x) { return grad([](In at) { return sum(tanh(at) * at); }, x); };
  const auto compiled = compile(slope);
  const Tensor x = Rng(1).normal({50000});
  const Tensor expected = slope(x);
  std::atomic<int> wrong = 0;
  {
    std::vector<std::jthread> threads;
    for (int i = 0; i < 3; ++i) {
      threads.emplace_back([&] {
        for (int round = 0; round < 5; ++round)
          wrong += close(compiled(x) + slope(x), 2 * expected) ? 0 : 1;
      });
    }
  }
  CHECK(wrong == 0);
}

}  // namespace reel::testing
