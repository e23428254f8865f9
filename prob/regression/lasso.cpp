// The lasso by coordinate descent along a path of penalties, each solution the start of the next
// (Friedman, Hastie and Tibshirani, 2010). With G = z'z / rows, the pull on weight j is
// z_j'(y - z w) / rows. At the minimum it is penalty sign(w_j), or at most that size if w_j is 0.
#include <algorithm>
#include <cmath>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/random/method_rng.hpp>
#include <reel/linalg/cholesky.hpp>
#include <reel/prob/regression/cross_validation.hpp>
#include <reel/prob/regression/design.hpp>

namespace reel::prob {
namespace {

class CoordinateDescent {
 public:
  CoordinateDescent(const Tensor& z, const Tensor& y)
      : z_(z),
        pulls_((matmul(y, z) / y.size()).to_vector()),
        weights_(pulls_.size()),
        gram_(pulls_.size()) {
    for (const double pull : pulls_) first_penalty_ = std::max(first_penalty_, std::abs(pull));
    if (z.shape(0) > z.shape(1)) whole_gram_ = matmul(transpose(z), z) / z.shape(0);
  }

  double first_penalty() const { return first_penalty_; }
  bool converged() const { return converged_; }

  Tensor solve(double penalty) {
    const double tolerance = 1e-7 * penalty + 1e-12 * first_penalty_;
    for (int sweep = 1; violation(penalty) > tolerance; ++sweep) {
      if (sweep > 5000) {
        converged_ = false;
        break;
      }
      for (std::size_t j = 0; j < weights_.size(); ++j) update(j, penalty);
      for (bool again = sweep % 20 == 0; again;) again = jump(penalty);
    }
    return tensor(weights_);
  }

 private:
  // With many features, only the columns of those that enter are worked out.
  const std::vector<double>& gram(Index j) {
    if (gram_[j].empty()) {
      gram_[j] = (whole_gram_.defined() ? select(whole_gram_, 0, j)
                                        : matmul(select(z_, 1, j), z_) / z_.shape(0))
                     .to_vector();
    }
    return gram_[j];
  }

  void set(Index j, double weight) {
    const double change = weight - weights_[j];
    weights_[j] = weight;
    const std::vector<double>& column = gram(j);
    for (std::size_t i = 0; i < pulls_.size(); ++i) pulls_[i] -= change * column[i];
  }

  // The best value of one weight: its least-squares value, moved towards zero.
  void update(Index j, double penalty) {
    if (weights_[j] == 0 && std::abs(pulls_[j]) <= penalty) return;
    const double curvature = gram(j)[j], pull = pulls_[j] + curvature * weights_[j];
    set(j, std::abs(pull) > penalty ? (pull - std::copysign(penalty, pull)) / curvature : 0);
  }

  double violation(double penalty) const {
    double worst = 0;
    for (std::size_t j = 0; j < weights_.size(); ++j) {
      worst = std::max(
          worst, weights_[j] == 0 ? std::abs(pulls_[j]) - penalty : std::abs(slack(j, penalty)));
    }
    return worst;
  }
  double slack(Index j, double penalty) const {
    return pulls_[j] - std::copysign(penalty, weights_[j]);
  }

  // Sweeps crawl when features are nearly collinear. But while no sign changes, the problem is
  // quadratic, so this takes Newton's step. It returns true if a weight reached zero on the way.
  bool jump(double penalty) {
    std::vector<Index> active;
    for (Index j = 0; j < std::ssize(weights_); ++j) {
      if (weights_[j] != 0) active.push_back(j);
    }
    const Index count = std::ssize(active);
    if (count == 0) return false;
    std::vector<double> block, slacks;
    for (const Index j : active) {
      slacks.push_back(slack(j, penalty));
      for (const Index i : active) block.push_back(gram(j)[i] * (i == j ? 1 + 1e-12 : 1));
    }
    const Tensor factor = linalg::cholesky_with_jitter(tensor(block, {count, count})).factor;
    const std::vector<double> step = linalg::cholesky_solve(factor, tensor(slacks)).to_vector();
    double length = 1;
    Index blocked = -1;
    for (Index i = 0; i < count; ++i) {
      const double to_zero = -weights_[active[i]] / step[i];
      if (to_zero > 0 && to_zero < length) std::tie(length, blocked) = std::pair(to_zero, i);
    }
    for (Index i = 0; i < count; ++i) {
      set(active[i], i == blocked ? 0 : weights_[active[i]] + length * step[i]);
    }
    return blocked >= 0;
  }

  Tensor z_, whole_gram_;
  std::vector<double> pulls_, weights_;
  std::vector<std::vector<double>> gram_;
  double first_penalty_ = 0;
  bool converged_ = true;
};

bool is_wide(const Design& design) { return design.z.shape(1) >= design.z.shape(0); }

// With more features than rows, the smallest penalties would only interpolate.
Tensor penalties_for(const Design& design, const CoordinateDescent& descent, double decades = 5) {
  return descent.first_penalty() * pow(10.0, linspace(0, is_wide(design) ? -3 : -decades, 100));
}

Tensor follow(CoordinateDescent& descent, const Tensor& penalties) {
  Tensors path;
  for (const double penalty : penalties.to_vector()) path.push_back(descent.solve(penalty));
  return stack(path);
}

Tensor cross_validated_errors(const Lasso& method, const Design& design, const Tensor& penalties) {
  const Index rows = design.y.size();
  if (rows < 3) fail("lasso", "needs 3 rows to choose a penalty, got {}. Give one.", rows);
  Rng rng = method_rng(method.seed);
  Tensor errors = scalar(0);
  const Tensor system = concat({design.z, unsqueeze(design.y, 1)}, 1);
  for (const Fold& fold : k_fold(rows, std::min(method.folds, rows), rng)) {
    Tensor train = gather(system, fold.train), test = gather(system, fold.test);
    if (method.basis.intercept) {
      const Tensor centre = mean(train, 0);
      train -= centre;
      test -= centre;
    }
    CoordinateDescent descent(slice(train, 1, 0, -1), select(train, 1, -1));
    const Tensor path = concat({follow(descent, penalties), -ones({penalties.size(), 1})}, 1);
    errors += sum(square(matmul(path, transpose(compress_rows(test)))), 1);
  }
  return errors / rows;
}

// The path without its weights. If the error still falls steeply at its end, the penalty is what
// limits the fit, and would hide small effects beside a large one. Then it goes twice as far.
LassoPath validated_path(const Lasso& method, const Design& design,
                         const CoordinateDescent& descent) {
  LassoPath path;
  for (const double decades : {5, 10}) {
    path.penalties = penalties_for(design, descent, decades);
    path.errors = cross_validated_errors(method, design, path.penalties);
    if (is_wide(design) || path.errors.at({99}) >= 0.9 * path.errors.at({89})) break;
  }
  return path;
}

}  // namespace

LassoPath lasso_path(const Lasso& method, const Tensor& x, const Tensor& y) {
  const Design design("lasso", method.basis, x, y);
  CoordinateDescent descent(design.z, design.y);
  LassoPath path = validated_path(method, design, descent);
  path.weights = follow(descent, path.penalties);
  return path;
}

LinearModel fit(const Lasso& method, const Tensor& x, const Tensor& y) {
  require_penalty("lasso", method.penalty);
  const Design design("lasso", method.basis, x, y);
  CoordinateDescent descent(design.z, design.y);
  const auto [penalties, no_weights, errors] =
      method.penalty ? LassoPath{.penalties = penalties_for(design, descent), .errors = scalar(0)}
                     : validated_path(method, design, descent);
  const double penalty =
      method.penalty ? *method.penalty : gather(penalties, argmin(errors)).item();
  for (const double larger : penalties.to_vector()) {
    if (larger > penalty) descent.solve(larger);
  }
  const Tensor weights = descent.solve(penalty);

  // The error bars are those of least squares on the features that are left. That ignores their
  // having been chosen, so the noise is raised, if need be, to match the cross-validated error.
  const Tensor active = positions_where(weights != 0);
  const Spectrum spectrum =
      spectrum_of(concat({gather(design.z, active, 1), unsqueeze(design.y, 1)}, 1), design.cutoff);
  const auto used = static_cast<double>(spectrum.rank);
  const double rss = sum(square(design.y - matmul(design.z, weights))).item();
  const double noise = std::max(rss / std::max(design.free_rows - used, 1.0),
                                min(errors).item() / (1 + (used + 1) / design.rows));
  const Tensor root = scatter_add(spectrum.inverse_root(0), active, weights.size());
  LinearModel model = design.model(weights, std::sqrt(noise) * root, noise);
  model.effective_parameters += used;
  model.degrees_of_freedom = design.free_rows - used;
  model.penalty = penalty;
  model.converged = descent.converged();
  return model;
}

}  // namespace reel::prob
