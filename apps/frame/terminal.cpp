#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <reel/apps/frame/terminal.hpp>
#include <reel/apps/report/text.hpp>

namespace reel::app {
namespace {

std::atomic<bool> interrupted = false;

void on_interrupt(int /*signal*/) {
  interrupted = true;
  constexpr std::string_view message = "\nStopping. Press Ctrl-C again to quit without results.\n";
  [[maybe_unused]] const auto written = write(STDERR_FILENO, message.data(), message.size());
}

}  // namespace

void catch_interrupt() {
  struct sigaction action{};
  action.sa_handler = on_interrupt;
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, &action, nullptr);
}

bool was_interrupted() { return interrupted; }

std::string aligned(const Listing& table, std::size_t most_rows) {
  const std::size_t shown = std::min(table.rows.size(), most_rows);
  Rows rows(table.rows.data(), table.rows.data() + shown);
  if (!table.header.empty()) rows.emplace(rows.begin(), table.header.begin(), table.header.end());
  Strings lines(rows.size());
  for (std::size_t column = 0; !rows.empty() && column < rows[0].size(); ++column) {
    std::size_t width = 1;
    bool has_numbers = false;
    bool has_words = false;
    for (const Values& row : rows) {
      width = std::max(width, characters_in(to_string(row[column])));
      has_numbers |= row[column].is_number();
      has_words |= table.header.empty() && !row[column].is_number();
    }
    for (std::size_t i = 0; i < rows.size(); ++i) {
      lines[i] += fmt::format(fmt::runtime(has_numbers && !has_words ? "  {:>{}}" : "  {:<{}}"),
                              without_controls(to_string(rows[i][column])), width);
    }
  }
  std::string text;
  for (const std::string& row : lines) text += row.substr(0, row.find_last_not_of(' ') + 1) + '\n';
  if (shown < table.rows.size())
    text += fmt::format("  and {} more rows\n", table.rows.size() - shown);
  return text;
}

}  // namespace reel::app
