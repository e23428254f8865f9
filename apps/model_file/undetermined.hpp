// Finds parameters that the data cannot determine: those along which, alone or together, the
// likelihood does not change. Chains may mix well all the same, since a prior holds them.
#pragma once

#include <reel/apps/model_file/model.hpp>
#include <reel/prob/mcmc/posterior.hpp>

namespace reel::app {

// `points` is [count, size]: free vectors, best from the posterior. The advice is serious where
// the priors are flat too, since there is then no posterior at all.
std::vector<prob::Advice> find_undetermined(const Model& model, const Tensor& points);

}  // namespace reel::app
