// A target whose likelihood is a sum over rows of data, so that a step can use a few of them.
#pragma once

#include <reel/nn/train/data.hpp>
#include <reel/prob/distributions/target.hpp>

namespace reel::prob {

struct BatchedTarget {
  BatchedTarget(Target target) : whole(std::move(target)) {}  // with no rows to choose from

  Target whole;
  Index rows = 0;
  // The log prior and Jacobians, plus `weight` times the log likelihood of the chosen rows.
  std::function<Tensor(const Tensor& free, const Tensor& chosen, double weight)> on_rows;
};

// log_prior(tree) and log_likelihood(tree, batch) each return one number, a sum. `data` is a tree
// whose tensors have one row for each observation, and a batch is such a tree too.
template <class LogPrior, class LogLikelihood, class Data, class Tree>
BatchedTarget make_batched_target(LogPrior log_prior, LogLikelihood log_likelihood,
                                  const Data& data, const Tree& start) {
  const auto log_joint = [prior = std::move(log_prior), likelihood = std::move(log_likelihood)](
                             const Tree& tree, const Data& batch, double weight) {
    return as_log_density(prior(tree)) + weight * as_log_density(likelihood(tree, batch));
  };
  BatchedTarget target =
      make_target([=](const Tree& tree) { return log_joint(tree, data, 1); }, start);
  target.rows = nn::row_count(data);
  target.on_rows = [=](const Tensor& free, const Tensor& chosen, double weight) {
    const Tree tree = unflatten_parameters(free, start);
    return with_jacobians(log_joint(tree, nn::take_rows(data, chosen), weight), tree);
  };
  return target;
}

}  // namespace reel::prob
