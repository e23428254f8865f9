// A sampler's results, as every demo and command shows them.
#pragma once

#include <reel/apps/frame/session.hpp>
#include <reel/prob/mcmc/posterior.hpp>

namespace reel::app {

// A table with a row for each element of each quantity.
void show_summary(Session& session, const prob::Posterior& posterior, const std::string& title);

// Warns, or for serious advice marks the run as not to be trusted.
void heed_advice(Session& session, const prob::Posterior& posterior);

// Writes PREFIX_1.csv, PREFIX_2.csv, ..., one for each chain.
void write_stan_csv(Session& session, const prob::Posterior& posterior, const std::string& prefix);

// Renames the files of further chains, left by an earlier run, which PREFIX_*.csv would mix in.
void set_aside_earlier_chains(Session& session, const std::string& prefix, Index chains);

// The first few elements, such as "z[1]", and before them any whose chains disagree.
Strings worth_plotting(const prob::Posterior& posterior, std::size_t most);

void plot_histograms(Report& report, const prob::Posterior& posterior, const Strings& names);

// For each element, its chains over time, beside a histogram.
void plot_traces(Report& report, const prob::Posterior& posterior, const Strings& names);

// Draws of two numbers, each [chains, draws], with those that diverged marked.
Plot& plot_pair(Plot& plot, const prob::Posterior& posterior, const Tensor& x, const Tensor& y);

// That for each two of the elements.
void plot_pairs(Report& report, const prob::Posterior& posterior, const Strings& names);

}  // namespace reel::app
