// Draws with their diagnostics, and what those mean in plain words.
#pragma once

#include <reel/prob/mcmc/convergence.hpp>
#include <reel/prob/mcmc/draws.hpp>

namespace reel::prob {

struct Advice {
  std::string text;
  bool is_serious = false;  // the numbers cannot be trusted
};

struct Posterior : Draws {
  std::vector<Summary> summaries;  // in the order of names()
  Index divergences = 0;
  Index depth_limit_hits = 0;
  Tensor energy_fractions;  // E-BFMI, for each chain
  std::vector<Advice> advice;

  const Summary& summary(std::string_view name) const;  // of an element, such as "z[1]"
  bool is_trustworthy() const;
};

Posterior diagnose(Draws draws);

std::string to_string(const Posterior& posterior);
std::ostream& operator<<(std::ostream& stream, const Posterior& posterior);

}  // namespace reel::prob
