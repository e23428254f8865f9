// What any method of inference reports: a summary of each unknown, and advice in plain words.
#pragma once

#include <reel/prob/mcmc/convergence.hpp>

namespace reel::prob {

struct Advice {
  std::string text;
  bool is_serious = false;  // the numbers cannot be trusted
};

struct Findings {
  std::vector<Summary> summaries;  // of "mu", "z[1]", ...
  std::vector<Advice> advice;

  const Summary& summary(std::string_view element) const;
  bool is_trustworthy() const;
};

enum class SummaryColumns : std::uint8_t { estimates, with_convergence };

// A table of the summaries, and then the advice.
std::string to_string(const Findings& findings, SummaryColumns columns);

}  // namespace reel::prob
