// `reel-bench kernels`: runs the comparisons in this folder, and writes their report.
#pragma once

#include <string>
#include <vector>

namespace reel::bench {

struct KernelOptions {
  std::vector<std::string> comparisons;  // empty for all
  std::string simd;                      // empty for the best
  std::string out = "reel-out/kernels";
  bool no_report = false;
  bool json = false;
  std::string command_line;
};

std::vector<std::string> comparison_names();

// Returns the exit status: 1 if some variants disagree.
int compare_kernels(const KernelOptions& options);

}  // namespace reel::bench
