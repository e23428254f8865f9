#include <fmt/format.h>

#include <algorithm>
#include <reel/apps/frame/execute.hpp>
#include <reel/apps/frame/terminal.hpp>
#include <reel/apps/report/text.hpp>
#include <reel/apps/table/table.hpp>
#include <reel/engine/ranks/ranks.hpp>
#include <reel/nn/train/progress.hpp>

namespace reel::app {

Session::Session(State& state) : seed(state.invocation.seed), report(state.report), state_(state) {}

bool Session::wants_report() const { return !state_.invocation.no_report; }

Table Session::read_table(const std::string& path) {
  state_.folder.protect(path);
  Table table = app::read_table(path);
  note_table(table);
  return table;
}

void Session::note_table(const Table& table) {
  say(table.summary());
  set({"read", table.source(), "rows"}, table.rows());
  set({"read", table.source(), "columns"}, table.names());
  set({"read", table.source(), "notes"}, table.notes());
}

void Session::note_input(const std::string& path, const std::string& what) {
  state_.folder.protect(path);
  say(fmt::format("Read {}: {}", path, what));
  set({"read", path, "notes"}, Strings{what});
}

void Session::figure(const Key& key, const Value& value, const std::string& beside) {
  set(key, value);
  const int skipped = key.parts.size() > 1 && key.parts[0] == "metrics" ? 1 : 0;
  const std::string name =
      fmt::to_string(fmt::join(key.parts.begin() + skipped, key.parts.end(), " "));
  state_.cover.figures.rows.push_back({name, value, beside});
}

void Session::table(const std::string& title, Strings header, Rows rows) {
  report.table(title, std::move(header), std::move(rows));
  print(fmt::format("\n{}\n{}", title, aligned(std::get<Listing>(report.blocks().back()), 40)));
}

void Session::say(const std::string& text) {
  print(text);
  report.text(text);
}

void Session::print(const std::string& text) {
  if (state_.invocation.json) return;
  nn::clear_progress();
  fmt::print("{}\n", without_controls(text, "\n"));
  std::fflush(stdout);
}

void Session::set(const Key& key, const Value& value) { state_.json.set(key, value); }

void Session::warn(const std::string& text) {
  state_.cover.warnings.push_back(text);
  if (state_.invocation.json || this_rank() > 0) return;
  nn::clear_progress();
  fmt::print(stderr, "Warning: {}\n", without_controls(text, "\n"));
}

void Session::distrust(const std::string& reason) { state_.cover.doubts.push_back(reason); }

std::string Session::output_path(const std::string& name) {
  std::string path = state_.folder.path_for(name);
  const std::string notice = fmt::format("{} is an input, so the new one is {}.", name, path);
  if (!path.ends_with('/' + name) && std::ranges::count(state_.cover.warnings, notice) == 0)
    warn(notice);
  set({"files", name}, path);
  return path;
}

void Session::open_output(const std::string& name, const std::string& title) {
  state_.folder.open(state_.invocation.out.empty() ? "reel-out/" + name : state_.invocation.out);
  state_.cover.title = title;
}

bool Session::progress(Index done, Index total, std::string_view note,
                       std::optional<double> value) {
  nn::show_progress(done, total, without_controls(note), value);
  return !was_interrupted();
}

bool Session::interrupted() { return was_interrupted(); }

std::string version() { return REEL_VERSION; }

}  // namespace reel::app
