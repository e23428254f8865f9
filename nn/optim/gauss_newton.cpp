// The step v of Levenberg and Marquardt solves (J'J + damping I) v = -J'r, and promises the
// residuals r + J v. A network's loss lies in a narrow, bent valley, which a straight step soon
// leaves. So the same factor is used again, to correct the step towards what it promised: the first
// correction is the geodesic acceleration of Transtrum and Sethna (arXiv 1201.5885).
#include <algorithm>
#include <cmath>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/ranks/ranks.hpp>
#include <reel/linalg/cholesky.hpp>
#include <reel/linalg/solve.hpp>
#include <reel/nn/optim/gauss_newton.hpp>

namespace reel::nn {
namespace {

constexpr Index strip = 96;  // columns of J'J in one product
constexpr int most_corrections = 8;
constexpr Index projections = 16;
constexpr double least_damping = 1e-16;
constexpr double most_damping = 1e12;

double sum_of_squares(const Tensor& residuals) { return dot(residuals, residuals).item(); }

}  // namespace

// J'J is symmetric, so only the blocks on and above its diagonal are multiplied out. Those above
// count twice, since `cholesky` takes the mean of a matrix and its transpose. Under mpirun each
// rank multiplies out its share of the rows, which is most of a step's work.
Tensor damped_factor(const Tensor& jacobian, double damping) {
  const Index size = jacobian.shape(1);
  const Index rows = jacobian.shape(0);
  const Tensor own = slice(jacobian, 0, rows * this_rank() / rank_count(),
                           rows * (this_rank() + 1) / rank_count());
  Tensors strips;
  for (Index start = 0; start < size; start += strip) {
    const Index stop = std::min(start + strip, size);
    strips.push_back(matmul(transpose(slice(own, 1, 0, stop)), slice(own, 1, start, stop)));
  }
  strips = sum_over_ranks(strips);
  for (Tensor& product : strips) {
    const Index stop = product.shape(0);
    const Index start = stop - product.shape(1);
    const Tensor diagonal = slice(product, 0, start, stop) + damping * eye(stop - start);
    product =
        concat({2 * slice(product, 0, 0, start), diagonal, zeros({size - stop, stop - start})}, 0);
  }
  return linalg::cholesky(concat(strips, 1));
}

double GaussNewton::step(Tensor& x, const Linearization& at_x, const Residuals& residuals) {
  const Tensor& jacobian = at_x.jacobian;
  require_same_on_ranks("a Gauss-Newton step", {x, at_x.residuals});
  const double before = sum_of_squares(at_x.residuals);
  const auto damp = [&](double factor) {
    damping_ = std::clamp(damping_ * factor, least_damping, most_damping);
  };
  try {
    factor_ = damped_factor(jacobian, damping_);
  } catch (const NumericalError&) {
    factor_ = {};
    damp(10);
    return before;
  }
  const auto cancel = [&](const Tensor& error) {
    return -linalg::cholesky_solve(factor_, matmul(error, jacobian));
  };
  const Tensor step = cancel(at_x.residuals);
  const Tensor change = matmul(jacobian, step);

  const Tensor start = x;
  double best = before;
  for (const double length : {1.0, 0.4, 0.1}) {
    const Tensor promised = at_x.residuals + length * change;
    Tensor trial = start + length * step;
    double last = INFINITY;
    for (int correction = 0;; ++correction) {
      const Tensor reached = residuals(trial);
      const double value = sum_of_squares(reached);
      if (value < best) {
        x = trial;
        best = value;
      }
      if (!(value < last) || correction == most_corrections) break;
      last = value;
      trial += cancel(reached - promised);
    }
    if (best < before) {
      const double gain = (before - best) / (before - sum_of_squares(promised));
      damp(length < 1 ? 2 : gain > 0.3 ? 1. / 3 : 1);
      return best;
    }
  }
  damp(10);
  return before;
}

// With J'J + damping I = L L', row i has the leverage |inverse(L) J[i]|^2, which a few random
// projections estimate.
Tensor GaussNewton::leverages(const Tensor& jacobian, Rng& rng) const {
  if (!factor_.defined()) return ones({jacobian.shape(0)});
  const Tensor draws = rng.normal({jacobian.shape(1), projections});
  const Tensor directions = linalg::solve_triangular(factor_, draws, {.transposed = true});
  return mean(square(matmul(jacobian, directions)), 1);
}

}  // namespace reel::nn
