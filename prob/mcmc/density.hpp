// A target as the samplers call it: on plain numbers, with nothing allocated or thrown.
#pragma once

#include <reel/prob/distributions/target.hpp>

namespace reel::prob {

using Vector = std::vector<double>;

// Reads a free vector, writes `result`, and returns one more number. A numerical failure gives NaN.
// Each copy has working memory of its own, so give one to each thread.
using RawFunction = std::function<double(const double* x, double* result)>;

struct Prepared {
  RawFunction function;
  std::string eager_reason;  // why it could not be compiled, if so
};

// The log density, with its gradient as the result if that is wanted.
Prepared prepare_density(const Target& target, bool with_gradient);

// All the elements of the target's quantities as the result.
Prepared prepare_quantities(const Target& target);

// Why the density or its gradient is not finite at x, in terms of the parameters.
std::string explain_failure(const Target& target, const Vector& x, bool with_gradient);

}  // namespace reel::prob
