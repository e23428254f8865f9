#include <algorithm>
#include <chrono>
#include <reel/apps/frame/execute.hpp>
#include <reel/apps/frame/terminal.hpp>
#include <reel/apps/report/text.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/kernels/threads.hpp>
#include <reel/engine/ranks/ranks.hpp>
#include <reel/nn/train/progress.hpp>

namespace reel::app {
namespace {

// As it could be typed again.
std::string command_line(const Strings& words) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-+=.,/:").find(c) != std::string_view::npos;
  };
  std::string line = "reel";
  for (const std::string& word : words) {
    const bool plain = !word.empty() && std::ranges::all_of(word, is_plain);
    line += plain ? ' ' + word : " '" + replace_all(word, "'", "'\\''") + '\'';
  }
  return line;
}

// Returns a line that says where they are.
std::string write_files(Session& session, Session::State& state) {
  if (state.invocation.no_report) {
    write_tables(state.cover, state.report, state.folder);
    return state.folder.files().empty() ? "" : " Files: " + state.folder.folder();
  }
  const WrittenPage page = write_page(state.cover, state.report, state.folder);
  for (const std::string& fault : page.faults)
    session.warn("A figure is not drawn, because " + fault);
  session.set("report", page.path);
  return " Report: " + page.path;
}

void finish(Session& session, Session::State& state, double seconds) {
  const std::string ranks = rank_count() > 1 ? fmt::format("{} ranks of ", rank_count()) : "";
  const Alone alone;
  const Invocation& invocation = state.invocation;
  const bool has_files = !state.folder.folder().empty();
  const std::string figures = aligned({.rows = state.cover.figures.rows}, 100);
  if (!figures.empty())
    session.print(has_files ? '\n' + figures : figures.substr(0, figures.size() - 1));
  if (has_files) {
    state.cover.command_line = command_line(invocation.words);
    state.cover.details =
        fmt::format("Reel {}, seed {}, {}{} thread{}, {:.3g} s", version(), invocation.seed, ranks,
                    thread_count(), thread_count() == 1 ? "" : "s", seconds);
    std::string place;
    try {
      place = write_files(session, state);
    } catch (const std::exception& error) {  // a full disk must not cost the printed results too
      session.distrust(fmt::format("The files are incomplete: {}", error.what()));
    }
    session.print(fmt::format("Took {:.3g} s.{}", seconds, place));
    session.set("seconds", seconds);
    session.set("seed", invocation.seed);
  }
  if (!state.cover.warnings.empty()) session.set("warnings", state.cover.warnings);
  if (!state.cover.doubts.empty()) session.set("untrusted", state.cover.doubts);
  if (invocation.json) fmt::print("{}\n", state.json.text());
  std::fflush(stdout);
  for (const std::string& doubt : state.cover.doubts) {
    fmt::print(stderr, "Not to be trusted: {}\n", without_controls(doubt, "\n"));
  }
}

}  // namespace

Options Invocation::common_options() {
  return {
      Option("--seed", seed, "The same seed gives the same results").within(0),
      Option("--threads", threads, "Default: the cores that this process may use").within(1, 256),
      Option("--json", json, "Print one JSON object and nothing else"),
      Option("--out", out, "Where the files go. Default: reel-out/NAME").called("DIR"),
      Option("--no-report", no_report, "Write no report and no plots"),
  };
}

int execute(const CommandEntry& entry, const Invocation& invocation) {
  const auto start = std::chrono::steady_clock::now();
  if (invocation.threads) set_thread_count(static_cast<int>(*invocation.threads));
  Session::State state{invocation};
  Session session(state);
  for (const std::string& input : invocation.inputs) state.folder.protect(input);
  if (entry.writes_files) session.open_output(entry.name, entry.summary);
  require_same_on_ranks(command_line(invocation.words));
  if (rank_count() == 1) catch_interrupt();  // mpirun ends all its ranks when one ends
  try {
    entry.command->run(session);
  } catch (const NumericalError& error) {
    session.distrust(error.what());
  }
  nn::clear_progress();
  if (was_interrupted()) session.distrust("Interrupted; these are the results so far.");
  if (this_rank() == 0) {
    finish(session, state,
           std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return state.cover.doubts.empty() ? 0 : 1;
}

int refuse(const std::exception& error, bool as_json) {
  nn::clear_progress();
  const bool is_memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
  const std::string message =
      is_memory ? "reel: not enough memory for this problem." : error.what();
  Json json;
  json.set("error", message);
  if (as_json) fmt::print("{}\n", json.text());
  if (this_rank() == 0) fmt::print(stderr, "{}\n", without_controls(message, "\n"));
  require_same_on_ranks("the error: " + without_controls(message));  // or it is told there
  return 2;
}

}  // namespace reel::app
