// What a running command or demo talks to. It says each result once, and the session puts it on the
// terminal, in the JSON object and in the report, as the user's options ask.
//
// For bad input, throw with `fail`: the exit status is 2. A NumericalError, like `distrust`, gives
// 1 and keeps the results so far.
#pragma once

#include <reel/apps/report/report.hpp>

namespace reel::app {

class Table;

class Session {
 public:
  struct State;
  explicit Session(State& state);

  const std::uint64_t seed;
  Report& report;
  bool wants_report() const;  // false with --no-report: skip costly work that only feeds plots

  // Reading. These say what was read, and keep it from being overwritten.
  Table read_table(const std::string& path);
  void note_table(const Table& table);  // again for a table derived from it, as by complete_rows
  void note_input(const std::string& path, const std::string& what);  // such as "1000 frames"

  // Results.
  void figure(const Key& key, const Value& value, const std::string& beside = "");  // everywhere
  void table(const std::string& title, Strings header, Rows rows);  // terminal, report and CSV
  void say(const std::string& text);                                // terminal and report
  void print(const std::string& text);                              // terminal
  void set(const Key& key, const Value& value);                     // JSON

  void warn(const std::string& text);
  void distrust(const std::string& reason);  // not converged, not mixed, ...

  // Where to write a file of the command's own, such as a model, with write_file or write_csv.
  std::string output_path(const std::string& name);
  void open_output(const std::string& name, const std::string& title);  // see CommandEntry

  // Cheap enough to call at every step, from any thread. It returns false after Ctrl-C: then stop,
  // and report what has been reached. A `total` of 0 means that it is not known.
  static bool progress(Index done, Index total, std::string_view note = "",
                       std::optional<double> value = {});
  static bool interrupted();

 private:
  State& state_;
};

std::string version();

}  // namespace reel::app
