#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <reel/apps/frame/demo.hpp>
#include <tuple>

namespace reel::app {
namespace {

std::vector<DemoEntry>& registry() {
  static std::vector<DemoEntry> entries;
  return entries;
}

}  // namespace

void Demo::metric(const std::string& name, double value, const std::string& beside) {
  figure({"metrics", name}, value, beside);
  if (!std::isfinite(value)) distrust(fmt::format("{} is not finite.", name));
}

void Demo::metric(const std::string& name, const Tensor& value, const std::string& beside) {
  metric(name, value.item(), beside);
}

std::string exact(double value) { return fmt::format("exact: {:.7g}", value); }

std::string published(double value, const std::string& source) {
  return fmt::format("published: {:.7g}{}", value, source.empty() ? "" : " (" + source + ")");
}

const std::vector<DemoEntry>& demos() { return registry(); }

bool add_demo(const DemoEntry& demo) {
  const auto comes_later = [&](const DemoEntry& other) {
    return std::tie(other.topic, other.name) > std::tie(demo.topic, demo.name);
  };
  registry().insert(std::ranges::find_if(registry(), comes_later), demo);
  return true;
}

}  // namespace reel::app
