#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <mutex>
#include <reel/nn/train/progress.hpp>

namespace reel::nn {
namespace {

using Clock = std::chrono::steady_clock;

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
  fmt::print(stderr, "\r{}\x1b[K", text.substr(0, terminal_width() - 1));
}

void clear_progress() {
  const std::scoped_lock lock(line.mutex);
  if (line.is_shown) fmt::print(stderr, "\r\x1b[K");
  line.is_shown = false;
}

TrainMonitor progress_bar() {
  const std::shared_ptr<void> eraser(nullptr, [](void* /*nothing*/) { clear_progress(); });
  return [eraser](const TrainProgress& now) {
    show_progress(now.step, now.steps, "loss", now.loss);
    return true;
  };
}

}  // namespace reel::nn
