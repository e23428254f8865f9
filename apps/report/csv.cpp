#include <algorithm>
#include <cmath>
#include <reel/apps/report/csv.hpp>
#include <reel/apps/table/table.hpp>
#include <reel/engine/ops.hpp>

namespace reel::app {
namespace {

// With one element for each point in each of its tensors.
Series point_by_point(Series series) {
  if (series.mark == Mark::curves) series.x = broadcast_to(series.x, series.y.shape());
  if (series.mark >= Mark::heat_map) {
    const Shape shape = series.value.shape();
    const auto along = [&](const Tensor& centres, int axis) {
      return broadcast_to(reshape(centres, Shape::filled(shape.rank(), 1).with(axis, -1)), shape);
    };
    series.x = along(series.x, 1);
    series.y = along(series.y, 0);
  }
  return series;
}

// What tells apart the curves of one series, or the colours of an image.
std::string part_name(const Series& series, Index point) {
  if (series.mark == Mark::curves) return fmt::format(" {}", point / series.y.shape(1) + 1);
  if (series.mark != Mark::image || series.value.rank() == 2) return "";
  return std::array{" red", " green", " blue"}[point % 3];
}

}  // namespace

void write_numbers(const std::string& path, const Listing& table) {
  std::vector<CsvColumn> columns;
  for (std::size_t column = 0; column < table.header.size(); ++column) {
    Strings cells;
    for (const Values& row : table.rows) {
      const auto* number = std::get_if<double>(&row[column].content);
      cells.push_back(number != nullptr ? fmt::format("{}", *number) : to_string(row[column]));
    }
    columns.emplace_back(std::move(cells));
  }
  write_csv(path, table.header, columns);
}

void write_numbers(const std::string& path, const Plot& plot) {
  const Plot::Content& content = plot.content();
  std::vector<Series> all;
  Strings labels;
  Strings categories;
  std::vector<Index> sizes;
  for (const Series& given : content.series) {
    const Series& series = all.emplace_back(point_by_point(given));
    const std::string label =
        series.label.empty() ? fmt::format("series {}", all.size()) : series.label;
    sizes.push_back((series.x.defined() ? series.x : series.y).size());
    for (Index i = 0; i < sizes.back(); ++i) {
      labels.push_back(label + part_name(series, i));
      if (content.categories.empty()) continue;
      categories.push_back(series.mark == Mark::bars ? content.categories[i] : "");
    }
  }

  Strings header{"series"};
  std::vector<CsvColumn> columns{labels};
  if (!categories.empty()) {
    header.emplace_back("name");
    columns.emplace_back(categories);
  }
  for (const auto& [name, member] : {std::pair{"x", &Series::x},
                                     {"y", &Series::y},
                                     {"low", &Series::low},
                                     {"high", &Series::high},
                                     {"value", &Series::value}}) {
    if (std::ranges::none_of(all, &Tensor::defined, member)) continue;
    Tensors parts;
    for (std::size_t i = 0; i < all.size(); ++i) {
      const Tensor& part = all[i].*member;
      parts.push_back(part.defined() ? flatten(cast(part, DType::float64)) : full({sizes[i]}, NAN));
    }
    header.emplace_back(name);
    columns.emplace_back(concat(parts));
  }
  write_csv(path, header, columns);
}

}  // namespace reel::app
