// Draws with their diagnostics, and what those mean in plain words.
#pragma once

#include <reel/prob/mcmc/draws.hpp>
#include <reel/prob/mcmc/findings.hpp>

namespace reel::prob {

// The summaries are in the order of names().
struct Posterior : Draws, Findings {
  Index divergences = 0;
  Index depth_limit_hits = 0;
  Tensor energy_fractions;  // E-BFMI, for each chain
};

Posterior diagnose(Draws draws);

std::string to_string(const Posterior& posterior);
std::ostream& operator<<(std::ostream& stream, const Posterior& posterior);

}  // namespace reel::prob
