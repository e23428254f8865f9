#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <reel/apps/report/gnuplot_data.hpp>
#include <reel/engine/ops/views.hpp>

namespace reel::app {
namespace {

constexpr Index most_points = 3000;
constexpr Index most_curves = 100;
constexpr Index most_pixels = 400;  // along a side

using Column = std::vector<double>;

// With NaN, which gnuplot skips, for what has no place on the scale.
Column placeable(const Tensor& numbers, const Scale& scale) {
  Column column = numbers.to_vector();
  for (double& value : column) {
    if (!std::isfinite(value) || (scale.logarithmic && value <= 0)) value = NAN;
  }
  return column;
}

// Of a long line, the lowest and highest of each stretch, so that no spike is lost. Of anything
// else, one from each stretch, at a varying place so as not to lock on to a period in the rows.
std::vector<Index> rows_to_draw(const Column& y, bool is_line) {
  const Index count = std::ssize(y);
  std::vector<Index> rows(count > most_points ? 0 : count);
  std::iota(rows.begin(), rows.end(), 0);
  if (count <= most_points) return rows;
  const Index stretches = is_line ? most_points / 2 : most_points;
  for (Index i = 0; i < stretches; ++i) {
    const Index begin = i * count / stretches;
    const Index end = (i + 1) * count / stretches;
    if (!is_line) {
      rows.push_back(begin + (i * 2654435761 >> 16) % (end - begin));
      continue;
    }
    Index low = begin;
    Index high = begin;
    for (Index row = begin; row < end; ++row) {
      if (y[row] < y[low] || std::isnan(y[low])) low = row;
      if (y[row] > y[high] || std::isnan(y[high])) high = row;
    }
    if (i == 0) rows.push_back(0);
    rows.push_back(std::min(low, high));
    rows.push_back(std::max(low, high));
  }
  if (is_line) rows.push_back(count - 1);
  return rows;
}

void append_rows(DataBlock& block, const std::vector<Column>& columns, bool is_line) {
  const std::vector<Index> rows = rows_to_draw(columns[1], is_line);
  block.thinned |= rows.size() < columns[1].size() && !is_line;
  for (const Index row : rows) {
    const auto is_missing = [&](const Column& column) { return std::isnan(column[row]); };
    if (std::ranges::none_of(columns, is_missing)) {
      for (const Column& column : columns) block.lines += fmt::format("{} ", column[row]);
      ++block.points;
    }
    block.lines += '\n';  // an empty line breaks a curve
  }
}

// The same area in a number of cells that gnuplot can draw: at least two, and not too many.
struct Cells {
  explicit Cells(const Tensor& centres)
      : given(centres.size()), drawn(std::clamp<Index>(given, 2, most_pixels)) {
    const double first = centres.at({0});
    const double step = given > 1 ? (centres.at({given - 1}) - first) / double(given - 1) : 1;
    edge = first - step / 2;
    width = step * double(given) / double(drawn);
  }
  double centre(Index cell) const { return edge + (double(cell) + 0.5) * width; }
  Index source(Index cell) const { return (2 * cell + 1) * given / (2 * drawn); }

  Index given, drawn;
  double edge = 0, width = 0;
};

DataBlock pixel_block(const Series& series, const Scale& shade) {
  const Column values = placeable(series.value, shade);
  const Index channels = series.value.rank() == 3 ? 3 : 1;
  const Cells across(series.x);
  const Cells up(series.y);
  DataBlock block{.thinned = across.drawn < across.given || up.drawn < up.given};
  for (Index row = 0; row < up.drawn; ++row) {
    for (Index column = 0; column < across.drawn; ++column) {
      block.lines += fmt::format("{:.12g} {:.12g}", across.centre(column), up.centre(row));
      const Index at = (up.source(row) * across.given + across.source(column)) * channels;
      for (Index i = at; i < at + channels; ++i) block.lines += fmt::format(" {:.9g}", values[i]);
      block.lines += '\n';
      block.points += std::isnan(values[at]) ? 0 : 1;
    }
  }
  return block;
}

}  // namespace

DataBlock data_block(const Series& series, const Plot::Content& plot) {
  if (series.mark >= Mark::heat_map) return pixel_block(series, plot.shade);
  DataBlock block;
  if (series.mark == Mark::horizontal || series.mark == Mark::vertical) {
    const Column at =
        series.x.defined() ? placeable(series.x, plot.x) : placeable(series.y, plot.y);
    append_rows(block, {at, at}, false);
    return block;
  }
  std::vector<Column> columns{placeable(series.x, plot.x)};
  if (series.mark == Mark::curves) {
    block.thinned = series.y.shape(0) > most_curves;
    for (Index i = 0; i < std::min(series.y.shape(0), most_curves); ++i) {
      append_rows(block, {columns[0], placeable(select(series.y, 0, i), plot.y)}, true);
      block.lines += '\n';
    }
    return block;
  }
  if (series.y.defined()) columns.push_back(placeable(series.y, plot.y));
  // An interval that reaches below a logarithmic scale is cut off at the plot's edge, not dropped.
  if (series.low.defined()) columns.push_back(placeable(series.low, {}));
  if (series.high.defined()) columns.push_back(placeable(series.high, plot.y));
  if (series.value.defined()) columns.push_back(placeable(series.value, plot.shade));
  append_rows(block, columns, series.mark == Mark::line);
  return block;
}

}  // namespace reel::app
