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

}  // namespace reel::testing
