// What a comparison works with. It checks each variant with `agree`, then times it, collects the
// figures in Results, and shows them: on the terminal, in the JSON and in the report at once.
#pragma once

#include <map>
#include <reel/apps/report/report.hpp>
#include <reel/benchmarks/kernels/stopwatch.hpp>
#include <reel/benchmarks/quick.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/kernels/threads.hpp>

namespace reel::bench {

// One figure for each case (a row) and each variant (a column), in the order they were first set.
struct Results {
  void set(const std::string& row, const std::string& column, double figure);
  void set(Index size, const std::string& column, double figure);
  std::vector<double> column(const std::string& name) const;

  std::string key;  // in the JSON
  std::string title;
  std::string unit;
  std::string row_heading;
  app::Strings rows, columns;
  std::map<std::pair<std::string, std::string>, double> figures;
};

// As measured, with the best SIMD target.
struct Machine {
  double core_gflops = 0;           // in float32
  double all_gflops = 0;            // on all the threads
  double cache_gb_per_second = 0;   // read by one core, from the fastest cache
  double memory_gb_per_second = 0;  // and from the largest array
};

class Bench {
 public:
  explicit Bench(bool silent) : silent_(silent) {}

  // Runs one comparison. Returns why it cannot be trusted, if some variant disagreed.
  std::optional<std::string> compare(const std::string& name, const std::string& title,
                                     void (*run)(Bench&));

  // Ends the comparison unless the error is within the tolerance. A NaN is not.
  void agree(const std::string& variant, double error, double tolerance);

  void print(const std::string& text) const;
  void explain(const std::string& paragraph);
  void table(const Results& results);
  app::Plot& bars(const Results& results);
  app::Plot& lines(const Results& results);  // against the rows' sizes, on logarithmic axes

  Machine machine;
  app::Strings targets;  // the SIMD targets to compare; the first is in use
  app::Report report;
  app::Json json;

 private:
  bool silent_;
  std::string name_;  // of the comparison under way
  Index checks_ = 0;
  app::Strings paragraphs_;
};

// The largest difference, relative to the largest element of `reference`.
double relative_error(const Tensor& result, const Tensor& reference);

std::string threads_label(int count);

// While this lives, Reel's ops stay on the calling thread, as the loops they are compared with do.
class OneThread {
 public:
  OneThread() { set_thread_count(1); }
  OneThread(const OneThread&) = delete;
  OneThread& operator=(const OneThread&) = delete;
  ~OneThread() { set_thread_count(before_); }

 private:
  int before_ = thread_count();
};

// One in each file of this folder.
void measure_machine(Bench& bench);
void compare_matmul(Bench& bench);
void compare_functions(Bench& bench);
void compare_sums(Bench& bench);
void compare_derivatives(Bench& bench);
void compare_passes(Bench& bench);
void compare_planning(Bench& bench);

}  // namespace reel::bench
