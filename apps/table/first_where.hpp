#pragma once

#include <optional>
#include <reel/engine/ops/ordering.hpp>
#include <reel/engine/ops/reductions.hpp>
#include <reel/engine/ops/views.hpp>

namespace reel::app {

// The position of the first true element, if there is one: the row that a message should name.
inline std::optional<Index> first_where(const Tensor& condition) {
  if (any(condition).item() == 0) return {};
  return static_cast<Index>(argmax(flatten(condition)).item());
}

}  // namespace reel::app
