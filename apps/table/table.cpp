#include <algorithm>
#include <cmath>
#include <reel/apps/table/contents.hpp>
#include <reel/apps/table/nearest_name.hpp>
#include <reel/apps/table/notation.hpp>
#include <reel/engine/kernels/threads.hpp>
#include <reel/engine/ops/creation.hpp>
#include <set>
#include <unordered_map>
#include <utility>

namespace reel::app {
namespace {

std::string listed(const Strings& names) {
  constexpr std::size_t most = 12;
  std::string list;
  for (std::size_t position = 0; position < std::min(names.size(), most); ++position) {
    list += (position > 0 ? ", " : "") + excerpt(names[position]);
  }
  return names.size() > most ? fmt::format("{} and {} more", list, names.size() - most) : list;
}

bool is_missing(const TableColumn& column, Index row) {
  if (!std::isnan(column.values[row])) return false;
  if (column.text.empty() || column.text[row].empty()) return true;
  return !column.is_text && read_cell(column.text[row]).form == Form::missing;  // NA may be a label
}

std::string spelling(const TableColumn& column, Index row) {
  if (!column.text.empty()) return column.text[row];
  return is_missing(column, row) ? "" : fmt::format("{}", column.values[row]);
}

[[noreturn]] void fail_missing(const Table& table, const TableColumn& column, Index row) {
  Index count = 0;
  for (Index other = 0; other < table.rows(); ++other) count += is_missing(column, other);
  fail<MissingValue>(table.where(row, column.name),
                     "the value is missing ({} of {} in this column). Fill in or remove such rows.",
                     count, table.rows());
}

template <class T>
void keep_rows(std::vector<T>& values, const std::vector<bool>& kept) {
  std::vector<T> rest;
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (kept[row]) rest.push_back(std::move(values[row]));
  }
  values = std::move(rest);
}

}  // namespace

Table::Table(Contents contents) {
  contents.positions.clear();
  for (std::size_t position = 0; position < contents.columns.size(); ++position) {
    contents.positions.emplace(contents.columns[position].name, position);
  }
  contents_ = std::make_shared<const Contents>(std::move(contents));
}

const std::string& Table::source() const { return contents_->source; }
Index Table::rows() const { return std::ssize(contents_->lines); }
const Strings& Table::notes() const { return contents_->notes; }

Strings Table::names() const {
  Strings found;
  for (const TableColumn& column : contents_->columns) {
    if (column.is_listed) found.push_back(column.name);
  }
  return found;
}

Strings Table::numeric_names() const {
  Strings found = names();
  std::erase_if(found, [&](const std::string& name) { return is_text(name); });
  return found;
}

std::vector<Index> Table::matches(std::string_view name) const {
  std::vector<Index> found;
  const auto [first, last] = contents_->positions.equal_range(name);
  for (auto match = first; match != last; ++match) found.push_back(match->second);
  if (!found.empty()) return found;
  const std::u32string folded = folded_spelling(name);
  for (const auto& [candidate, position] : contents_->positions) {
    if (folded_spelling(candidate) == folded) found.push_back(position);
  }
  return found;
}

const TableColumn& Table::column(std::string_view name) const {
  const std::vector<Index> found = matches(name);
  if (found.empty()) {
    fail(source(), "has no column {}.{} Its columns are {}.", excerpt(name),
         did_you_mean(name, names()), listed(names()));
  }
  const TableColumn& first = contents_->columns[found[0]];
  if (found.size() > 1) {
    const TableColumn& second = contents_->columns[found[1]];
    fail(source(), "{} could be column {} ({}) or column {} ({}). {}", excerpt(name), found[0] + 1,
         excerpt(first.name), found[1] + 1, excerpt(second.name),
         first.name == second.name ? "Rename one." : "Give the exact name.");
  }
  return first;
}

bool Table::has(std::string_view name) const { return !matches(name).empty(); }
const std::string& Table::exact_name(std::string_view name) const { return column(name).name; }
bool Table::is_text(std::string_view name) const { return column(name).is_text; }

std::string Table::where(Index row, std::string_view name) const {
  const TableColumn& found = column(name);
  return fmt::format("{}, {} {}, column {} ({})", source(), contents_->line_word,
                     contents_->lines.at(row), &found - contents_->columns.data() + 1,
                     excerpt(found.name));
}

const TableColumn& Table::numeric_column(std::string_view name, bool must_be_finite) const {
  const TableColumn& found = column(name);
  for (Index row = 0, count = rows(); row < count; ++row) {
    const double value = found.values[row];
    if (std::isfinite(value)) continue;
    if (std::isnan(value) && !is_missing(found, row)) {
      fail(where(row, name), "{}{}", why_not_a_number(found.text[row]),
           row == 0 && !found.is_text ? " If this row holds units or a remark, start it with #."
                                      : "");
    }
    if (!must_be_finite) continue;
    if (std::isnan(value)) fail_missing(*this, found, row);
    fail(where(row, name), "the value is infinite, or too large for float64.");
  }
  return found;
}

Tensor Table::numbers(std::string_view name) const {
  return tensor(numeric_column(name, true).values);
}

Tensor Table::numbers_or_nan(std::string_view name) const {
  return tensor(numeric_column(name, false).values);
}

Tensor Table::matrix(const Strings& names) const {
  std::vector<const double*> columns;
  columns.reserve(names.size());
  for (const std::string& name : names) columns.push_back(numeric_column(name, true).values.data());
  const Index width = std::ssize(columns);
  return Tensor::filled({DType::float64, {rows(), width}}, [&](const View& result) {
    kernels::parallel_ranges(rows(), width, [&](Index begin, Index end) {
      double* cell = result.as<double>() + begin * width;
      for (Index row = begin; row < end; ++row) {
        for (const double* values : columns) *cell++ = values[row];
      }
    });
  });
}

Strings Table::text(std::string_view name) const {
  const TableColumn& found = column(name);
  Strings cells(rows());
  for (Index row = 0; row < rows(); ++row) cells[row] = spelling(found, row);
  return cells;
}

Categories Table::categories(std::string_view name) const {
  const TableColumn& found = column(name);
  struct Use {
    Index rows = 0;
    double value = 0;
  };
  std::unordered_map<std::string, Use> uses;
  for (Index row = 0; row < rows(); ++row) {
    Use& use = uses[spelling(found, row)];
    use = {use.rows + 1, std::isnan(found.values[row]) ? HUGE_VAL : found.values[row]};
  }
  // Numbers in order, then words. Each label takes its commonest spelling.
  std::map<std::pair<double, std::string>, std::pair<Index, std::string>> distinct;
  for (const auto& [text, use] : uses) {
    auto& best = distinct[{use.value, plain_spelling(text)}];
    best = std::min(best, {-use.rows, text});
  }
  Strings labels;
  for (const auto& entry : distinct) labels.push_back(entry.second.second);
  return categories(name, labels);
}

Categories Table::categories(std::string_view name, const Strings& labels) const {
  const TableColumn& found = column(name);
  std::unordered_map<std::string, Index> code_of;
  for (Index code = 0; code < std::ssize(labels); ++code)
    code_of.emplace(plain_spelling(labels[code]), code);
  std::vector<Index> codes(rows());
  for (Index row = 0; row < rows(); ++row) {
    if (is_missing(found, row)) fail_missing(*this, found, row);
    const std::string label = spelling(found, row);
    auto known = code_of.find(label);
    if (known == code_of.end()) known = code_of.find(plain_spelling(label));
    if (known == code_of.end()) {
      fail(where(row, name), "{} is not one of the known categories, {}.{}", excerpt(label),
           listed(labels), did_you_mean(label, labels));
    }
    codes[row] = known->second;
    if (known->first != label) code_of.emplace(label, codes[row]);
  }
  return {labels, tensor(codes)};
}

Table Table::complete_rows(const Strings& names) const {
  std::vector<bool> kept(rows(), true);
  for (const std::string& name : names) {
    const TableColumn& found = column(name);
    for (Index row = 0; row < rows(); ++row) kept[row] = kept[row] && !is_missing(found, row);
  }
  const Index dropped = std::count(kept.begin(), kept.end(), false);
  if (dropped == 0) return *this;
  if (dropped == rows()) fail(source(), "no row has a value in each of {}.", listed(names));

  Contents rest = *contents_;
  rest.notes.push_back(fmt::format(
      "Left out {} with missing values, the first at {} {}.", counted(dropped, "row"),
      rest.line_word, rest.lines[std::find(kept.begin(), kept.end(), false) - kept.begin()]));
  keep_rows(rest.lines, kept);
  for (TableColumn& each : rest.columns) {
    keep_rows(each.values, kept);
    keep_rows(each.text, kept);
  }
  return Table(std::move(rest));
}

Table Table::with_missing(const Strings& names, const Strings& marks) const {
  Contents changed = *contents_;
  std::set<double> numbers;
  for (const std::string& mark : marks) {
    if (const Cell cell = read_cell(mark); cell.is_number()) numbers.insert(cell.value);
  }
  for (const std::string& name : names) {
    TableColumn& each = changed.columns[&column(name) - contents_->columns.data()];
    const bool was_text = std::exchange(each.is_text, false);
    bool has_words = false;
    for (Index row = 0; row < rows(); ++row) {
      if (is_missing(each, row)) continue;
      const bool is_word = std::isnan(each.values[row]);
      const auto is_it = [&](const auto& mark) {
        return equal_ignoring_case(mark, each.text[row]);
      };
      if (is_word ? std::ranges::any_of(marks, is_it) : numbers.contains(each.values[row])) {
        each.values[row] = NAN;
        if (!each.text.empty()) each.text[row].clear();
      } else if (is_word) {
        has_words = true;
      }
    }
    each.is_text = was_text && has_words;
  }
  return Table(std::move(changed));
}

std::string Table::summary() const {
  const Strings all = names();
  std::string lines = fmt::format("Read {} of {} from {}: {}.", counted(rows(), "row"),
                                  counted(std::ssize(all), "column"), source(), listed(all));
  for (const std::string& note : notes()) lines += "\n" + note;
  return lines;
}

}  // namespace reel::app
