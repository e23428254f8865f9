// Where a parameter may lie, and a smooth one-to-one map onto that set from free real numbers.
// Samplers and optimisers move the free numbers. A density p(x) on the support becomes
// p(constrain(free)) |det d constrain / d free| there, hence `log_jacobian`.
#pragma once

#include <reel/engine/tree.hpp>

namespace reel::prob {

struct Support {
  enum class Kind : std::uint8_t {
    real,
    positive,  // exp(free)
    above,     // low + exp(free)
    below,     // high - exp(free)
    between,   // low + (high - low) sigmoid(free)
    simplex,   // along the last axis: positive and summing to 1, from one free number fewer
    ordered,   // along the last axis: increasing
    discrete,  // has no such map
  };
  Kind kind = Kind::real;
  Frozen low, high;  // these may depend on other parameters

  Tensor constrain(const Tensor& free) const;
  Tensor unconstrain(const Tensor& value) const;  // not finite unless strictly inside
  Tensor log_jacobian(const Tensor& free) const;  // one number, for all the elements
  Shape free_shape(const Shape& shape) const;
};

std::string to_string(const Support& support);  // such as "positive"

}  // namespace reel::prob
