// Deep ensembles (Lakshminarayanan and others, 2017): the same model trained from several starts.
// Where the data do not settle a prediction, the members disagree.
#pragma once

#include <reel/engine/ops/assemble.hpp>
#include <reel/engine/ranks/jobs.hpp>
#include <reel/nn/train/train.hpp>

namespace reel::nn {

template <class Model>
struct Ensemble {
  // Every member's output in evaluation mode, along a new first axis.
  Tensor operator()(const Tensor& x) const {
    Tensors outputs;
    for (const Model& member : members) outputs.push_back(evaluate(member, x));
    return stack(outputs, 0);
  }

  std::vector<Model> members;
};

// Of an equal mixture of normal distributions, given along the first axis: the members' own
// variance plus that between their means.
struct Moments {
  Tensor mean, variance;
};
Moments mixture_moments(const Tensor& means, const Tensor& variances);

// The log of the members' mean probabilities, from logits [members, ..., classes].
Tensor mixture_logits(const Tensor& logits);

// Calls job(member, options) for each member, side by side on the ranks and threads. Each gets a
// seed of its own, and the monitor hears of one member at a time, with this rank's steps added up.
void for_each_member(Index count, const TrainOptions& options,
                     const std::function<void(Index, const TrainOptions&)>& job,
                     const JobResults& results);

// `make(rng)` builds a member. `validation` may be empty: Data{}.
template <class Make, class Loss, class Data>
auto train_ensemble(Index count, const Make& make, const Loss& loss, const Data& data,
                    const Data& validation, const TrainOptions& options) {
  Rng rng(options.seed);
  struct {
    Ensemble<decltype(make(rng))> ensemble;
    std::vector<History> histories;
  } result;
  for (Index i = 0; i < count; ++i) result.ensemble.members.push_back(make(rng));
  result.histories.resize(result.ensemble.members.size());
  require_same_on_ranks("train_ensemble", tensors_of(std::tie(result.ensemble, data, validation)));
  const auto train_member = [&](Index i, const TrainOptions& own) {
    result.histories[i] = train(result.ensemble.members[i], loss, data, validation, own);
  };
  for_each_member(count, options, train_member,
                  results_in(result.ensemble.members, result.histories));
  return result;
}

}  // namespace reel::nn
