// exp and tanh: the C library's, one number at a time, against engine/kernels/math_loops.cpp.
#include <algorithm>
#include <cmath>
#include <limits>
#include <reel/benchmarks/kernels/bench.hpp>
#include <reel/benchmarks/workload.hpp>
#include <reel/engine/kernels/loops.hpp>
#include <reel/engine/kernels/machine.hpp>
#include <reel/engine/ops.hpp>

namespace reel::bench {
namespace {

struct Exp {
  static constexpr auto name = "exp";
  static constexpr auto simd_loop = kernels::exp;
  static constexpr double reach = 80;  // of the inputs
  static constexpr double allowed_ulp = 2;
  static auto of(auto x) { return std::exp(x); }
};

struct Tanh {
  static constexpr auto name = "tanh";
  static constexpr auto simd_loop = kernels::tanh;
  static constexpr double reach = 10;
  static constexpr double allowed_ulp = 5;
  static auto of(auto x) { return std::tanh(x); }
};

template <class Function, class T>
void scalar_loop(Index count, void* output, const void* const* inputs) {
  const T* x = static_cast<const T*>(inputs[0]);
  T* y = static_cast<T*>(output);
  for (Index i = 0; i < count; ++i) y[i] = Function::of(x[i]);
}

// A unit in the last place (ULP) is the gap between neighbouring numbers of type T at that size.
template <class T>
double worst_ulp(const T* results, const std::vector<long double>& exact) {
  double worst = 0;
  for (const long double wanted : exact) {
    const T size = std::abs(static_cast<T>(wanted));
    const T ulp = std::nextafter(size, std::numeric_limits<T>::infinity()) - size;
    const auto error = static_cast<double>(std::abs(*results++ - wanted) / ulp);
    if (std::isnan(error)) return error;
    worst = std::max(worst, error);
  }
  return worst;
}

template <class Function, class T>
void measure(Bench& bench, Results& speed, Results& errors) {
  constexpr DType dtype = dtype_of<T>;
  constexpr Index timed = 2048;  // so few that they stay in the first-level cache
  const Index count = quick ? 10'000 : 250'000;
  const Tensor u = uniform(1, {count}, DType::float64);
  const Tensor x = cast(Function::reach * u * u * u, dtype);  // crowded near 0, where tanh cancels
  std::vector<long double> exact;
  for (const long double value : x.to_vector()) exact.push_back(Function::of(value));

  const std::string row = fmt::format("{} {}", Function::name, to_string(dtype));
  const auto check_and_time = [&](const std::string& name, kernels::Loop loop) {
    const void* input = x.view().data;
    const Tensor y = dense(full({count}, NAN, dtype));
    T* output = y.view().as<T>();
    loop(count, output, &input);
    const double error = worst_ulp(output, exact);
    bench.agree(fmt::format("{} {}", name, row), error, Function::allowed_ulp);
    errors.set(row, name, error);
    speed.set(row, name, timed / seconds_per_call([&] { loop(timed, output, &input); }) / 1e9);
  };
  check_and_time("scalar", scalar_loop<Function, T>);
  for (const std::string& target : bench.targets) {
    set_simd_target(target);
    const kernels::Loop loop = Function::simd_loop(dtype);
    set_simd_target(bench.targets.front());
    check_and_time(target, loop);
  }
  speed.set(row, "memory's limit", bench.machine.memory_gb_per_second / (2 * sizeof(T)));
}

}  // namespace

void compare_functions(Bench& bench) {
  bench.explain(
      "The C library takes one number per call, and branches on its size. A SIMD version applies "
      "one formula without branches to a whole vector, so its speed grows with the lanes, and "
      "float64 has half as many and needs a longer polynomial. With few lanes it can lose, as it "
      "does the work of every branch. Reel's exp is SLEEF's. Its tanh is one rational function, "
      "which gives up a few units in the last place (ULP) for speed; 0.5 ULP is perfect rounding.");
  bench.explain(
      "These times are for one thread and data in cache. The memory's limit is how many numbers "
      "the measured bandwidth could bring in and take out. A function that comes near it gains "
      "more from being fused with its neighbours than from a better formula.");
  Results speed{"results_per_ns", "Speed", "results per ns", "function"};
  Results errors{"worst_ulp", "Worst error against long double", "ULP", "function"};
  measure<Exp, float>(bench, speed, errors);
  measure<Exp, double>(bench, speed, errors);
  measure<Tanh, float>(bench, speed, errors);
  measure<Tanh, double>(bench, speed, errors);
  bench.table(speed);
  bench.table(errors);
  bench.bars(speed);
  bench.bars(errors);
}

}  // namespace reel::bench
