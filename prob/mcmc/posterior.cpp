#include <fmt/format.h>

#include <algorithm>
#include <ostream>
#include <reel/engine/ops.hpp>
#include <reel/engine/tape.hpp>
#include <reel/prob/mcmc/posterior.hpp>

namespace reel::prob {
namespace {

// Past the first of each pair a result is worth a warning, and past the second it is not usable.
constexpr double doubtful_r_hat = 1.01, unusable_r_hat = 1.05;
constexpr double doubtful_ess = 400, unusable_ess = 50;
constexpr double unusable_divergent_share = 0.01;
constexpr double doubtful_energy_fraction = 0.3;

struct Worst {
  std::string names;  // empty if none is past the limit
  double badness = 0;
};

// The elements whose badness is above the limit, the worst first.
Worst worst_of(const Posterior& posterior, double limit, double (*badness)(const Summary&)) {
  std::vector<std::pair<double, std::string>> found;
  for (const Summary& summary : posterior.summaries) {
    if (badness(summary) > limit) found.emplace_back(badness(summary), summary.name);
  }
  if (found.empty()) return {};
  std::ranges::stable_sort(found, std::greater{}, [](const auto& entry) { return entry.first; });
  std::string names = found[0].second;
  for (std::size_t i = 1; i < std::min<std::size_t>(found.size(), 3); ++i) {
    names += ", " + found[i].second;
  }
  if (found.size() > 3) names += fmt::format(" and {} more", found.size() - 3);
  return {names, found[0].first};
}

template <class... Values>
void advise(Posterior& posterior, bool is_serious, std::string_view text, const Values&... values) {
  posterior.advice.push_back({fmt::format(fmt::runtime(text), values...), is_serious});
}

void advise_on_mixing(Posterior& posterior) {
  if (posterior.length() < 4) {
    return advise(posterior, true, "There are too few draws to tell whether the chains agree.");
  }
  if (any(all(posterior.free == slice(posterior.free, 1, 0, 1), {1, 2})).item() != 0) {
    advise(posterior, true,
           "A chain never moved. Check that the density is finite and smooth around the start.");
  }
  const Worst broken =
      worst_of(posterior, 0, [](const Summary& s) { return std::isnan(s.mean) ? 1.0 : 0.0; });
  if (!broken.names.empty()) {
    advise(posterior, true, "Some draws of {} are not finite.", broken.names);
  }
  const Worst unmixed =
      worst_of(posterior, doubtful_r_hat, [](const Summary& s) { return s.r_hat; });
  if (unmixed.badness > unusable_r_hat) {
    advise(posterior, true,
           "The chains have not mixed: they disagree about {} (R-hat up to {:.3f}). If a longer "
           "run does not help, the posterior has several modes or the data and priors do not "
           "determine these.",
           unmixed.names, unmixed.badness);
  } else if (!unmixed.names.empty()) {
    advise(posterior, false,
           "The chains differ a little about {} (R-hat up to {:.3f}; below 1.01 is good). Run them "
           "longer.",
           unmixed.names, unmixed.badness);
  }
  const Worst scarce = worst_of(posterior, -doubtful_ess,
                                [](const Summary& s) { return -std::min(s.ess_bulk, s.ess_tail); });
  if (!scarce.names.empty()) {
    advise(posterior, -scarce.badness < unusable_ess,
           "The draws of {} are worth as few as {:.0f} independent ones, and intervals need about "
           "400. Take more draws.",
           scarce.names, -scarce.badness);
  }
}

void advise_on_trajectories(Posterior& posterior) {
  const Index total = posterior.chains() * posterior.length();
  if (posterior.divergences > 0) {
    const double share = static_cast<double>(posterior.divergences) / static_cast<double>(total);
    advise(posterior, share > unusable_divergent_share,
           "{} of {} trajectories diverged, so the draws may miss a narrow part of the posterior. "
           "Raise the target acceptance to {:.3g}. If they persist, write group effects as mean + "
           "scale * z, and give each bounded parameter its constraint.",
           posterior.divergences, total, 1 - (1 - posterior.target_acceptance) / 4);
  }
  if (posterior.depth_limit_hits > 0) {
    advise(posterior, false,
           "{} of {} trajectories were cut off at the depth limit of {}. That is slow, not wrong. "
           "Centre the predictors, use a dense metric, or raise the limit.",
           posterior.depth_limit_hits, total, posterior.max_depth);
  }
  if (const double lowest = min(posterior.energy_fractions).item();
      lowest < doubtful_energy_fraction) {
    advise(posterior, false,
           "A chain moves slowly between energy levels (E-BFMI {:.2f}; above 0.3 is good). Heavy "
           "tails or a funnel do this; try tighter priors or another parameterisation.",
           lowest);
  }
}

}  // namespace

Posterior diagnose(Draws draws) {
  const Untaped untaped;
  Posterior posterior{std::move(draws)};
  posterior.summaries = summarize(posterior.table(), posterior.names());
  posterior.divergences = static_cast<Index>(sum(posterior.divergent).item());
  posterior.depth_limit_hits =
      static_cast<Index>(sum(posterior.depth >= posterior.max_depth).item());
  posterior.energy_fractions = energy_fraction(posterior.energy);
  if (posterior.interrupted) {
    advise(posterior, false, "The run was stopped at {} draws a chain.", posterior.length());
  }
  advise_on_mixing(posterior);
  if (posterior.algorithm == Algorithm::metropolis) return posterior;
  advise_on_trajectories(posterior);
  if (!posterior.eager_reason.empty()) {
    advise(posterior, false, "The density ran op by op, which is slow ({}).",
           posterior.eager_reason);
  }
  return posterior;
}

std::string to_string(const Posterior& posterior) {
  return fmt::format("{}: {} chains of {} draws, {} divergent\n{}", to_string(posterior.algorithm),
                     posterior.chains(), posterior.length(), posterior.divergences,
                     to_string(posterior, SummaryColumns::with_convergence));
}

std::ostream& operator<<(std::ostream& stream, const Posterior& posterior) {
  return stream << to_string(posterior);
}

}  // namespace reel::prob
