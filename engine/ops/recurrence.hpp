// A loop over time as one op, for autoregressions, moving averages and volatility models.
#pragma once

#include <reel/engine/ops/operand.hpp>

namespace reel {

// h[0] = b[0] and h[t] = a[t] h[t - 1] + b[t], along the first axis. The two broadcast.
Tensor linear_recurrence(const Operand& a, const Tensor& b);

}  // namespace reel
