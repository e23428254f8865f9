#include <benchmark/benchmark.h>

#include <algorithm>
#include <cmath>
#include <reel/benchmarks/kernels/stopwatch.hpp>
#include <reel/benchmarks/quick.hpp>
#include <reel/benchmarks/workload.hpp>

namespace reel::bench {
namespace {

constexpr int blocks = 5;
constexpr double block_seconds = 0.008;

struct FastestReporter : benchmark::BenchmarkReporter {
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.run_type == Run::RT_Iteration) seconds = std::min(seconds, run.GetAdjustedRealTime());
    }
  }
  double seconds = INFINITY;
};

}  // namespace

double seconds_per_call(const std::function<void()>& call) {
  const double first = seconds_for(call);
  if (quick || first > 0.5) return first;
  const auto repeat = [&](benchmark::State& state) {
    for ([[maybe_unused]] auto iteration : state) call();
  };
  benchmark::RegisterBenchmark("call", repeat)
      ->MinTime(block_seconds)
      ->Repetitions(blocks)
      ->UseRealTime()
      ->Unit(benchmark::kSecond);
  FastestReporter reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter, ".");
  benchmark::ClearRegisteredBenchmarks();
  return reporter.seconds;
}

}  // namespace reel::bench
