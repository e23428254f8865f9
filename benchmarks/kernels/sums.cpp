// Four orders in which to add float32 numbers. The error bounds are from Higham, "The accuracy of
// floating point summation" (1993).
#include <cmath>
#include <numeric>
#include <random>
#include <reel/benchmarks/kernels/bench.hpp>
#include <reel/engine/ops.hpp>

namespace reel::bench {
namespace {

float naive(const float* x, Index count) {
  float total = 0;
  for (Index i = 0; i < count; ++i) total += x[i];
  return total;
}

// Short runs are added in a loop, to spare the calls.
float pairwise(const float* x, Index count) {
  if (count <= 32) return naive(x, count);
  const Index half = count / 2;
  return pairwise(x, half) + pairwise(x + half, count - half);
}

// Works out what each addition rounded away, and puts it into the next.
float kahan(const float* x, Index count) {
  float total = 0;
  float lost = 0;
  for (Index i = 0; i < count; ++i) {
    const float term = x[i] + lost;
    const float next = total + term;
    lost = term - (next - total);
    total = next;
  }
  return total;
}

// Multiples of 2^-24 in [0, 1), so that float64 adds them with no error at all.
Tensor random_numbers(Index count) {
  return Tensor::filled({DType::float32, {count}}, [&](const View& x) {
    std::mt19937_64 bits;
    for (Index i = 0; i < count; ++i)
      x.as<float>()[i] = static_cast<float>(bits() >> 40) * 0x1p-24F;
  });
}

}  // namespace

void compare_sums(Bench& bench) {
  bench.explain(
      "The naive loop adds small numbers to a growing total, and rounds more of them away as it "
      "goes: once the total is 2^24, a number below 1 no longer changes it. It is slow as well, "
      "because each addition waits for the last and the compiler may not reorder them. A pairwise "
      "sum adds halves of like size, so its error grows like log n, and the halves can overlap in "
      "time. Kahan's sum is the most accurate, at four dependent operations for each number. "
      "Reel's is pairwise over runs that it adds with vectors, so bandwidth limits a long sum; on "
      "a short one the cost of an eager op shows. All use one thread here, and each is checked "
      "against its own error bound.");
  const OneThread one_thread;
  Results speed{"gb_per_second", "Speed of a sum", "GB/s", "numbers"};
  Results errors{"relative_error", "Error of a sum", "relative", "numbers"};
  const Tensor all = random_numbers(Index{1} << (quick ? 20 : 26));
  const float* numbers = all.view().as<float>();

  for (Index count = 256; count <= all.size(); count *= 8) {
    const auto n = static_cast<double>(count);
    const double exact = std::accumulate(numbers, numbers + count, 0.0);
    // The bound is in roundings: for a plain sum, the most additions that a number goes through.
    const auto check_and_time = [&](const std::string& name, double roundings, const auto& add) {
      volatile double total = add();  // volatile, so that the timed calls are not dropped
      const double error = std::abs(total - exact) / exact;
      bench.agree(fmt::format("{} at {}", name, count), error, roundings * 0x1p-24);
      errors.set(count, name, error);
      speed.set(count, name, 4 * n / seconds_per_call([&] { total = add(); }) / 1e9);
    };
    const Tensor x = slice(all, 0, 0, count);
    check_and_time("naive", n, [&] { return naive(numbers, count); });
    check_and_time("pairwise", 32 + std::log2(n), [&] { return pairwise(numbers, count); });
    check_and_time("Kahan", 2 + n * 0x1p-24, [&] { return kahan(numbers, count); });
    check_and_time("Reel", 512 + 32 + std::log2(n), [&] { return sum(x).item(); });
  }
  bench.table(speed);
  bench.table(errors);
  bench.lines(speed).horizontal(bench.machine.memory_gb_per_second, "memory");
  bench.lines(errors).horizontal(0x1p-24, "one rounding");
}

}  // namespace reel::bench
