// Damped Gauss-Newton steps for a sum of squares with hundreds or thousands of parameters, whose
// residuals may change from one step to the next.
#pragma once

#include <functional>
#include <reel/engine/random/rng.hpp>

namespace reel::nn {

// Residuals r [rows] at some parameters, and their Jacobian J [rows, parameters].
struct Linearization {
  Tensor residuals;
  Tensor jacobian;
};

// The Cholesky factor of J'J + damping I. It throws a NumericalError if there is none.
Tensor damped_factor(const Tensor& jacobian, double damping);

class GaussNewton {
 public:
  using Residuals = std::function<Tensor(const Tensor& parameters)>;

  // Moves x if it finds a lower sum of squares, and returns the sum where x then is.
  double step(Tensor& x, const Linearization& at_x, const Residuals& residuals);

  // After a step with this Jacobian: roughly, from 0 to 1, how far each residual was alone in
  // holding some direction of the parameters in place.
  Tensor leverages(const Tensor& jacobian, Rng& rng) const;

 private:
  Tensor factor_;
  double damping_ = 1;
};

}  // namespace reel::nn
