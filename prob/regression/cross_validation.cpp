#include <algorithm>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/nn/train/data.hpp>
#include <reel/prob/regression/cross_validation.hpp>

namespace reel::prob {
namespace {

Fold cut_out(const Tensor& order, Index start, Index stop) {
  return {concat({slice(order, 0, 0, start), slice(order, 0, stop, to_end)}),
          slice(order, 0, start, stop)};
}

}  // namespace

Folds k_fold(Index rows, Index folds, Rng& rng) {
  if (folds < 2 || folds > rows) {
    fail("k_fold", "needs from 2 folds to one for each row, got {} for {} rows", folds, rows);
  }
  const Tensor order = rng.permutation(rows);
  Folds all;
  for (Index fold = 0; fold < folds; ++fold) {
    all.push_back(cut_out(order, fold * rows / folds, (fold + 1) * rows / folds));
  }
  return all;
}

Fold hold_out(Index rows, double test_fraction, Rng& rng) {
  const auto [train, test] = nn::hold_out_rows(rows, test_fraction, rng);
  return {train, test};
}

Prediction in_row_order(const std::vector<Prediction>& parts, const Folds& folds) {
  Tensors rows;
  for (const Fold& fold : folds) rows.push_back(fold.test);
  const Tensor order = argsort(concat(rows));
  const auto joined = [&](Tensor Prediction::* member) {
    Tensors pieces;
    for (const Prediction& part : parts) pieces.push_back(part.*member);
    return gather(concat(pieces), order);
  };
  return {joined(&Prediction::mean), joined(&Prediction::model_variance),
          joined(&Prediction::noise_variance),
          std::ranges::min(parts, {}, &Prediction::degrees_of_freedom).degrees_of_freedom};
}

}  // namespace reel::prob
