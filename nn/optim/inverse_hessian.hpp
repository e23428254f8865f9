// Quasi-Newton estimates H of the inverse Hessian, learnt from steps s and the changes y that they
// made in the gradient, so that H y = s. Vectors are float64.
#pragma once

#include <reel/engine/tensor.hpp>

namespace reel::nn {

class InverseHessian {
 public:
  virtual ~InverseHessian() = default;
  virtual bool is_identity() const = 0;
  virtual void reset() = 0;
  virtual Tensor times(const Tensor& vector) const = 0;

  // `expected` is s' inverse(H) s, the curvature that H predicted; the actual one is s' y > 0.
  virtual void update(const Tensor& s, const Tensor& y, double expected) = 0;
};

// L-BFGS (Nocedal, 1980) keeps only the last few pairs: O(history n) time and memory.
std::unique_ptr<InverseHessian> limited_memory_bfgs(Index history = 20);

// Self-scaled Broyden (Urban, Stefanou and Pons, arXiv 2405.04230) keeps the whole matrix, O(n^2),
// and rescales it at each step. On PINNs it reaches far lower losses than L-BFGS.
std::unique_ptr<InverseHessian> self_scaled_broyden();

}  // namespace reel::nn
