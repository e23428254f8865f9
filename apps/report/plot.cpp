#include <algorithm>
#include <cmath>
#include <map>
#include <reel/apps/report/plot.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>

namespace reel::app {
namespace {

Tensor counting(Index first, Index count) { return arange(count, DType::float64) + first; }

bool is_evenly_spaced(const Tensor& x) {
  const Index count = x.size();
  if (count < 2) return count == 1;
  const double first = x.at({0});
  const double last = x.at({count - 1});
  const double step = std::abs(last - first) / static_cast<double>(count - 1);
  return max(abs(x - linspace(first, last, count))).item() < 0.01 * step;
}

void check_lengths(const std::string& title, std::initializer_list<Tensor> columns) {
  const Index length = columns.begin()->size();
  for (const Tensor& column : columns) {
    if (!column.defined() || column.size() == length) continue;
    fail("plot", "\"{}\" needs lists of one length, got {} and {}.", title, length, column.size());
  }
}

}  // namespace

Numbers::Numbers(const Tensor& numbers) : values(flatten(cast(numbers, DType::float64))) {
  if (std::ranges::count(numbers.shape(), 1) + 1 < numbers.rank()) {
    fail("plot", "needs a list of numbers, got shape {}. Select a column or flatten it.",
         numbers.shape());
  }
}
Numbers::Numbers(const std::vector<double>& numbers) : values(tensor(numbers)) {}
Numbers::Numbers(std::initializer_list<double> numbers) : values(tensor(numbers)) {}

Plot& Plot::add(Series series) {
  const Mark mark = series.mark;
  if (mark != Mark::curves && mark < Mark::horizontal) {
    check_lengths(content_.title, {series.x, series.y, series.low, series.high, series.value});
  }
  if (series.value.defined()) content_.shade.label = series.label;
  if (series.colour != black) series.colour = next_colour_;
  if (series.colour != black && mark != Mark::band && !series.value.defined()) ++next_colour_;
  content_.series.push_back(std::move(series));
  return *this;
}

Plot& Plot::line(const Numbers& x, const Numbers& y, Label label) {
  return add({.mark = Mark::line, .label = label, .x = x.values, .y = y.values});
}

Plot& Plot::history(const Numbers& y, Label label) {
  return line(counting(1, y.values.size()), y, label);
}

Plot& Plot::reference(const Numbers& x, const Numbers& y, Label label) {
  return add({Mark::line, label, black, true, x.values, y.values});
}

Plot& Plot::curves(const Numbers& x, const Tensor& y, Label label) {
  if (y.rank() != 2 || y.shape(1) != x.values.size()) {
    fail("plot", "\"{}\" needs curves of shape [curves, {}], got {}. Is a transpose missing?",
         content_.title, x.values.size(), y.shape());
  }
  return add({.mark = Mark::curves, .label = label, .x = x.values, .y = y});
}

Plot& Plot::horizontal(double y, Label label) {
  return add({Mark::horizontal, label, black, true, {}, tensor({y})});
}

Plot& Plot::vertical(double x, Label label) {
  return add({Mark::vertical, label, black, true, tensor({x})});
}

Plot& Plot::points(const Numbers& x, const Numbers& y, Label label) {
  return add({.mark = Mark::points, .label = label, .x = x.values, .y = y.values});
}

Plot& Plot::classes(const Numbers& x, const Numbers& y, const Numbers& labels,
                    const Strings& names) {
  check_lengths(content_.title, {x.values, y.values, labels.values});
  std::map<Index, std::vector<Index>> members;
  Index row = 0;
  for (const Index label : labels.values.to_vector<Index>()) members[label].push_back(row++);
  for (const auto& [label, rows] : members) {
    const bool named = label >= 0 && label < std::ssize(names);
    points(gather(x.values, tensor(rows)), gather(y.values, tensor(rows)),
           named ? names[label] : std::to_string(label));
    colour(static_cast<int>(std::max<Index>(label, black)));  // the same in every plot
  }
  return *this;
}

Plot& Plot::shaded_points(const Numbers& x, const Numbers& y, const Numbers& value, Label label) {
  return add({.mark = Mark::shaded_points,
              .label = label,
              .x = x.values,
              .y = y.values,
              .value = value.values});
}

Plot& Plot::band(const Numbers& x, const Numbers& low, const Numbers& high, Label label) {
  return add(
      {.mark = Mark::band, .label = label, .x = x.values, .low = low.values, .high = high.values});
}

Plot& Plot::error_bars(const Numbers& x, const Numbers& y, const Numbers& error, Label label) {
  check_lengths(content_.title, {y.values, error.values});
  return add({.mark = Mark::error_bars,
              .label = label,
              .x = x.values,
              .y = y.values,
              .low = y.values - error.values,
              .high = y.values + error.values});
}

Plot& Plot::bars(const Strings& names, const Numbers& heights, Label label) {
  if (!content_.categories.empty() && content_.categories != names) {
    fail("plot", "\"{}\" needs the same names for each set of bars.", content_.title);
  }
  content_.categories = names;
  return add({.mark = Mark::bars,
              .label = label,
              .x = counting(0, std::ssize(names)),
              .y = heights.values});
}

Plot& Plot::histogram(const Numbers& samples, Label label, Index bins) {
  std::vector<double> finite = samples.values.to_vector();
  std::erase_if(finite, [](double value) { return !std::isfinite(value); });
  if (finite.empty()) return *this;
  const auto count = static_cast<double>(finite.size());
  if (bins < 1) bins = std::min<Index>(std::lround(2 * std::cbrt(count)), 80);  // Rice's rule
  const auto [least, most] = std::ranges::minmax(finite);
  const double span = most > least ? most - least : std::max(1.0, std::abs(least));
  const double start = most > least ? least : least - span / 2;
  const double width = span / static_cast<double>(bins);
  std::vector<double> density(bins);
  for (const double value : finite) {
    const auto bin = static_cast<Index>((value - start) / width);
    density[std::clamp<Index>(bin, 0, bins - 1)] += 1 / (count * width);
  }
  return add({.mark = Mark::histogram,
              .label = label,
              .x = start + width * (counting(0, bins) + 0.5),
              .y = tensor(density)});
}

Plot& Plot::heat_map(const Numbers& x, const Numbers& y, const Tensor& values, Label label) {
  const Shape shape{y.values.size(), x.values.size()};
  if (values.shape() != shape || !is_evenly_spaced(x.values) || !is_evenly_spaced(y.values)) {
    fail("plot", "\"{}\" needs evenly spaced x and y, and values of shape [y, x] = {}; got {}.",
         content_.title, shape, values.shape());
  }
  return add(
      {.mark = Mark::heat_map, .label = label, .x = x.values, .y = y.values, .value = values});
}

Plot& Plot::heat_map(const Tensor& matrix, Label label) {
  y_range(static_cast<double>(matrix.shape(0)) + 0.5, 0.5);
  return heat_map(counting(1, matrix.shape(-1)), counting(1, matrix.shape(0)), matrix, label);
}

Plot& Plot::image(const Tensor& pixels) {
  if (pixels.size() == 0 || (pixels.rank() != 2 && (pixels.rank() != 3 || pixels.shape(2) != 3))) {
    fail("plot", "\"{}\" needs an image of shape [rows, columns] or [rows, columns, 3], got {}.",
         content_.title, pixels.shape());
  }
  y_range(static_cast<double>(pixels.shape(0)) + 0.5, 0.5).equal_axes();
  return add({.mark = Mark::image,
              .x = counting(1, pixels.shape(1)),
              .y = counting(1, pixels.shape(0)),
              .value = pixels});
}

Series& Plot::last_series() {
  if (content_.series.empty()) fail("plot", "\"{}\" has no series to style yet.", content_.title);
  return content_.series.back();
}

Plot& Plot::colour(int place) {
  last_series().colour = place;
  return *this;
}

Plot& Plot::dashed() {
  last_series().dashed = true;
  return *this;
}

Plot& Plot::log_x() {
  content_.x.logarithmic = true;
  return *this;
}

Plot& Plot::log_y() {
  content_.y.logarithmic = true;
  return *this;
}

Plot& Plot::log_shade() {
  content_.shade.logarithmic = true;
  return *this;
}

Plot& Plot::x_range(double low, double high) {
  content_.x.range = {low, high};
  return *this;
}

Plot& Plot::y_range(double low, double high) {
  content_.y.range = {low, high};
  return *this;
}

Plot& Plot::shade_range(double low, double high) {
  content_.shade.range = {low, high};
  return *this;
}

Plot& Plot::equal_axes() {
  content_.equal_axes = true;
  return *this;
}

Plot& Plot::caption(const std::string& text) {
  content_.caption = text;
  return *this;
}

}  // namespace reel::app
