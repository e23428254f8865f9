// k-fold cross-validation: each row is predicted by a model that did not see it.
#pragma once

#include <reel/engine/ops/indexing.hpp>
#include <reel/engine/random/rng.hpp>
#include <reel/prob/regression/checks.hpp>
#include <reel/prob/regression/prediction.hpp>

namespace reel::prob {

struct Fold {
  Tensor train, test;  // row numbers, for `gather`
};
using Folds = std::vector<Fold>;

// Shuffles the rows and deals them into test sets whose sizes differ by one at most.
Folds k_fold(Index rows, Index folds, Rng& rng);

// One shuffled split, with at least one row on each side.
Fold hold_out(Index rows, double test_fraction, Rng& rng);

// Puts the predictions for each fold's test rows back in the order of the data.
Prediction in_row_order(const std::vector<Prediction>& parts, const Folds& folds);

// Held-out predictions of any method that has a `fit`. Pass them to `score`.
template <class Method>
Prediction cross_validate(const Method& method, const Tensor& x, const Tensor& y,
                          const Folds& folds) {
  const Tensor targets = checked_targets("cross_validate", y, x.shape(0));
  std::vector<Prediction> parts;
  for (const Fold& fold : folds) {
    const auto model = fit(method, gather(x, fold.train), gather(targets, fold.train));
    parts.push_back(model.predict(gather(x, fold.test)));
  }
  return in_row_order(parts, folds);
}

}  // namespace reel::prob
