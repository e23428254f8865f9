// The two ops behind `sum_over_ranks` and `spread_rows`, for the pass in compile/spread.cpp.
#pragma once

#include <reel/engine/op.hpp>

namespace reel {

const OpPointer& sum_over_ranks_op();  // with an output for each input
const OpPointer& spread_rows_op();

}  // namespace reel
