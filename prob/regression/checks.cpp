#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/ops/floats.hpp>
#include <reel/prob/regression/checks.hpp>

namespace reel::prob {
namespace {

void require_finite(std::string_view operation, std::string_view what, const Tensor& x) {
  if (is_finite(sum(x)).item() != 0) return;  // the usual case, with no copy of the data
  const Tensor bad = flatten(!is_finite(x));
  if (any(bad).item() == 0) return;  // the sum overflowed
  const auto first = static_cast<Index>(argmax(cast(bad, DType::float32)).item());
  fail(operation, "needs finite {}, got {} in row {} (counting from 0). Is a value missing?", what,
       flatten(x).at({first}), first / (x.size() / x.shape(0)));
}

}  // namespace

Tensor as_rows(std::string_view operation, const Tensor& x, Index inputs) {
  if (x.rank() != 1 && x.rank() != 2) {
    fail(operation, "needs inputs of shape [rows, inputs], got {}", x.shape());
  }
  const Tensor rows = x.rank() == 1 ? unsqueeze(x, 1) : x;
  if (inputs >= 0 && rows.shape(1) != inputs) {
    fail(operation, "needs shape [rows, {}], as when it was fitted, got {}", inputs, x.shape());
  }
  return as_floats(rows);
}

Tensor checked_inputs(std::string_view operation, const Tensor& x) {
  Tensor rows = as_rows(operation, x);
  if (rows.size() == 0) fail(operation, "needs a row and an input at least, got {}", x.shape());
  require_finite(operation, "inputs", rows);
  return rows;
}

Tensor checked_targets(std::string_view operation, const Tensor& y, Index rows) {
  if (y.shape() != Shape{rows} && y.shape() != Shape{rows, 1}) {
    fail(operation, "needs one target for each of the {} rows, got shape {}", rows, y.shape());
  }
  Tensor targets = as_floats(flatten(y));
  require_finite(operation, "targets", targets);
  return targets;
}

}  // namespace reel::prob
