#pragma once

#include <reel/apps/table/table.hpp>

namespace reel::app {

// A column of labels or positions, as int64 [rows]. Each must be from 0 to bound - 1.
Tensor whole_numbers(const Table& table, std::string_view name, Index bound);

}  // namespace reel::app
