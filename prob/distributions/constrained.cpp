#include <cmath>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/distributions/constrained.hpp>

namespace reel::prob {
namespace {

Support interval(const Argument& low, const Argument& high, DType dtype) {
  using enum Support::Kind;
  const bool has_low = !low.is_number() || low.number() != -HUGE_VAL;
  const bool has_high = !high.is_number() || high.number() != HUGE_VAL;
  const Support::Kind one_sided = has_low ? above : below;
  if (!has_low && !has_high) return {real};
  return {has_low && has_high ? between : one_sided, low.as(dtype), high.as(dtype)};
}

}  // namespace

Tensor Argument::as(DType dtype) const {
  return is_number() ? scalar(number_, dtype) : cast(tensor_, dtype);
}

Tensor Argument::as_float() const {
  return !is_number() && is_floating(tensor_.dtype()) ? tensor_ : as(DType::float64);
}

Constrained::Constrained(const Argument& value, Support support)
    : free(support.unconstrain(value.as_float())), support(std::move(support)) {
  if (free.has_numbers() && all(is_finite(free)).item() == 0) {
    fail("Constrained", "needs a value that is {}, got {}.", this->support, value.as_float());
  }
}

Bounded::Bounded(const Argument& value, const Argument& low, const Argument& high)
    : Constrained(value, interval(low, high, value.as_float().dtype())) {}

}  // namespace reel::prob
