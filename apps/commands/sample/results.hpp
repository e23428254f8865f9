// What `reel sample` prints, writes and draws, for every method.
#pragma once

#include <reel/apps/frame/session.hpp>
#include <reel/apps/model_file/model.hpp>
#include <reel/prob/variational/approximation.hpp>

namespace reel::app {

void describe_model(Session& session, const Model& model);

// Independent draws as one chain, which has no sampler's statistics.
prob::Posterior as_one_chain(const prob::Approximation& fit);

void show_results(Session& session, const prob::Posterior& posterior);
void draw_results(Session& session, const Model& model, const prob::Posterior& posterior,
                  bool has_chains);

}  // namespace reel::app
