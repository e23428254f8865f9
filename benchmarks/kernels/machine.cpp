// The two limits of any kernel: how fast a core can do arithmetic, and how fast it can fetch
// numbers. Williams, Waterman and Patterson, "Roofline" (2009).
#include <algorithm>
#include <reel/benchmarks/kernels/bench.hpp>
#include <reel/benchmarks/kernels/machine.hpp>
#include <reel/engine/kernels/machine.hpp>

// Highway compiles what follows once for each SIMD target.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reel/benchmarks/kernels/machine.cpp"
#include <hwy/foreach_target.h>

#include <reel/engine/kernels/simd-inl.hpp>

HWY_BEFORE_NAMESPACE();
namespace reel::bench::HWY_NAMESPACE {

using namespace kernels::HWY_NAMESPACE;

// A multiply-add takes about 4 cycles and two can start in each, so 8 or more chains that do not
// wait for one another keep the core busy. Returns the number of operations.
double multiply_adds(Index rounds) {
  std::array<Vector<float>, 12> chains;
  REEL_UNROLL
  for (auto& chain : chains) chain = splat(0.0F);
  const Vector<float> half = splat(0.5F);
  for (Index round = 0; round < rounds; ++round) {
    REEL_UNROLL
    for (auto& chain : chains) {
      keep_in_register(chain);  // or the compiler would see that the chains are equal
      chain = hn::MulAdd(chain, half, half);
    }
  }
  volatile float kept = 0;
  REEL_UNROLL
  for (const auto& chain : chains) kept = kept + hn::GetLane(chain);
  return 2.0 * static_cast<double>(rounds * std::ssize(chains) * lanes<float>);
}

// Reads `count` numbers, a multiple of 8 vectors, again and again.
void read(const float* x, Index count, Index sweeps) {
  std::array<Vector<float>, 8> totals;
  REEL_UNROLL
  for (auto& total : totals) total = splat(0.0F);
  for (Index sweep = 0; sweep < sweeps; ++sweep) {
    for (const float* next = x; next < x + count; next += 8 * lanes<float>) {
      REEL_UNROLL
      for (int v = 0; v < 8; ++v) totals[v] = hn::Add(totals[v], load(next + v * lanes<float>));
    }
  }
  volatile float kept = 0;
  REEL_UNROLL
  for (const auto& total : totals) kept = kept + hn::GetLane(hn::SumOfLanes(Tag<float>(), total));
}

}  // namespace reel::bench::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reel::bench {
namespace {

HWY_EXPORT(multiply_adds);
HWY_EXPORT(read);

}  // namespace

double peak_gflops(int threads) {
  std::vector<double> operations(threads);
  const double seconds = seconds_per_call([&] {
    kernels::parallel_for(threads, [&](Index task) {
      operations[task] = HWY_DYNAMIC_DISPATCH(multiply_adds)(200'000);
    });
  });
  return threads * operations[0] / seconds / 1e9;
}

double read_gb_per_second(Index kilobytes, int threads) {
  const Index share = std::max<Index>(kilobytes / threads, 1) * 256;
  const Index sweeps = std::max<Index>((1 << 23) / share, 1);
  const Tensor numbers = Tensor::filled({DType::float32, {threads * share}}, [](const View& x) {
    std::fill_n(x.as<float>(), x.shape[0], 1.0F);
  });
  const float* first = numbers.view().as<float>();
  const double seconds = seconds_per_call([&] {
    kernels::parallel_for(threads, [&](Index task) {
      HWY_DYNAMIC_DISPATCH(read)(first + task * share, share, sweeps);
    });
  });
  return 4.0 * static_cast<double>(threads * share * sweeps) / seconds / 1e9;
}

void measure_machine(Bench& bench) {
  bench.explain(
      "A kernel is limited by arithmetic or by fetching its numbers, whichever takes longer. The "
      "peak is a loop of multiply-adds that touches no memory, so it grows with the lanes in a "
      "vector and with the cores. Bandwidth is a loop that only reads: it drops each time the "
      "array outgrows a cache, and all cores share main memory. To come near the peak, a kernel "
      "must use each number many times while it is in a register or a cache.");
  std::vector<int> thread_counts{1};
  if (thread_count() > 1) thread_counts.push_back(thread_count());

  Results peak{"peak_gflops", "Arithmetic peak in float32", "GFLOP/s", "SIMD target"};
  // Another program may hold a core for a while.
  for (int round = 0; round < (quick ? 1 : 3); ++round) {
    for (const std::string& target : simd_targets()) {
      set_simd_target(target);
      for (const int threads : thread_counts) {
        const std::string column = threads_label(threads);
        peak.set(target, column, std::max(peak_gflops(threads), peak.figures[{target, column}]));
      }
    }
  }

  set_simd_target(simd_targets().front());
  const Index most_kilobytes = quick ? 65'536 : 262'144;
  Results bandwidth{"read_gb_per_second", "Read bandwidth", "GB/s", "array in KiB"};
  for (Index kilobytes = 16; kilobytes <= most_kilobytes; kilobytes *= 4) {
    for (const int threads : thread_counts) {
      bandwidth.set(kilobytes, threads_label(threads), read_gb_per_second(kilobytes, threads));
    }
  }
  set_simd_target(bench.targets.front());

  bench.machine = {.core_gflops = std::ranges::max(peak.column(peak.columns.front())),
                   .all_gflops = std::ranges::max(peak.column(peak.columns.back())),
                   .cache_gb_per_second = std::ranges::max(bandwidth.column(threads_label(1))),
                   .memory_gb_per_second = bandwidth.column(threads_label(1)).back()};
  bench.table(peak);
  bench.table(bandwidth);
  bench.bars(peak);
  bench.lines(bandwidth);
}

}  // namespace reel::bench
#endif
