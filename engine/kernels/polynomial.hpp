// One loop for any sum of scaled products, such as a b - 2 c d + 1. A chain of separate additions
// and multiplications stores and reloads every partial result; this keeps them in registers.
#pragma once

#include <reel/engine/shape.hpp>
#include <span>

namespace reel::kernels {

// The coefficient times the next `factors` inputs.
struct Term {
  static constexpr int max_factors = 3;
  double coefficient = 1;
  int factors = 0;
};

using PolynomialLoop = void (*)(Index count, void* output, const void* const* inputs,
                                std::span<const Term> terms);
PolynomialLoop polynomial(DType dtype);

}  // namespace reel::kernels
