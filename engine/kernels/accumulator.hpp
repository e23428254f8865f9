// Runs a stretch of element-wise arithmetic with its running total in registers.
//
// Separate loops store and reload every partial result, and leave the divider idle while they wait
// for memory. Here w - r m / (sqrt(v) + e) is one pass:
//   set v, root, add e, divide into m, multiply -r, add w, store.
#pragma once

#include <reel/engine/shape.hpp>
#include <span>

namespace reel::kernels {

// One step on the total. Its term is the coefficient times the values in the first `factors` slots.
struct Move {
  enum class Kind : std::uint8_t { set, add, multiply, divide, divide_into, root, store };
  static constexpr int max_factors = 3;

  Kind kind = Kind::set;
  int factors = 0;
  std::array<int, max_factors> slots{};  // divisions and `store` use just the first
  double coefficient = 1;
};

using Accumulator = void (*)(Index count, void* const* slots, std::span<const Move> moves);
Accumulator accumulator(DType dtype);

}  // namespace reel::kernels
