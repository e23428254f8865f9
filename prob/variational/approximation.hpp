// Independent draws from an approximation q to a posterior p, and how far to trust them. The check
// is that of Yao, Vehtari, Simpson and Gelman (2018): if q is close to p, the ratios p / q at its
// draws have a light tail.
#pragma once

#include <reel/prob/mcmc/posterior.hpp>
#include <reel/prob/variational/pareto.hpp>

namespace reel::prob {

// `weights` would correct averages over the draws towards p. The summaries do not use them.
struct Approximation : ImportanceWeights, Findings {
  Quantities quantities;  // each is [draws, its own shape...]
  Tensor free;            // [draws, the target's size]
  Tensor table;           // [draws, summaries]: every element of every quantity
  Tensor log_p, log_q;    // [draws]

  double elbo = 0;          // mean log(p / q), which is log evidence - KL(q, p)
  double elbo_error = 0;    // its Monte Carlo error
  double log_evidence = 0;  // log mean(p / q); too low if pareto_k is high

  Tensor operator[](std::string_view quantity) const;
};

// For `points` [draws, size] from any q, whose normalised log density there is `log_q`.
Approximation assess(const Target& target, const Tensor& points, const Tensor& log_q);

// Throws unless the target has parameters and `assess` can use that many draws.
void check_approximation(std::string_view method, const Target& target, Index draws);

[[noreturn]] void fail_to_start(std::string_view method, const Target& target);

std::string to_string(const Approximation& fit);
std::ostream& operator<<(std::ostream& stream, const Approximation& approximation);

}  // namespace reel::prob
