#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <mutex>
#include <reel/apps/frame/terminal.hpp>
#include <reel/apps/report/text.hpp>

namespace reel::app {
namespace {

using Clock = std::chrono::steady_clock;

std::atomic<bool> interrupted = false;

void on_interrupt(int /*signal*/) {
  interrupted = true;
  constexpr std::string_view message = "\nStopping. Press Ctrl-C again to quit without results.\n";
  [[maybe_unused]] const auto written = write(STDERR_FILENO, message.data(), message.size());
}

struct ProgressLine {
  const bool on_terminal = isatty(STDERR_FILENO) != 0;
  const Clock::time_point start = Clock::now();
  std::mutex mutex;
  Clock::time_point drawn_at = start;
  bool is_shown = false;
} line;

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

void catch_interrupt() {
  struct sigaction action{};
  action.sa_handler = on_interrupt;
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, &action, nullptr);
}

bool was_interrupted() { return interrupted; }

void show_progress(Index done, Index total, std::string_view note, std::optional<double> value) {
  if (!line.on_terminal) return;
  const std::scoped_lock lock(line.mutex);
  const Clock::time_point now = Clock::now();
  if (now - line.drawn_at < std::chrono::milliseconds(100)) return;
  line.drawn_at = now;
  line.is_shown = true;
  std::string text = fmt::format("{}", done);
  if (total > 0) {
    const std::string bar(std::clamp<Index>(20 * done / total, 0, 20), '=');
    text = fmt::format("[{:<20}] {}/{}", bar, done, total);
  }
  text +=
      fmt::format("  {:.0f} s  {}", std::chrono::duration<double>(now - line.start).count(), note);
  if (value) text += fmt::format(" {:.3g}", *value);
  fmt::print(stderr, "\r{}\x1b[K", without_controls(text).substr(0, terminal_width() - 1));
}

void clear_progress() {
  const std::scoped_lock lock(line.mutex);
  if (line.is_shown) fmt::print(stderr, "\r\x1b[K");
  line.is_shown = false;
}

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
