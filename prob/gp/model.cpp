#include <reel/engine/ops.hpp>
#include <reel/engine/random/rng.hpp>
#include <reel/linalg/cholesky.hpp>
#include <reel/linalg/parts.hpp>
#include <reel/linalg/solve.hpp>
#include <reel/linalg/spectral.hpp>
#include <reel/prob/gp/model.hpp>
#include <reel/prob/regression/checks.hpp>
#include <reel/prob/regression/subsets.hpp>

namespace reel::prob {
namespace {

constexpr Index block_rows = 960;

using Pairwise = std::function<Tensor(const Tensor&, const Tensor&)>;

// Differentiating is linear, so the covariance of a slope is the slope of the covariance. An entry
// depends on one row of each side, so one push forward serves all rows.
Tensor along(const Pairwise& k, const Tensor& a, const Tensor& da, const Tensor& b,
             const Tensor& db) {
  if (da.defined()) {
    return jvp([&](const Tensor& at) { return along(k, at, {}, b, db); }, a, da).derivative;
  }
  return db.defined() ? jvp([&](const Tensor& at) { return k(a, at); }, b, db).derivative : k(a, b);
}

void require_smooth(Kernel kernel) {
  for_each_term(kernel, [](const Kernel& term) {
    if (term.kind != Kernel::Kind::matern12) return;
    fail("Gaussian process",
         "functions drawn from matern12 have no slope. Use matern32 or smoother.");
  });
}

Tensor standardised(const GpModel& model, const Tensor& x) {
  return model.x_scaling(as_rows("predict", x, model.sites.points.shape(1)));
}

// The share of the prior that the data explain, for the covariances k of the sites with some
// points. `product(v)` is v' v or its diagonal.
Tensor explained(const GpModel& model, const Tensor& k, Tensor (*product)(const Tensor&)) {
  const Tensor v = linalg::solve_triangular(model.factor, k);
  if (!model.is_sparse()) return product(v);
  return product(v) - product(linalg::solve_triangular(model.inner_factor, v));
}

Tensor column_squares(const Tensor& v) { return sum(square(v), 0); }

// Standardised, and with variances that rounding may have made negative.
Prediction raw_prediction(const GpModel& model, const Tensor& x) {
  Tensors means;
  Tensors variances;
  for (const Tensor& block : row_blocks(standardised(model, x), block_rows)) {
    const Tensor k = model.sites.covariance(model.kernel, {block});
    means.push_back(matmul(model.weights, k));
    variances.push_back(model.kernel.paired(block, block) - explained(model, k, column_squares));
  }
  return {concat(means), concat(variances)};
}

Prediction finished(const GpModel& model, const Tensor& mean, const Tensor& variance) {
  return model.y_scaling.restore({mean, relu(variance), broadcast_to(model.noise, mean.shape())});
}

}  // namespace

Index Sites::count() const {
  return (points.defined() ? points.shape(0) : 0) +
         (directions.defined() ? directions.shape(0) : 0);
}

Tensor Sites::covariance(const Kernel& kernel, const Sites& other) const {
  if (directions.defined() || other.directions.defined()) require_smooth(kernel);
  const auto joined = [](const Sites& sites, int axis, const Pairwise& part) {
    if (!sites.directions.defined()) return part(sites.points, {});
    const Tensor slopes = part(sites.slope_points, sites.directions);
    return sites.points.defined() ? concat({part(sites.points, {}), slopes}, axis) : slopes;
  };
  return joined(*this, 0, [&](const Tensor& a, const Tensor& da) {
    return joined(other, 1, [&](const Tensor& b, const Tensor& db) {
      return along(std::cref(kernel), a, da, b, db);
    });
  });
}

Sites slope_sites(const Tensor& x) {
  const Index inputs = x.shape(1);
  const auto repeated = [&](const Tensor& part) {
    return reshape(broadcast_to(part, {x.shape(0), inputs, inputs}), {x.size(), inputs});
  };
  return {.slope_points = repeated(unsqueeze(x, 1)), .directions = repeated(eye(inputs))};
}

Prediction GpModel::predict(const Tensor& x) const {
  const Prediction raw = raw_prediction(*this, x);
  return finished(*this, raw.mean, raw.model_variance);
}

Tensor GpModel::mean(const Tensor& x) const {
  Tensors means;
  for (const Tensor& block : row_blocks(standardised(*this, x), block_rows)) {
    means.push_back(matmul(weights, sites.covariance(kernel, {block})));
  }
  return y_scaling.restore(concat(means));
}

Tensor GpModel::covariance(const Tensor& x) const {
  const Tensor z = standardised(*this, x);
  const auto gram = [](const Tensor& v) { return matmul(transpose(v), v); };
  return square(y_scaling.scale) *
         (kernel(z, z) - explained(*this, sites.covariance(kernel, {z}), gram));
}

// The covariance at nearby points is singular, so its square root comes from its eigenvalues.
Tensor GpModel::sample(const Tensor& x, Index count, Rng& rng) const {
  const auto [values, vectors] = linalg::eigh(covariance(x));
  return mean(x) +
         matmul(rng.normal({count, values.size()}) * sqrt(relu(values)), transpose(vectors));
}

Prediction GpModel::predict_gradient(const Tensor& x) const {
  const Tensor z = standardised(*this, x);
  const Sites at = slope_sites(z);
  const Tensor k = sites.covariance(kernel, at);
  const Tensor prior = along([&](const Tensor& a, const Tensor& b) { return kernel.paired(a, b); },
                             at.slope_points, at.directions, at.slope_points, at.directions);
  const Tensor unit = y_scaling.scale / x_scaling.scale;
  return {unit * reshape(matmul(weights, k), z.shape()),
          square(unit) * reshape(relu(prior - explained(*this, k, column_squares)), z.shape()),
          zeros_like(z)};
}

// Rasmussen and Williams, Gaussian Processes for Machine Learning, equation 5.12.
Prediction GpModel::leave_one_out() const {
  if (is_sparse()) fail("leave_one_out", "needs an exact Gaussian process. Use `cross_validate`.");
  const auto values = [&](const Tensor& all) { return slice(all, 0, 0, sites.points.shape(0)); };
  const Tensor variance = 1 / values(linalg::diagonal(linalg::cholesky_inverse(factor)));
  return finished(*this, values(targets) - values(weights) * variance, variance - noise);
}

Kernel GpModel::fitted_kernel() const { return rescaled(kernel, x_scaling.scale, y_scaling.scale); }

double GpModel::noise_variance() const { return (noise * square(y_scaling.scale)).item(); }

std::vector<std::string> GpModel::warnings(const Tensor& x) const {
  std::vector<std::string> list;
  if (jitter > 0) {
    list.push_back(fmt::format(
        "The covariance was singular to rounding, so a jitter of {:.1g} was added to its diagonal.",
        jitter));
  }
  if (stop == nn::Stop::iteration_limit || stop == nn::Stop::interrupted) {
    list.emplace_back("The search for hyperparameters was stopped before it converged.");
  }
  if (x.size() == 0) return list;
  const Tensor z = standardised(*this, x);
  const Tensor variance = raw_prediction(*this, x).model_variance;
  if (any(variance < -1e-8 * abs(kernel.paired(z, z))).item() != 0) {
    list.push_back(fmt::format(
        "A variance of {:.2g} was clipped to 0, which rounding does not explain. Is the kernel "
        "positive definite, and the noise not too small?",
        (min(variance) * square(y_scaling.scale)).item()));
  }
  return list;
}

Kernel rescaled(Kernel kernel, const Tensor& x_scale, const Tensor& y_scale) {
  const auto scale = [](Hyperparameter& setting, const Tensor& factor) {
    if (setting.role == Hyperparameter::Role::automatic) return;
    if (setting.logarithm.size() != 1 && setting.logarithm.shape() != factor.shape()) {
      fail("kernel", "needs one length or period, or one for each of {} inputs, got {}.",
           factor.size(), setting.logarithm.shape());
    }
    setting.logarithm += log(factor);
  };
  scale(kernel.variance, square(y_scale));
  scale(kernel.kind == Kernel::Kind::periodic ? kernel.period : kernel.length, x_scale);
  for (std::size_t i = 0; i < kernel.parts.size(); ++i) {
    const bool has_units = i == 0 || kernel.kind == Kernel::Kind::sum;  // one factor of a product
    kernel.parts[i] = rescaled(kernel.parts[i], x_scale, has_units ? y_scale : scalar(1));
  }
  return kernel;
}

}  // namespace reel::prob
