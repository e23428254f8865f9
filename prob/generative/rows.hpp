// The generative models take rows of numbers, and keep the size, precision and units of their data.
#pragma once

#include <reel/engine/ops/arithmetic.hpp>
#include <reel/prob/regression/checks.hpp>
#include <reel/prob/regression/scaling.hpp>

namespace reel::prob {

// As [rows, size] in the model's precision. It reads no numbers, so it can be recorded.
inline Tensor rows_like(std::string_view model, const Tensor& x, const Scaling& units) {
  return cast(as_rows(model, x, units.centre.size()), units.centre.dtype());
}

// The same for training data, which must also be finite. An undefined tensor stays undefined.
inline Tensor data_like(std::string_view model, const Tensor& x, const Scaling& units) {
  return x.defined() ? rows_like(model, checked_inputs(model, x), units) : x;
}

}  // namespace reel::prob
