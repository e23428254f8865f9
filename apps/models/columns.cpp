#include <fmt/format.h>

#include <algorithm>
#include <reel/apps/models/columns.hpp>
#include <reel/apps/table/first_where.hpp>
#include <reel/apps/table/labels.hpp>
#include <reel/apps/table/nearest_name.hpp>
#include <reel/engine/ops.hpp>
#include <unordered_set>

namespace reel::app {
namespace {

constexpr Index most_labels = 1000;
constexpr Index most_labels_unasked = 100;

bool has(const Strings& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

Strings exact_names(const Table& table, const Strings& names) {
  Strings exact;
  std::unordered_set<std::string> seen;
  for (const std::string& name : names) {
    if (seen.insert(table.exact_name(name)).second) exact.push_back(table.exact_name(name));
  }
  return exact;
}

void leave_out(Session& session, const std::string& name, const std::string& reason) {
  session.say(fmt::format("Left out '{}': {}.", name, reason));
  session.set({"left_out", name}, reason);
}

// Why a column that the user did not ask for is no input, if so. Row numbers would leak the target
// of a table that is sorted by it.
std::string reason_to_skip(const Table& table, const std::string& name) {
  if (table.is_text(name) || equal_ignoring_case(name, "id")) {
    Strings cells = table.text(name);
    std::erase(cells, "");
    const Index distinct = std::ssize(std::unordered_set(cells.begin(), cells.end()));
    if (distinct > most_labels_unasked || (distinct > 2 && 2 * distinct > std::ssize(cells))) {
      return fmt::format(
          "with {} different values it looks like a name for each row. To use it, "
          "list it in --columns",
          distinct);
    }
    if (table.is_text(name)) return "";
  }
  try {
    return all(is_nan(table.numbers_or_nan(name))).item() != 0 ? "it has no values" : "";
  } catch (const Error& error) {
    throw Error(fmt::format("{} To leave this column out, name it in --exclude.", error.what()));
  }
}

}  // namespace

Column describe_column(const Table& table, const std::string& name, bool as_category) {
  Column column{table.exact_name(name)};
  if (as_category) {
    column.labels = table.categories(name).labels;
    if (std::ssize(column.labels) > most_labels) {
      fail(table.source(), "'{}' has {} different values, and the limit for categories is {}.",
           column.name, column.labels.size(), most_labels);
    }
  } else {
    const Tensor values = table.numbers(name);
    column.low = min(values).item();
    column.high = max(values).item();
  }
  return column;
}

Strings names_of(const Columns& columns) {
  Strings names;
  for (const Column& column : columns) names.push_back(column.name);
  return names;
}

Tensor values_in(const Table& table, const Column& column) {
  return column.is_category() ? table.categories(column.name, column.labels).codes
                              : table.numbers(column.name);
}

Tensor encode(const Tensor& values, const Column& column) {
  if (!column.is_category()) return unsqueeze(values, 1);
  return slice(one_hot(values, std::ssize(column.labels)), 1, 1, to_end);
}

Tensor encode(const Table& table, const Columns& columns) {
  if (std::ranges::none_of(columns, &Column::is_category)) return table.matrix(names_of(columns));
  Tensors parts;
  for (const Column& column : columns) parts.push_back(encode(values_in(table, column), column));
  return concat(parts, 1);
}

Strings feature_names(const Columns& columns) {
  Strings names;
  for (const Column& column : columns) {
    if (!column.is_category()) names.push_back(column.name);
    for (std::size_t label = 1; label < column.labels.size(); ++label) {
      names.push_back(column.name + '=' + column.labels[label]);
    }
  }
  return names;
}

Table without_gaps(Session& session, const Table& table, const Strings& names, bool drop_missing) {
  Table complete = table.complete_rows(names);
  if (complete.rows() == table.rows()) return complete;
  if (!drop_missing) {
    try {
      for (const std::string& name : names) describe_column(table, name, table.is_text(name));
    } catch (const MissingValue& error) {
      throw MissingValue(fmt::format("{} With --drop-missing they are left out.", error.what()));
    }
  }
  session.note_table(complete);
  return complete;
}

Option drop_missing_option(bool& drop_missing) {
  return {"--drop-missing", drop_missing, "Leave out rows that miss a value in a column used"};
}

Options InputOptions::options() {
  return {Option("DATA", path, "The table; - for standard input").input().required(),
          Option("--columns", columns, "The inputs. Default: all that can be used"),
          Option("--exclude", exclude, "Columns that are not inputs"),
          drop_missing_option(drop_missing)};
}

void InputOptions::check_labels(Session& session, const Table& table, const Column& column) const {
  if (keep_labels) return;
  const Tensor codes = values_in(table, column);
  const auto where = [&](Index row) { return table.where(row, column.name); };
  require_unlike_labels({column.labels, codes}, where);
  const Index count = std::ssize(column.labels);
  const auto lone = first_where(gather(scatter_add(ones_like(codes), codes, count), codes) == 1);
  if (!lone || table.rows() < 5 * count) return;
  session.warn(fmt::format("{}: no other row has '{}', so it is a category of its own.",
                           where(*lone), column.labels[codes.to_vector<Index>()[*lone]]));
}

Inputs InputOptions::read(Session& session, const std::string& target) const {
  const Table whole = session.read_table(path);
  const Strings targets = target.empty() ? Strings{} : Strings{whole.exact_name(target)};
  const Strings excluded = exact_names(whole, exclude);
  const Strings coded = exact_names(whole, categories);
  Strings names;
  for (const std::string& name : columns.empty() ? whole.names() : exact_names(whole, columns)) {
    if (has(targets, name) && !columns.empty()) {
      fail("--columns", "'{}' is the target, so it cannot be an input too.", name);
    }
    if (has(targets, name) || has(excluded, name)) continue;
    std::string reason = target.empty() && whole.is_text(name) ? "it is text" : "";
    if (reason.empty() && columns.empty() && !has(coded, name)) {
      reason = reason_to_skip(whole, name);
    }
    reason.empty() ? names.push_back(name) : leave_out(session, name, reason);
  }

  Strings used = names;
  used.insert(used.end(), targets.begin(), targets.end());
  Inputs inputs{without_gaps(session, whole, used, drop_missing)};
  for (const std::string& name : names) {
    Column column = describe_column(inputs.table, name, whole.is_text(name) || has(coded, name));
    if (column.is_category() ? column.width() == 0 : column.low == column.high) {
      leave_out(session, name, "it is the same in every row");
      continue;
    }
    if (column.is_category()) {
      session.say(fmt::format("'{}' has {} categories; the first is '{}'.", name,
                              column.labels.size(), column.labels[0]));
      check_labels(session, inputs.table, column);
    }
    inputs.columns.push_back(std::move(column));
  }
  if (inputs.columns.empty()) {
    fail(whole.source(), "has no column to use as an input: that takes {} that vary between rows.",
         target.empty() ? "numbers" : "numbers or categories, other than the target,");
  }
  inputs.x = encode(inputs.table, inputs.columns);
  session.figure("rows", inputs.table.rows());
  session.set("inputs", names_of(inputs.columns));
  return inputs;
}

}  // namespace reel::app
