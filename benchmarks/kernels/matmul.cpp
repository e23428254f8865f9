// C = A B in five ways. Each does the same multiply-adds; only their order differs.
#include <algorithm>
#include <cmath>
#include <reel/benchmarks/kernels/bench.hpp>
#include <reel/benchmarks/workload.hpp>
#include <reel/engine/kernels/gemm.hpp>
#include <reel/engine/ops.hpp>

// Highway compiles these plain loops once for each SIMD target, so that the compiler may use the
// same instructions as Reel's kernel. A is [m, k], B is [k, n] and C is [m, n], all row-major.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reel/benchmarks/kernels/matmul.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace reel::bench::HWY_NAMESPACE {

// The definition. The inner loop strides down a column of B, and each addition waits for the last.
void naive(Index m, Index k, Index n, const float* a, const float* b, float* __restrict c) {
  for (Index i = 0; i < m; ++i) {
    for (Index j = 0; j < n; ++j) {
      float total = 0;
      for (Index p = 0; p < k; ++p) total += a[i * k + p] * b[p * n + j];
      c[i * n + j] = total;
    }
  }
}

// With two loops swapped, the inner one runs along rows of B and C, and it vectorises.
void reordered(Index m, Index k, Index n, const float* a, const float* b, float* __restrict c) {
  std::fill_n(c, m * n, 0.0F);
  for (Index i = 0; i < m; ++i) {
    for (Index p = 0; p < k; ++p) {
      for (Index j = 0; j < n; ++j) c[i * n + j] += a[i * k + p] * b[p * n + j];
    }
  }
}

// The same, on one block of B at a time, which stays in cache while every row of A uses it.
void blocked(Index m, Index k, Index n, const float* a, const float* b, float* __restrict c) {
  constexpr Index block_rows = 8;  // 32 KiB in all, for the first-level cache
  constexpr Index block_columns = 1024;
  std::fill_n(c, m * n, 0.0F);
  for (Index left = 0; left < n; left += block_columns) {
    const Index right = std::min(left + block_columns, n);
    for (Index top = 0; top < k; top += block_rows) {
      const Index bottom = std::min(top + block_rows, k);
      for (Index i = 0; i < m; ++i) {
        for (Index p = top; p < bottom; ++p) {
          for (Index j = left; j < right; ++j) c[i * n + j] += a[i * k + p] * b[p * n + j];
        }
      }
    }
  }
}

}  // namespace reel::bench::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reel::bench {
namespace {

HWY_EXPORT(naive);
HWY_EXPORT(reordered);
HWY_EXPORT(blocked);

using Multiply = void (*)(Index m, Index k, Index n, const float* a, const float* b, float* c);

// The kernels in engine/kernels/gemm.cpp and blas.cpp.
template <auto Choose>
void library(Index m, Index k, Index n, const float* a, const float* b, float* c) {
  const kernels::Gemm gemm{
      .rows = m, .columns = n, .depth = k, .a = {k, 1}, .b = {n, 1}, .c_row_stride = n};
  Choose(DType::float32, gemm)(gemm, {.a = {a}, .b = {b}, .addend = nullptr, .c = c});
}

struct Sizes {
  Index m, k, n;

  double operations() const { return 2.0 * static_cast<double>(m * k * n); }
  double bytes() const { return 4.0 * static_cast<double>(m * k + k * n + m * n); }
};

// Small, skinny (a layer on many rows, its weight's gradient, and two with a vector) and large.
const std::vector<Sizes> shapes{
    {8, 8, 8},       {20, 20, 20},    {64, 64, 64},    {10000, 20, 20}, {20, 10000, 20},
    {1, 1000, 1000}, {1000, 1000, 1}, {256, 256, 256}, {512, 512, 512}, {1000, 1000, 1000}};

void measure(Bench& bench, const Sizes& sizes, Results& speed) {
  const std::string shape = fmt::format("{}x{}x{}", sizes.m, sizes.k, sizes.n);
  const Tensor a = uniform(1, {sizes.m, sizes.k});
  const Tensor b = uniform(2, {sizes.k, sizes.n});
  const float* a_numbers = a.view().as<float>();
  const float* b_numbers = b.view().as<float>();
  Tensor c;
  Tensor reference;  // the naive loop's result
  const auto check_and_time = [&](const std::string& name, const std::function<void()>& call) {
    call();
    if (!reference.defined()) reference = c;
    bench.agree(fmt::format("{} at {}", name, shape), relative_error(c, reference), 1e-4);
    speed.set(shape, name, sizes.operations() / seconds_per_call(call) / 1e9);
  };

  const std::vector<std::pair<std::string, Multiply>> variants{
      {"naive", HWY_DYNAMIC_DISPATCH(naive)},
      {"reordered", HWY_DYNAMIC_DISPATCH(reordered)},
      {"blocked", HWY_DYNAMIC_DISPATCH(blocked)},
      {"Reel", library<kernels::own_gemm>},
      {"OpenBLAS", library<kernels::blas_gemm>}};
  for (const auto& variant : variants) {
    c = dense(full({sizes.m, sizes.n}, NAN, DType::float32));
    float* c_numbers = c.view().as<float>();
    check_and_time(variant.first, [&] {
      variant.second(sizes.m, sizes.k, sizes.n, a_numbers, b_numbers, c_numbers);
    });
  }
  check_and_time("matmul, " + threads_label(thread_count()), [&] { c = matmul(a, b); });
}

void plot_roofline(Bench& bench, const Results& speed, const std::vector<double>& intensities) {
  app::Plot& plot = bench.report.plot("Roofline of one core", "operations per byte", "GFLOP/s");
  for (std::size_t i = 0; i + 1 < speed.columns.size(); ++i)  // the last one uses threads
    plot.points(intensities, speed.column(speed.columns[i]), speed.columns[i]);
  const double peak = bench.machine.core_gflops;
  const auto roof = [&](double bandwidth, const std::string& label) -> app::Plot& {
    return plot.reference({0.1, peak / bandwidth, 1000}, {0.1 * bandwidth, peak, peak}, label);
  };
  roof(bench.machine.memory_gb_per_second, "limit from memory");
  roof(bench.machine.cache_gb_per_second, "limit from cache").colour(9);
  plot.log_x().log_y().caption(
      "Each shape has a column of points. Operands that fit in a cache can beat the memory's "
      "limit.");
}

}  // namespace

void compare_matmul(Bench& bench) {
  bench.explain(
      "The naive loop does one multiply-add at a time, each waiting for the last, and strides "
      "across memory. Reordering lets the compiler use vectors, if rows are long enough: with one "
      "column it only adds overhead. Blocking keeps part of B in cache, which helps only once B "
      "has outgrown it. Both still load and store C all the time. Reel's kernel and OpenBLAS hold "
      "a tile of C in registers, so that each number loaded feeds several multiply-adds: that is "
      "what reaches the peak.");
  bench.explain(
      "OpenBLAS copies large operands into the order in which it will read them, which pays when "
      "every side is long. A product with a vector uses each number once, so bandwidth limits "
      "every kernel. The last column is the matmul op, which also allocates C, picks one of those "
      "two kernels and shares the work between threads. The others use one thread.");
  Results speed{"gflops", "Speed of [m, k] times [k, n] in float32", "GFLOP/s", "m x k x n"};
  std::vector<double> intensities;
  for (const Sizes& sizes : shapes) {
    if (quick && sizes.operations() > 1e8) continue;
    measure(bench, sizes, speed);
    intensities.push_back(sizes.operations() / sizes.bytes());
  }
  bench.table(speed);
  bench.report.grid(1);
  bench.bars(speed).horizontal(bench.machine.core_gflops, "peak of one core");
  plot_roofline(bench, speed, intensities);
}

}  // namespace reel::bench
#endif
