#include <algorithm>
#include <cmath>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/transforms.hpp>
#include <reel/linalg/cholesky.hpp>
#include <reel/linalg/parts.hpp>
#include <reel/linalg/solve.hpp>
#include <reel/nn/train/losses.hpp>
#include <reel/prob/regression/checks.hpp>
#include <reel/prob/regression/design.hpp>
#include <reel/prob/regression/logistic.hpp>

namespace reel::prob {
namespace {

constexpr std::string_view name = "logistic regression";

Index count_classes(const Tensor& labels) {
  const double largest = max(labels).item();
  if (any((labels < 0) | (labels != floor(labels))).item() != 0 || largest < 1) {
    fail(name, "needs labels that are whole numbers from 0, in two classes at least");
  }
  const Index classes = static_cast<Index>(std::min<double>(largest, labels.size())) + 1;
  const Tensor capped = cast(minimum(labels, classes - 1), DType::int64);
  const Tensor sizes = scatter_add(ones_like(labels), capped, classes);
  if (min(sizes).item() == 0) {
    fail(name, "needs a row of every class from 0 to {}, but class {} has none", largest,
         argmin(sizes).item());
  }
  return classes;
}

// Adding one number to all the logits changes nothing. These orthonormal rows span what is left,
// so the minimum is unique and no class is singled out.
Tensor contrasts_for(Index classes) {
  const Tensor column = arange(classes, DType::float64);
  const Tensor row = unsqueeze(slice(column, 0, 1, classes), 1);
  return where(column < row, 1.0, where(column == row, -row, 0.0)) / sqrt(row * (row + 1));
}

// The unknowns are one vector: a block of 1 + functions for each contrast.
struct Problem {
  Tensor z, labels, contrasts;

  Tensor logits(const Tensor& w) const {
    return matmul(z, matmul(transpose(reshape(w, {-1, z.shape(1)})), contrasts));
  }
  Tensor misfit(const Tensor& w) const { return z.shape(0) * nn::cross_entropy(logits(w), labels); }

  // Block (a, b) is z' diag(c) z, where c is the covariance of contrasts a and b under each row's
  // probabilities.
  Tensor hessian(const Tensor& w) const {
    const Tensor p = softmax(logits(w));
    const Index count = contrasts.shape(0);
    const auto deviations = [&](Index a) {
      const Tensor contrast = select(contrasts, 0, a);
      return contrast - unsqueeze(matmul(p, contrast), 1);
    };
    std::vector<Tensors> blocks(count, Tensors(count));
    Tensors lines;
    for (Index a = 0; a < count; ++a) {
      const Tensor weighted = p * deviations(a);
      for (Index b = a; b < count; ++b) {
        const Tensor c = sum(weighted * deviations(b), 1, Keep::axes);
        blocks[a][b] = blocks[b][a] = matmul(transpose(z), c * z);
      }
      lines.push_back(concat(blocks[a], 1));
    }
    return concat(lines);
  }
};

}  // namespace

LogisticModel fit(const Logistic& method, const Tensor& x, const Tensor& labels) {
  require_penalty(name, method.penalty);
  const Index rows = checked_inputs(name, x).shape(0);
  const Tensor targets = checked_targets(name, labels, rows);
  const Index classes = count_classes(targets);
  LogisticModel model{.features = fit(method.basis, x)};
  const Index width = model.features.count() + 1, size = width * (classes - 1);
  if (size > Logistic::most_weights) {
    fail(name, "takes at most {} weights, but {} features and {} classes make {}",
         Logistic::most_weights, width - 1, classes, size);
  }
  const Problem problem{model.features.with_ones(x), cast(targets, DType::int64),
                        contrasts_for(classes)};
  const Tensor penalised =
      flatten(broadcast_to(pad(ones({width - 1}), 0, 1, 0), {classes - 1, width}));
  // This trace of a penalty keeps the minimum finite and unique, whatever the data.
  const double least = 1e-11 * static_cast<double>(rows), most = 1e4 * static_cast<double>(rows);

  model.penalty = method.penalty.value_or(1);
  Tensor w = zeros({size}), root;
  for (int iteration = 0; iteration < 500 && !model.converged; ++iteration) {
    const Tensor precisions = model.penalty * penalised + least;
    const auto loss = [&](const Tensor& at) {
      return problem.misfit(at) + 0.5 * sum(precisions * square(at));
    };
    const auto [value, gradient] = value_and_grad(loss, w);
    const Tensor curvature = problem.hessian(w) + linalg::diagonal_matrix(precisions);
    const Tensor factor = linalg::cholesky_with_jitter(curvature).factor;
    Tensor step = linalg::cholesky_solve(factor, gradient);
    const double remaining = dot(step, gradient).item();  // the step in standard errors, squared
    const double ceiling = value.item() * (1 + 1e-13);
    for (int halving = 0; halving < 50 && !(loss(w - step).item() <= ceiling); ++halving) step /= 2;
    w -= step;
    root = transpose(linalg::solve_triangular(factor, eye(size)));
    model.converged = remaining < 1e-14;
    if (method.penalty || remaining > 1) continue;

    // MacKay's update: the number of weights that the data determines, over their squared length.
    const double determined = dot(penalised, 1 - precisions * sum(square(root), 1)).item();
    const double length = dot(penalised, square(w)).item();
    const double next = length > 0 ? std::clamp(determined / length, least, most) : model.penalty;
    if (std::abs(std::log(next / model.penalty)) * determined < 1e-3) continue;  // nothing to gain
    model.penalty = next;
    model.converged = false;
  }
  if (!method.basis.intercept) root *= unsqueeze(penalised, 1);  // it is exactly 0, not unknown
  model.log_likelihood = -problem.misfit(w).item() / static_cast<double>(rows);
  model.weights = matmul(transpose(reshape(w, {-1, width})), problem.contrasts);
  model.covariance_root =
      matmul(transpose(problem.contrasts), transpose(reshape(root, {-1, width, size}), 0, 1));
  return model;
}

Tensor LogisticModel::probabilities(const Tensor& x) const {
  return softmax(matmul(features.with_ones(x), weights));
}

Tensor LogisticModel::classify(const Tensor& x) const {
  return argmax(probabilities(checked_inputs("classify", x)));
}

// To first order, a change d in the logits changes p by p (d - sum p d).
Prediction LogisticModel::predict(const Tensor& x) const {
  const Tensor z = features.with_ones(x), p = softmax(matmul(z, weights));
  const Tensor directions = reshape(covariance_root, {z.shape(1), -1});
  const Index block = 1 + (Index{1} << 18) / directions.shape(1);
  Tensors variances{slice(p, 0, 0, 0)};
  for (Index row = 0; row < z.shape(0); row += block) {
    const Tensor part = unsqueeze(slice(p, 0, row, row + block), 2);
    const Tensor d =
        reshape(matmul(slice(z, 0, row, row + block), directions), part.shape().with(2, -1));
    variances.push_back(sum(square(part * (d - sum(part * d, 1, Keep::axes))), 2));
  }
  const Tensor total = p * (1 - p), own = minimum(concat(variances), total);
  return {p, own, total - own};
}

Tensor LogisticModel::coefficients() const {
  return features.to_coefficients(slice(weights, 1, 1, to_end) - slice(weights, 1, 0, 1));
}

Tensor LogisticModel::standard_errors() const {
  const Tensor root = slice(covariance_root, 1, 1, to_end) - slice(covariance_root, 1, 0, 1);
  const Tensor converted = features.to_coefficients(reshape(root, {root.shape(0), -1}));
  return norm(reshape(converted, root.shape()), 2);
}

}  // namespace reel::prob
