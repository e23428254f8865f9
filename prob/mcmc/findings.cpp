#include <fmt/format.h>

#include <algorithm>
#include <reel/engine/error.hpp>
#include <reel/prob/mcmc/findings.hpp>

namespace reel::prob {
namespace {

std::string convergence_of(const Summary& s) {
  if (!s.undefined.empty()) return fmt::format("  ({})", s.undefined);
  return fmt::format("{:10.2g}{:10.0f}{:10.0f}{:7.3f}", s.mcse_mean, s.ess_bulk, s.ess_tail,
                     s.r_hat);
}

}  // namespace

const Summary& Findings::summary(std::string_view element) const {
  const auto found = std::ranges::find(summaries, element, &Summary::name);
  if (found == summaries.end()) {
    fail("summary", "there is no element '{}'. Those of a vector are named like z[1].", element);
  }
  return *found;
}

bool Findings::is_trustworthy() const { return std::ranges::none_of(advice, &Advice::is_serious); }

std::string to_string(const Findings& findings, SummaryColumns columns) {
  const bool is_wide = columns == SummaryColumns::with_convergence;
  std::size_t width = 0;
  for (const Summary& summary : findings.summaries) width = std::max(width, summary.name.size());
  std::string text = fmt::format("{:{}}{:>11}{:>11}{:>11}{:>11}{}\n", "", width, "mean", "sd", "5%",
                                 "95%", is_wide ? "      mcse  ess_bulk  ess_tail  r_hat" : "");
  for (const Summary& s : findings.summaries) {
    text += fmt::format("{:{}}{:11.4g}{:11.4g}{:11.4g}{:11.4g}{}\n", s.name, width, s.mean, s.sd,
                        s.q05, s.q95, is_wide ? convergence_of(s) : "");
  }
  for (const auto& [words, is_serious] : findings.advice) {
    text += (is_serious ? "Do not trust this: " : "Note: ") + words + "\n";
  }
  return text;
}

}  // namespace reel::prob
