// For ops that work only on floats: integers and bools become float64.
#pragma once

#include <reel/engine/ops/operand.hpp>

namespace reel {

constexpr DType float_dtype(DType given) { return is_floating(given) ? given : DType::float64; }
inline Tensor as_floats(const Tensor& x) { return cast(x, float_dtype(x.dtype())); }

}  // namespace reel
