#include <algorithm>
#include <fstream>
#include <reel/apps/report/page.hpp>
#include <reel/benchmarks/kernels/bench.hpp>
#include <reel/benchmarks/kernels/kernels.hpp>
#include <reel/engine/kernels/machine.hpp>

namespace reel::bench {
namespace {

struct Comparison {
  std::string name;
  std::string title;
  void (*run)(Bench&);
};

const std::vector<Comparison> comparisons{
    {"machine", "This machine's limits", measure_machine},  // always runs: the others refer to it
    {"matmul", "Matrix products", compare_matmul},
    {"functions", "Scalar and SIMD exp and tanh", compare_functions},
    {"sums", "Sums", compare_sums},
    {"derivatives", "Reverse mode, forward mode and finite differences", compare_derivatives},
    {"passes", "A training step, pass by pass", compare_passes},
    {"planning", "Recording and planning, as the tape grows", compare_planning},
};

std::string processor_name() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("model name")) return line.substr(line.find(": ") + 2);
  }
  return "An unnamed processor";
}

app::Cover describe_run(const KernelOptions& options, Bench& bench) {
  app::Cover cover{.title = "Kernels compared", .command_line = options.command_line};
  cover.details = fmt::format("{}, {}, {}; {}", processor_name(), simd_target(),
                              threads_label(thread_count()), blas_description());
  bench.print(cover.details);
  if (quick) {
    bench.print(
        cover.warnings.emplace_back("With --quick each time is of one call, so it is rough."));
  }
  bench.json.set("processor", processor_name());
  bench.json.set("simd", simd_target());
  bench.json.set("threads", thread_count());
  bench.json.set("blas", blas_description());
  bench.json.set("quick", quick);
  return cover;
}

}  // namespace

std::vector<std::string> comparison_names() {
  std::vector<std::string> names;
  for (const Comparison& comparison : comparisons) names.push_back(comparison.name);
  return names;
}

int compare_kernels(const KernelOptions& options) {
  app::OutputFolder folder;
  folder.open(options.out);
  Bench bench(options.json);
  bench.targets = options.simd.empty() ? simd_targets() : app::Strings{options.simd};
  set_simd_target(bench.targets.front());
  app::Cover cover = describe_run(options, bench);

  for (const auto& [name, title, run] : comparisons) {
    const bool is_wanted = name == "machine" || options.comparisons.empty() ||
                           std::ranges::count(options.comparisons, name) > 0;
    if (!is_wanted) continue;
    if (const auto doubt = bench.compare(name, title, run)) cover.doubts.push_back(*doubt);
  }

  if (options.no_report) {
    write_tables(cover, bench.report, folder);
    bench.print("\nFiles: " + folder.folder());
  } else {
    const app::WrittenPage page = write_page(cover, bench.report, folder);
    for (const std::string& fault : page.faults)
      fmt::print(stderr, "Warning: a figure is not drawn, because {}\n", fault);
    bench.json.set("report", page.path);
    bench.print("\nReport: " + page.path);
  }
  if (!cover.doubts.empty()) bench.json.set("untrusted", cover.doubts);
  if (options.json) fmt::print("{}\n", bench.json.text());
  for (const std::string& doubt : cover.doubts)
    fmt::print(stderr, "Not to be trusted: {}\n", doubt);
  return cover.doubts.empty() ? 0 : 1;
}

}  // namespace reel::bench
