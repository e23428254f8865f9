// The search for the mode alternates L-BFGS with a change to the units that the curvature gives, so
// neither its speed nor its stopping rule depends on the units of the parameters.
#include <reel/engine/ops.hpp>
#include <reel/linalg/cholesky.hpp>
#include <reel/linalg/parts.hpp>
#include <reel/linalg/spectral.hpp>
#include <reel/nn/optim/minimize.hpp>
#include <reel/prob/mcmc/density.hpp>
#include <reel/prob/variational/laplace.hpp>

namespace reel::prob {
namespace {

constexpr Index max_size = 5000;
constexpr int max_passes = 10;
constexpr double tolerance = 1e-4;         // on Newton's step, in sds
constexpr double least_curvature = 1e-12;  // of a Hessian scaled to a unit diagonal

Tensor finite_start(const Target& target, Rng& rng) {
  const RawFunction density = prepare_density(target, true).function;
  Vector gradient(target.size());
  Tensor x = target.start;
  for (double spread = 2; spread > 1e-9; spread *= 0.8) {
    const double value = density(x.to_vector().data(), gradient.data());
    if (std::isfinite(value + sum(tensor(gradient)).item())) return x;
    x = target.start + rng.uniform({target.size()}, -spread, spread);
  }
  fail_to_start("laplace", target);
}

Gaussian match_curvature(const Target& target, const Tensor& start) {
  const Index size = target.size();
  const auto energy = [&](const Tensor& x) { return -as_log_density(target.log_density(x)); };
  const auto in_frame = compile_closure([&](const Tensor& offset, const Gaussian& frame) {
    return value_and_grad([&](const Tensor& u) { return energy(frame.transform(u)); }, offset);
  });
  const auto hessian_times = compile_closure(
      [&](const Tensor& x, const Tensor& direction) { return hvp(energy, x, direction); });

  Gaussian frame{start, ones({size})};
  Tensor trouble;  // largest for the parameter most to blame
  for (int pass = 0; pass < max_passes; ++pass) {
    const auto objective = [&](const Tensor& offset) { return in_frame(offset, frame); };
    const auto found = nn::minimize_vector(objective, zeros({size}), {.max_iterations = 500});
    const Tensor mode = frame.transform(found.x);
    const Tensor identity = eye(size);
    Tensors rows;
    for (Index i = 0; i < size; ++i) rows.push_back(hessian_times(mode, select(identity, 0, i)));
    const Tensor hessian = stack(rows);

    const Tensor diagonal = abs(linalg::diagonal(hessian));
    const Tensor sd = where(diagonal > 0, 1 / sqrt(diagonal), 1.0);
    const Tensor scaled = unsqueeze(sd, 1) * hessian * sd;
    trouble = sum(!is_finite(scaled), 1);
    if (sum(trouble).item() > 0) break;
    const auto [curvatures, directions] = linalg::eigh(scaled);
    if (curvatures.at({0}) > least_curvature) {
      const Tensor inverse = linalg::cholesky_inverse(linalg::cholesky(scaled));
      frame = {mode, unsqueeze(sd, 1) * linalg::cholesky(inverse)};
      trouble = abs(objective(zeros({size})).derivative);
      if (max(trouble).item() < tolerance) return frame;
    } else {  // perhaps a saddle, which that direction leaves
      const Tensor way_out = select(directions, 1, 0);
      frame = {mode + 0.1 * sd * way_out, sd};
      trouble = abs(way_out);
    }
  }
  fail<NumericalError>("laplace",
                       "found no smooth peak: along {}, the density is flat, has a kink or keeps "
                       "rising. If its prior is proper, use NUTS or variational inference.",
                       target.coordinates[static_cast<Index>(argmax(trouble, 0).item())]);
}

}  // namespace

LaplaceFit laplace(const Target& target, Rng& rng, const LaplaceOptions& options) {
  const Untaped untaped;
  check_approximation("laplace", target, options.draws);
  if (target.size() > max_size) {
    fail("laplace", "takes at most {} parameters, got {}. Try mean-field variational inference.",
         max_size, target.size());
  }
  const Gaussian gaussian = match_curvature(target, finite_start(target, rng));
  const Tensor points = gaussian.sample(rng, options.draws);
  const Tensor peak_ratio = target.log_density(gaussian.mean) - gaussian.log_density(gaussian.mean);
  return {assess(target, points, gaussian.log_density(points)), gaussian, peak_ratio.item()};
}

}  // namespace reel::prob
