// Loops simple enough for the compiler to vectorise, compiled once per SIMD target.
#include <cmath>
#include <limits>
#include <reel/engine/kernels/loops.hpp>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reel/engine/kernels/arithmetic_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace reel::kernels::HWY_NAMESPACE {
namespace {

// Bools are read and written as bytes, which vectorise.
template <class T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>;

template <class Formula, class Out, class... In>
HWY_INLINE void each(Index count, Stored<Out>* output, const Stored<In>*... inputs) {
#pragma omp simd
  for (Index i = 0; i < count; ++i) output[i] = static_cast<Out>(Formula::of(inputs[i]...));
}

template <class Formula, class Out, class... In, std::size_t... Positions>
HWY_INLINE void unpack(Index count, void* output, const void* const* inputs,
                       std::index_sequence<Positions...> /*positions*/) {
  each<Formula, Out, In...>(count, static_cast<Stored<Out>*>(output),
                            static_cast<const Stored<In>*>(inputs[Positions])...);
}

template <class Formula, class Out, class... In>
void loop(Index count, void* output, const void* const* inputs) {
  unpack<Formula, Out, In...>(count, output, inputs, std::index_sequence_for<In...>{});
}

struct Cast {
  template <class T>
  static T of(T x) {
    return x;
  }
};

// A float beyond the range of int64, or a NaN, becomes the lowest int64, as in NumPy on x86.
struct Truncate {
  template <class T>
  static Index of(T x) {
    return std::abs(x) < T{0x1p63} ? static_cast<Index>(x) : std::numeric_limits<Index>::min();
  }
};

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists of types and parameters
#define REEL_LOOP(name, parameters, formula, ...)                                                  \
  struct name##_formula {                                                                          \
    template <class T>                                                                             \
    static HWY_INLINE auto of parameters {                                                         \
      return formula;                                                                              \
    }                                                                                              \
  };                                                                                               \
  Loop name##_loop(DType dtype) {                                                                  \
    return with_type(dtype, []<class T>(T) -> Loop { return loop<name##_formula, __VA_ARGS__>; }); \
  }
#define REEL_UNARY(name, formula) REEL_LOOP(name, (T x), formula, T, T)
#define REEL_BINARY(name, formula) REEL_LOOP(name, (T a, T b), formula, T, T, T)
#define REEL_TEST(name, formula) REEL_LOOP(name, (T a, T b), formula, bool, T, T)
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
REEL_BINARY(add, a + b)
REEL_BINARY(subtract, a - b)
REEL_BINARY(multiply, static_cast<T>(a * b))
REEL_BINARY(divide, a / b)
REEL_BINARY(maximum, a > b || a != a ? a : b)  // a != a: a NaN on either side wins
REEL_BINARY(minimum, a < b || a != a ? a : b)
REEL_UNARY(negate, -x)
REEL_UNARY(square, static_cast<T>(x * x))
REEL_UNARY(sqrt, std::sqrt(x))
REEL_UNARY(abs, x <= 0 ? 0 - x : x)
REEL_UNARY(sign, x > 0 ? T{1} : x == 0 || x != x ? x : static_cast<T>(-1))
REEL_UNARY(relu, x <= 0 ? T{0} : x)
REEL_UNARY(step, x > 0 ? T{1} : x <= 0 ? T{0} : x)
REEL_UNARY(floor, std::floor(x))
REEL_UNARY(ceil, std::ceil(x))
REEL_UNARY(round, std::nearbyint(x))
REEL_TEST(less, a < b)
REEL_TEST(less_equal, a <= b)
REEL_TEST(equal, a == b)
REEL_TEST(not_equal, a != b)
REEL_TEST(logical_and, (a != 0) & (b != 0))
REEL_TEST(logical_or, (a != 0) | (b != 0))
REEL_LOOP(where, (std::uint8_t condition, T a, T b), condition != 0 ? a : b, T, bool, T, T)
// clang-format on

Loop cast_loop(DType from, DType to) {
  return with_type(from, [to]<class From>(From) {
    return with_type(to, []<class To>(To) -> Loop {
      constexpr bool truncates = std::is_floating_point_v<From> && std::is_same_v<To, Index>;
      return loop<std::conditional_t<truncates, Truncate, Cast>, To, From>;
    });
  });
}

}  // namespace reel::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reel::kernels {

REEL_FOR_EACH_ARITHMETIC_LOOP(REEL_DISPATCH_LOOP)

HWY_EXPORT(cast_loop);
Loop cast(DType from, DType to) { return HWY_DYNAMIC_DISPATCH(cast_loop)(from, to); }

}  // namespace reel::kernels
#endif
