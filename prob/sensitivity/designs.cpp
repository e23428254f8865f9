#include <boost/random/sobol.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/sensitivity/designs.hpp>

namespace reel::prob {
namespace {

using Digits = std::uint32_t;  // of a binary fraction
constexpr double last_digit = 0x1p-32;

Digits reversed(Digits x) {
  x = (x >> 1 & 0x55555555) | (x & 0x55555555) << 1;
  x = (x >> 2 & 0x33333333) | (x & 0x33333333) << 2;
  x = (x >> 4 & 0x0f0f0f0f) | (x & 0x0f0f0f0f) << 4;
  return __builtin_bswap32(x);
}

// Owen's scrambling flips each digit at random, depending on the digits before it. A carry only
// travels upwards, so a hash of sums and products on the reversed digits does just that (Burley,
// 2020).
Digits scrambled(Digits x, Digits offset, Digits factor) {
  x = reversed(x);
  x ^= x * 0x3d20adea;
  x = (x + offset) * (factor | 1);
  x ^= x * 0x05526c56;
  x ^= x * 0x53a22864;
  return reversed(x);
}

// Fills a design with to_number(digits, dimension).
template <class ToNumber>
Tensor sobol_points(Index runs, Index dimensions, const ToNumber& to_number) {
  check_design_size("Sobol design", runs, dimensions);
  constexpr Index most = boost::random::default_sobol_table::max_dimension;
  if (dimensions > most)
    fail("Sobol design", "needs at most {} dimensions, got {}.", most, dimensions);
  boost::random::sobol_engine<Digits, 32> sequence(dimensions);  // which skips the origin
  return Tensor::filled({DType::float64, {runs, dimensions}}, [&](const View& view) {
    auto* next = view.as<double>();
    for (Index run = 0; run < runs; ++run) {
      for (Index i = 0; i < dimensions; ++i) *next++ = to_number(run == 0 ? 0 : sequence(), i);
    }
  });
}

}  // namespace

void check_design_size(std::string_view operation, Index runs, Index dimensions) {
  constexpr Index most = Index{1} << 28;
  if (runs < 1 || dimensions < 1 || runs > most / dimensions)
    fail(operation, "needs from 1 to {} numbers, got {} runs of {} inputs.", most, runs,
         dimensions);
}

Tensor latin_hypercube(Index runs, Index dimensions, Rng& rng) {
  check_design_size("latin_hypercube", runs, dimensions);
  Tensors intervals;
  for (Index i = 0; i < dimensions; ++i) intervals.push_back(rng.permutation(runs));
  const Tensor unit = (stack(intervals, 1) + rng.uniform({runs, dimensions})) / runs;
  return minimum(unit, 1 - 0x1p-53);  // the sum may have rounded up
}

Tensor plain_sobol(Index runs, Index dimensions) {
  return sobol_points(runs, dimensions, [](Digits x, Index) { return x * last_digit; });
}

Tensor scrambled_sobol(Index runs, Index dimensions, Rng& rng) {
  check_design_size("Sobol design", runs, dimensions);
  const auto keys = rng.integers({2 * dimensions}, Index{1} << 32).to_vector<Index>();
  return sobol_points(runs, dimensions, [&](Digits x, Index i) {
    const auto offset = static_cast<Digits>(keys[2 * i]);
    return (scrambled(x, offset, static_cast<Digits>(keys[2 * i + 1])) + 0.5) * last_digit;
  });
}

Tensor latin_hypercube(const Inputs& inputs, Index runs, Rng& rng) {
  return from_unit_cube(inputs, latin_hypercube(runs, std::ssize(inputs), rng));
}

Tensor sobol_design(const Inputs& inputs, Index runs, Rng& rng) {
  return from_unit_cube(inputs, scrambled_sobol(runs, std::ssize(inputs), rng));
}

Tensor random_design(const Inputs& inputs, Index runs, Rng& rng) {
  check_design_size("random_design", runs, std::ssize(inputs));
  return from_unit_cube(inputs, rng.uniform({runs, std::ssize(inputs)}));
}

}  // namespace reel::prob
