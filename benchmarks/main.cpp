// reel-bench WORKLOAD [key=value ...] [--threads N] [--json] [--quick]
// reel-bench kernels [COMPARISON ...] [--simd TARGET] [--out DIR] [--no-report] [the same three]
// reel-bench ops [OP ...] [--simd TARGET] [the same three]
// reel-bench threads [WORKLOAD ...] [--seconds S] [--json] [--quick]
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <fstream>
#include <nlohmann/json.hpp>
#include <reel/benchmarks/kernels/kernels.hpp>
#include <reel/benchmarks/ops/sweep.hpp>
#include <reel/benchmarks/quick.hpp>
#include <reel/benchmarks/threads/threads.hpp>
#include <reel/benchmarks/workload.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/kernels/machine.hpp>
#include <reel/engine/kernels/threads.hpp>

namespace reel::bench {
namespace {

bool is_count(const std::string& text) {
  return !text.empty() && text.size() < 10 &&
         text.find_first_not_of("0123456789") == std::string::npos && std::stoll(text) > 0;
}

std::string describe(const Settings& settings) {
  std::string text;
  for (const auto& [key, value] : settings.values) text += fmt::format(" {}={}", key, value);
  return text;
}

Settings parse_settings(const Workload& workload, const std::vector<std::string>& words) {
  Settings settings = workload.defaults;
  if (std::ranges::count(words, "variant=large") > 0) {
    for (const auto& [key, value] : workload.large.values) settings.values[key] = value;
  }
  for (const std::string& word : words) {
    if (word == "variant=large" || word == "variant=default") continue;
    const std::size_t equals = word.find('=');
    const auto entry = settings.values.find(word.substr(0, equals));
    if (equals == std::string::npos || entry == settings.values.end()) {
      fail(workload.name, "takes variant=large and{}, not \"{}\".", describe(workload.defaults),
           word);
    }
    const std::string value = word.substr(equals + 1);
    if (is_count(entry->second) && !is_count(value)) {
      fail(workload.name, "{} must be a positive integer, not \"{}\".", entry->first, value);
    }
    entry->second = value;
  }
  return settings;
}

// getrusage would report the memory of the program that started this one, if that had more.
double peak_megabytes() {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("VmHWM:")) return std::stod(line.substr(6)) / 1024;
  }
  return 0;
}

struct Outcome {
  Measurement measurement;
  double megabytes = 0;
  Share share;  // if the measurement has its work
};

void print_text(const Workload& workload, const Settings& settings, const Outcome& outcome) {
  const auto& [measurement, megabytes, share] = outcome;
  fmt::print(
      "{}{}, {} threads\n  {:.4g} ms a unit; the first {:.4g} ms; peak {:.0f} MB; check {:.8g}\n",
      workload.name, describe(settings), thread_count(), 1e3 * measurement.seconds,
      1e3 * measurement.first_seconds, megabytes, measurement.check);
  if (const auto seconds = measurement.planning_seconds)
    fmt::print("  recording and planning {:.3g} ms\n", 1e3 * *seconds);
  if (const auto& work = measurement.work) {
    const double scale = work->repeats / measurement.seconds / 1e9;
    fmt::print("  {:.1f}% of peak {}: {:.3g} of {:.0f} GFLOP/s, {:.3g} of {:.0f} GB/s\n",
               100 * share.fraction, share.bound, scale * work->operations, share.peak_gflops,
               scale * work->bytes, share.peak_gb_per_second);
  }
  for (const auto& [key, value] : measurement.extras) fmt::print("  {} {:.4g}\n", key, value);
}

void print_json(const Workload& workload, const Settings& settings, const Outcome& outcome) {
  const auto& [measurement, megabytes, share] = outcome;
  nlohmann::ordered_json result{{"workload", workload.name},
                                {"peer", "reel"},
                                {"params", nlohmann::ordered_json::object()},
                                {"threads", thread_count()},
                                {"seconds", measurement.seconds},
                                {"first_seconds", measurement.first_seconds},
                                {"peak_rss_mb", megabytes},
                                {"check", measurement.check}};
  for (const auto& [key, value] : settings.values) {
    result["params"][key] =
        is_count(value) ? nlohmann::ordered_json(settings[key]) : nlohmann::ordered_json(value);
  }
  if (const auto seconds = measurement.planning_seconds) result["planning_seconds"] = *seconds;
  if (const auto& work = measurement.work) {
    result["operations"] = work->repeats * work->operations;
    result["bytes"] = work->repeats * work->bytes;
    result["peak_gflops"] = share.peak_gflops;
    result["peak_gb_per_second"] = share.peak_gb_per_second;
    result["bound"] = share.bound;
    result["share_of_peak"] = share.fraction;
  }
  for (const auto& [key, value] : measurement.extras) result[key] = value;
  fmt::print("{}\n", result.dump());
}

void run(const Workload& workload, const std::vector<std::string>& words, bool as_json) {
  const Settings settings = parse_settings(workload, words);
  // The memory is read first, since measuring the bandwidth takes some.
  Outcome outcome{workload.measure(settings), peak_megabytes()};
  if (const auto& work = outcome.measurement.work)
    outcome.share = share_of_peak(*work, outcome.measurement.seconds);
  (as_json ? print_json : print_text)(workload, settings, outcome);
}

CLI::App* add_kernels_command(CLI::App& app, KernelOptions& options) {
  CLI::App* command = app.add_subcommand("kernels", "Compare kernels, and say why they differ");
  command->footer(
      "It also takes --threads, --json and --quick.\n"
      "Example: reel-bench kernels matmul sums --threads 1");
  command->add_option("comparisons", options.comparisons, "Default: all")
      ->check(CLI::IsMember(comparison_names()));
  command->add_option("--simd", options.simd, "The instruction set. Default: the best")
      ->transform(CLI::IsMember(simd_targets(), CLI::ignore_case));
  command->add_option("--out", options.out, "Where the files go. Default: " + options.out)
      ->type_name("DIR");
  command->add_flag("--no-report", options.no_report, "Write no report and no plots");
  return command;
}

CLI::App* add_threads_command(CLI::App& app, ThreadOptions& options) {
  CLI::App* command =
      app.add_subcommand("threads", "Compare two threads with one, also while a core is busy");
  command->add_option("workloads", options.workloads, "Default: all")
      ->check(CLI::IsMember(workloads()));
  command->add_option("--seconds", options.seconds, "For each time. Default: 0.5")
      ->check(CLI::Range(0.0, 60.0));
  return command;
}

int run_program(int argc, char** argv) {
  CLI::App app{"Times Reel on whole workloads, and compares kernels.", "reel-bench"};
  app.footer("Example: reel-bench pinn width=33 points=5000 --threads 1");
  app.require_subcommand(1)->fallthrough();
  int threads = 0;
  bool as_json = false;
  std::vector<std::string> words;
  app.add_option("--threads", threads, "Threads to use (default: all the usable cores)")
      ->check(CLI::Range(1, 256));
  app.add_flag("--json", as_json, "Print one JSON object");
  app.add_flag("--quick", quick, "Time one call only: to see that it runs, not how fast");
  app.parse_complete_callback([&] { set_thread_count(threads); });
  for (const auto& entry : workloads()) {
    const Workload& workload = entry.second;
    CLI::App* command = app.add_subcommand(workload.name, workload.summary);
    command->add_option("settings", words,
                        "variant=large, or any of" + describe(workload.defaults));
    command->callback([&] { run(workload, words, as_json); });
  }
  app.add_subcommand("list", "Print the names of the workloads")->callback([] {
    for (const auto& entry : workloads()) fmt::print("{}\n", entry.first);
  });
  CLI::App* ops = app.add_subcommand("ops", "Time every op, eager and compiled, in microseconds");
  ops->add_option("ops", words, "Ops, or families of them. Default: all")
      ->check(CLI::IsMember(op_names()));
  ops->add_option_function<std::string>("--simd", set_simd_target,
                                        "The instruction set. Default: the best")
      ->transform(CLI::IsMember(simd_targets(), CLI::ignore_case));
  ops->callback([&] { sweep_ops(words, as_json); });
  ThreadOptions thread_options;
  add_threads_command(app, thread_options)->callback([&] {
    compare_threads(thread_options, as_json);
  });
  KernelOptions kernel_options;
  const CLI::App* kernels_command = add_kernels_command(app, kernel_options);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  if (!kernels_command->parsed()) return 0;
  kernel_options.json = as_json;
  kernel_options.command_line = fmt::format("reel-bench {}", fmt::join(argv + 1, argv + argc, " "));
  return compare_kernels(kernel_options);
}

}  // namespace
}  // namespace reel::bench

int main(int argc, char** argv) {
  try {
    return reel::bench::run_program(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
