// The one checker that every op goes through.
#pragma once

#include <reel/engine/check_gradient.hpp>
#include <reel/tests/support/testing.hpp>

namespace reel::testing {

struct OpCheckOptions {
  int order = 3;
  double tolerance = 1e-5;
  bool float32 = true;  // whether to compare float32 with float64 as well
};

// On every SIMD target: finite differences, and forward against reverse mode, to third order;
// compiled against eager, for values and gradients; strided inputs against dense ones; and float32
// against float64. The float inputs are float64.
Verdict check_op(const ListFunction& function, const Tensors& inputs,
                 const OpCheckOptions& options = {});

// The same numbers, with gaps between them and the axes in reverse order in memory.
Tensor strided(const Tensor& x);

}  // namespace reel::testing
