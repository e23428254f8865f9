// The work that a workload cannot avoid, and how near it comes to this machine's limits.
#pragma once

#include <reel/engine/compile/options.hpp>
#include <reel/engine/tensor.hpp>

namespace reel::bench {

struct Work {
  double operations = 0;  // of matrix products, convolutions and factorisations, and nothing else
  double bytes = 0;       // of the arrays that must be read or written, each counted once
  double repeats = 1;     // of all that, in one unit
  DType dtype = DType::float64;
};

// Of a graph whose regions are not yet tiled. Its bytes are those of its inputs and outputs.
Work work_of(const compiler::Graph& graph);

// The least time that the work could take, over the time it took.
struct Share {
  double fraction = 0;
  std::string_view bound;  // "arithmetic" or "bandwidth", whichever takes longer
  double peak_gflops = 0;
  double peak_gb_per_second = 0;
};

// Measures the limits now, on all the threads: in the work's dtype, and for an array of its size.
Share share_of_peak(const Work& work, double seconds);

}  // namespace reel::bench
