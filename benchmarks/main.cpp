// reel-bench WORKLOAD [key=value ...] [--threads N] [--json]
#include <fmt/format.h>
#include <sys/resource.h>

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>
#include <reel/benchmarks/workload.hpp>
#include <reel/engine/error.hpp>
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

void run(const Workload& workload, const std::vector<std::string>& words, bool as_json) {
  const Settings settings = parse_settings(workload, words);
  const Measurement measurement = workload.measure(settings);
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const double peak_megabytes = static_cast<double>(usage.ru_maxrss) / 1024;
  if (!as_json) {
    fmt::print(
        "{}{}, {} threads\n  {:.4g} ms a unit; the first {:.4g} ms; peak {:.0f} MB; check {:.8g}\n",
        workload.name, describe(settings), thread_count(), 1e3 * measurement.seconds,
        1e3 * measurement.first_seconds, peak_megabytes, measurement.check);
    for (const auto& [key, value] : measurement.extras) fmt::print("  {} {:.4g}\n", key, value);
    return;
  }
  nlohmann::ordered_json result{{"workload", workload.name},
                                {"peer", "reel"},
                                {"params", nlohmann::ordered_json::object()},
                                {"threads", thread_count()},
                                {"seconds", measurement.seconds},
                                {"first_seconds", measurement.first_seconds},
                                {"peak_rss_mb", peak_megabytes},
                                {"check", measurement.check}};
  for (const auto& [key, value] : settings.values) {
    result["params"][key] =
        is_count(value) ? nlohmann::ordered_json(settings[key]) : nlohmann::ordered_json(value);
  }
  for (const auto& [key, value] : measurement.extras) result[key] = value;
  fmt::print("{}\n", result.dump());
}

int run_program(int argc, char** argv) {
  CLI::App app{"Times Reel on whole workloads.", "reel-bench"};
  app.footer("Example: reel-bench pinn width=33 points=5000 --threads 1");
  app.require_subcommand(1)->fallthrough();
  int threads = 0;
  bool as_json = false;
  std::vector<std::string> words;
  app.add_option("--threads", threads, "Threads to use (default: all the usable cores)")
      ->check(CLI::Range(1, 256));
  app.add_flag("--json", as_json, "Print one JSON object");
  app.parse_complete_callback([&] { set_thread_count(threads); });
  for (const auto& entry : workloads()) {
    const Workload& workload = entry.second;
    CLI::App* command = app.add_subcommand(workload.name, workload.summary);
    command->add_option("settings", words,
                        "variant=large, or any of" + describe(workload.defaults));
    command->callback([&] { run(workload, words, as_json); });
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return 0;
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
