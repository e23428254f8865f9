// With L L' the covariance at the inducing points and A = inverse(L) k(inducing, x), the bound is
//   log N(y | 0, A' A + noise I) - (trace k(x, x) - trace A A') / (2 noise).
// It needs the data only through sums over rows.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <reel/engine/ops.hpp>
#include <reel/engine/random/method_rng.hpp>
#include <reel/linalg/cholesky.hpp>
#include <reel/linalg/parts.hpp>
#include <reel/linalg/solve.hpp>
#include <reel/prob/gp/blocks.hpp>
#include <reel/prob/gp/search.hpp>
#include <reel/prob/regression/checks.hpp>

namespace reel::prob {
namespace {

// Jitter that comes and goes would put steps in the search's path, so the search always has this
// much. It only loosens the bound.
constexpr double search_jitter = 1e-8;

// Inducing points creep for hundreds of iterations that hardly change a prediction, so their search
// ends when ten iterations gain little. A gain of 0.01 per row is one of 1% in the noise's sd.
struct Settling {
  Index least_iterations;
  std::vector<double> losses;  // per row
  bool is_settled = false;

  bool add(double loss) {
    losses.push_back(loss);
    const Index count = std::ssize(losses);
    is_settled = count >= std::max<Index>(least_iterations, 11) && losses[count - 11] - loss < 0.01;
    return is_settled;
  }
};

struct Collapsed {
  Tensor bound, weights, factor, inner_factor, jitter;
};

Collapsed collapse(const Kernel& kernel, const Tensor& noise, const Tensor& inducing,
                   const Tensor& x, const Tensor& y, double relative_jitter) {
  const Index m = inducing.shape(0);
  const Tensor prior = kernel(inducing, inducing);
  const auto [factor, jitter] =
      linalg::cholesky_with_jitter(prior + relative_jitter * eye(m) * prior);
  const auto statistics = [kernel](const Tensors& inputs) -> Tensors {
    const Kernel k = with_parameters(kernel, {inputs.begin() + 4, inputs.end()});
    const Tensor a = linalg::solve_triangular(inputs[2], k(inputs[3], inputs[0]));
    return {matmul(a, transpose(a)), matmul(a, inputs[1]), sum(k.paired(inputs[0], inputs[0]))};
  };
  Tensors inputs = parameters(kernel);
  inputs.insert(inputs.begin(), {x, y, factor, inducing});
  for (Tensor& input : inputs) input = cast(input, DType::float64);
  const Tensors sums = sum_over_rows(
      statistics, inputs, {{DType::float64, {m, m}}, {DType::float64, {m}}, {DType::float64, {}}});

  const Tensor inner = linalg::cholesky(eye(m) + sums[0] / noise);
  const Tensor c = linalg::solve_triangular(inner, sums[1]) / noise;
  const Tensor unexplained = sums[2] - linalg::trace(sums[0]);
  const Tensor bound = -0.5 * (y.size() * log(2 * std::numbers::pi * noise) +
                               linalg::cholesky_log_determinant(inner) +
                               (dot(y, y) + unexplained) / noise - dot(c, c));
  const Tensor back = linalg::solve_triangular(inner, c, {.transposed = true});
  return {bound, linalg::solve_triangular(factor, back, {.transposed = true}), factor, inner,
          jitter};
}

// Each is the row farthest from those before it. There are fewer if the distinct rows run out.
Tensor spread_out_rows(const Tensor& x, Index count) {
  Tensors chosen{select(x, 0, 0)};
  Tensor gaps = full({x.shape(0)}, INFINITY);
  while (std::ssize(chosen) < count) {
    gaps = minimum(gaps, sum(square(x - chosen.back()), 1));
    if (max(gaps).item() == 0) break;
    chosen.push_back(gather(x, argmax(gaps)));
  }
  return stack(chosen);
}

}  // namespace

Tensor sparse_lower_bound(const Kernel& kernel, const Tensor& noise, const Tensor& inducing,
                          const Tensor& x, const Tensor& y) {
  const Tensor rows = as_rows("sparse_lower_bound", x);
  if (y.shape() != Shape{rows.shape(0)} || noise.rank() != 0) {
    fail("sparse_lower_bound", "needs y [{}] and one noise variance, got {} and {}.", rows.shape(0),
         y.shape(), noise.shape());
  }
  return collapse(kernel, noise, as_rows("sparse_lower_bound", inducing), rows, y, 0).bound;
}

GpModel fit(const SparseGaussianProcess& method, const Tensor& x, const Tensor& y) {
  if (method.inducing < 1 || method.sample_rows < 1 || method.final_iterations < 0) {
    fail("fit", "needs at least one inducing point and sample row, and no negative iterations.");
  }
  const Untaped untaped;
  GaussianProcess process = method.process;
  Search search(process, x, y);
  const auto bound_on = [&](const Tensor& rows, const Tensor& targets, bool move_points) {
    return [&search, rows, targets, move_points](const Candidate& at) {
      const Tensor points = move_points ? at.inducing : stop_gradient(at.inducing);
      return collapse(at.kernel, search.noise_of(at.noise), points, rows, targets, search_jitter)
          .bound;
    };
  };

  const Index n = search.y.size();
  const Index sampled = std::min(n, std::max(method.sample_rows, 4 * method.inducing));
  const Tensor picks = slice(method_rng(method.process.seed).permutation(n), 0, 0, sampled);
  const Tensor sample_x = gather(search.x, picks);
  const Tensor sample_y = gather(search.y, picks);
  const Tensor inducing = spread_out_rows(sample_x, method.inducing);
  // Points that moved while the length was still far off would bunch up, and stay so.
  Candidate found =
      search.explore(sample_x, sample_y, bound_on(sample_x, sample_y, false), sampled, inducing);
  if (process.max_iterations > 0 && method.final_iterations > 0 &&
      search.stop != nn::Stop::interrupted) {
    Settling settling{method.final_iterations};
    process.monitor = [&](Index start, const nn::MinimizeReport& now) {
      return (!method.process.monitor || method.process.monitor(start, now)) &&
             !settling.add(now.value);
    };
    found = search.best_of({found}, bound_on(search.x, search.y, true), n,
                           method.final_iterations + process.max_iterations);
    if (settling.is_settled) search.stop = nn::Stop::converged;
  }

  GpModel model = search.model_of(found);
  // The bound divides by the noise, so a noise of 0 is raised to the floor.
  if (model.noise.item() == 0) model.noise = search.noise_of(found.noise);
  const Collapsed posterior =
      collapse(model.kernel, model.noise, found.inducing, search.x, search.y, 0);
  model.log_marginal_likelihood = (posterior.bound - n * log(model.y_scaling.scale)).item();
  model.jitter = posterior.jitter.item();
  model.sites = {found.inducing};
  model.weights = posterior.weights;
  model.factor = posterior.factor;
  model.inner_factor = posterior.inner_factor;
  return model;
}

}  // namespace reel::prob
