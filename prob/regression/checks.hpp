// What every `fit` and `predict` asks of its data. Each function returns the data as floats.
#pragma once

#include <reel/engine/tensor.hpp>
#include <string_view>

namespace reel::prob {

// As a matrix [rows, inputs]; a vector counts as one input. It reads no numbers, so it can be
// recorded. Give `inputs` to insist on the number that a model was fitted to.
Tensor as_rows(std::string_view operation, const Tensor& x, Index inputs = -1);

// The same, with at least one row and one input, and no NaN or infinity.
Tensor checked_inputs(std::string_view operation, const Tensor& x);

// As a finite vector [rows]; a single column counts as one.
Tensor checked_targets(std::string_view operation, const Tensor& y, Index rows);

}  // namespace reel::prob
