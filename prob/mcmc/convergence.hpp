// What a few chains of one number say, and how far to trust it. The methods are those of Vehtari,
// Gelman, Simpson, Carpenter and Bürkner (2021), as in Stan and ArviZ. Each chain is split in two,
// so that a drift within it shows, and ranks replace values, so that heavy tails do no harm.
#pragma once

#include <cmath>
#include <reel/engine/tensor.hpp>

namespace reel::prob {

struct Summary {
  std::string name;
  double mean = NAN, sd = NAN;
  double q05 = NAN, median = NAN, q95 = NAN;
  double mcse_mean = NAN, mcse_sd = NAN;  // the Monte Carlo errors of the mean and of the sd
  double ess_bulk = NAN, ess_tail = NAN;  // how many independent draws would tell as much
  double r_hat = NAN;                     // near 1 if the chains agree
  std::string undefined;                  // why the last five are NaN, if they are
};

Summary summarize(const Tensor& draws);  // of [chains, draws]

// One for each name, of [chains, draws, names].
std::vector<Summary> summarize(const Tensor& draws, const std::vector<std::string>& names);

// For each chain of [chains, draws]: how much of the energy's spread one new momentum covers.
// Below 0.3, the chain explores the tails slowly (Betancourt, 2016).
Tensor energy_fraction(const Tensor& energy);

}  // namespace reel::prob
