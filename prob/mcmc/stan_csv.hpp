// CmdStan's CSV format for draws that come from no sampler. draws.hpp has that of a chain.
#pragma once

#include <reel/prob/mcmc/draws.hpp>

namespace reel::prob {

// Independent draws from an approximation g to p, as one chain, with each one's two log densities.
// Every row is a draw: the first is not the mean, as it is from CmdStan's own variational method.
std::string stan_csv(const Draws& draws, std::string_view method, const Tensor& log_p,
                     const Tensor& log_g);

}  // namespace reel::prob
