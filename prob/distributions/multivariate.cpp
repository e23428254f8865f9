#include <cmath>
#include <numbers>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/linalg/cholesky.hpp>
#include <reel/linalg/parts.hpp>
#include <reel/linalg/solve.hpp>
#include <reel/prob/distributions/multivariate.hpp>
#include <reel/prob/distributions/terms.hpp>
#include <reel/prob/distributions/variates.hpp>

namespace reel::prob {
namespace {

void check_length(std::string_view distribution, const Tensor& x, Index length) {
  if (x.rank() == 0 || x.shape(-1) != length) {
    fail(distribution, "needs vectors of length {} along the last axis, got shape {}.", length,
         x.shape());
  }
}

// d' (L L')^-1 d for each vector d.
Tensor squared_mahalanobis(const Tensor& factor, const Tensor& differences) {
  if (differences.rank() == 1) return sum(square(linalg::solve_triangular(factor, differences)));
  const Tensor columns = transpose(reshape(differences, {-1, differences.shape(-1)}));
  return reshape(sum(square(linalg::solve_triangular(factor, columns)), 0),
                 differences.shape().without(differences.rank() - 1));
}

Tensor half_log_determinant(const Tensor& factor) { return sum(log(linalg::diagonal(factor))); }

Tensor log_normaliser(const Tensor& concentration) {
  return sum(lgamma(if_positive(concentration)), -1) - lgamma(sum(concentration, -1));
}

}  // namespace

MultivariateNormal::MultivariateNormal(const Argument& mean, const Tensor& covariance) {
  set(mean, linalg::cholesky(covariance));
}

MultivariateNormal MultivariateNormal::from_cholesky(const Argument& mean, const Tensor& factor) {
  MultivariateNormal normal;
  normal.set(mean, linalg::lower_triangle(factor));
  return normal;
}

void MultivariateNormal::set(const Argument& mean, const Tensor& factor) {
  if (factor.rank() != 2 || factor.shape(0) != factor.shape(1)) {
    fail("MultivariateNormal", "needs one square matrix, got shape {}.", factor.shape());
  }
  factor_ = factor;
  mean_ = mean.as(factor.dtype());
  if (mean_.rank() == 0) mean_ = broadcast_to(mean_, {factor.shape(0)});
  check_length("MultivariateNormal", mean_, factor.shape(0));
}

Tensor MultivariateNormal::log_density(const Tensor& x) const {
  check_length("MultivariateNormal", x, factor_.shape(0));
  const double constant = 0.5 * static_cast<double>(x.shape(-1)) * std::log(2 * std::numbers::pi);
  return -0.5 * squared_mahalanobis(factor_, x - mean_) -
         (half_log_determinant(factor_) + constant);
}

Tensor MultivariateNormal::draw(Rng& rng, const Shape& shape) const {
  const Tensor noise = rng.normal(shape.inserted(shape.rank(), factor_.shape(0)), factor_.dtype());
  return mean_ + matmul(noise, transpose(factor_));
}

Tensor kl_divergence(const MultivariateNormal& p, const MultivariateNormal& q) {
  check_length("kl_divergence", p.mean(), q.mean().shape(-1));
  const Tensor trace = sum(square(linalg::solve_triangular(q.factor(), p.factor())));
  return 0.5 * (trace + squared_mahalanobis(q.factor(), p.mean() - q.mean()) - p.mean().shape(-1)) +
         (half_log_determinant(q.factor()) - half_log_determinant(p.factor()));
}

Dirichlet::Dirichlet(const Tensor& concentration)
    : concentration_(Argument(concentration).as_float()) {
  if (concentration.rank() == 0) fail("Dirichlet", "needs a vector of concentrations.");
}

Shape Dirichlet::batch_shape() const {
  return concentration_.shape().without(concentration_.rank() - 1);
}

Tensor Dirichlet::log_density(const Tensor& x) const {
  check_length("Dirichlet", x, concentration_.shape(-1));
  const Tensor margin = minimum(min(x, -1), 1e-5 - abs(sum(x, -1) - 1));
  return only_inside(margin,
                     sum(times_log(concentration_ - 1, x), -1) - log_normaliser(concentration_));
}

// Gamma draws, divided by their sum.
Tensor Dirichlet::draw(Rng& rng, const Shape& shape) const {
  const Shape full = shape.inserted(shape.rank(), concentration_.shape(-1));
  return softmax(log_gamma_variates(rng, concentration_, full));
}

Tensor kl_divergence(const Dirichlet& p, const Dirichlet& q) {
  const Tensor& a = p.concentration();
  check_length("kl_divergence", a, q.concentration().shape(-1));
  const Tensor mean_log = digamma(a) - digamma(sum(a, -1, Keep::axes));
  return sum((a - q.concentration()) * mean_log, -1) - log_normaliser(a) +
         log_normaliser(q.concentration());
}

Mixture::Mixture(const Tensor& weights, Components components)
    : choice_(weights), components_(std::move(components)) {
  if (components_.empty() || weights.shape(-1) != std::ssize(components_)) {
    fail("Mixture", "needs a weight for each of its {} components, got shape {}.",
         components_.size(), weights.shape());
  }
}

Shape Mixture::batch_shape() const {
  Shape shape = choice_.batch_shape();
  for (const auto& component : components_) {
    shape = broadcast_shapes("Mixture", shape, component->batch_shape());
  }
  return shape;
}

// log sum exp, one component at a time, so that every op is element-wise and they all fuse. Any
// shift gives the same value, so it needs no gradient.
Tensor Mixture::log_density(const Tensor& x) const {
  Tensors terms;
  Tensor shift = scalar(-1e30, DType::float32);
  for (const auto& component : components_) {
    Tensor term = component->log_density(x);
    if (component->support().kind != Support::Kind::real) {
      term = where(term == -HUGE_VAL, -HUGE_VAL, term);  // keeps its gradient out
    }
    terms.push_back(term + select(choice_.log_probabilities(), -1, std::ssize(terms)));
    shift = maximum(shift, stop_gradient(terms.back()));
  }
  Tensor total = exp(terms[0] - shift);
  for (std::size_t c = 1; c < terms.size(); ++c) total += exp(terms[c] - shift);
  return shift + log(total);
}

Tensor Mixture::draw(Rng& rng, const Shape& shape) const {
  Tensor chosen = components_[0]->draw(rng, shape);
  Tensor labels = choice_.draw(rng, shape);
  if (chosen.rank() > labels.rank()) labels = unsqueeze(labels, -1);
  for (std::size_t c = 1; c < components_.size(); ++c) {
    chosen = where(labels == c, components_[c]->draw(rng, shape), chosen);
  }
  return chosen;
}

Support Mixture::support() const {
  Support widest = components_[0]->support();
  for (const auto& component : components_) {
    const Support other = component->support();
    if (other.kind == Support::Kind::between && widest.kind == other.kind) {
      widest = {other.kind, minimum(widest.low, other.low), maximum(widest.high, other.high)};
    } else if (other.kind != widest.kind) {
      return {};
    }
  }
  return widest;
}

}  // namespace reel::prob
