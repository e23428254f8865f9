#include <algorithm>
#include <cmath>
#include <reel/apps/model_file/groups.hpp>
#include <reel/apps/model_file/list_functions.hpp>
#include <reel/apps/table/contents.hpp>
#include <reel/apps/table/first_where.hpp>
#include <reel/apps/table/labels.hpp>
#include <reel/engine/ops.hpp>

namespace reel::app {
namespace {

using Kind = Formula::Kind;

Tensor first_rows(const Categories& categories) {
  const std::vector<Index> codes = categories.codes.to_vector<Index>();
  std::vector<Index> rows(categories.labels.size());
  for (Index row = std::ssize(codes) - 1; row >= 0; --row) rows[codes[row]] = row;
  return tensor(rows);
}

}  // namespace

void refuse_size(const Formula& formula) {
  formula.span.refuse(
      fmt::format("a model's parameters may have at most {} elements in all.", most_elements));
}

std::optional<Shape> Groups::align(ModelLine& line) {
  if (line.is(ModelLine::Role::definition)) {
    axes_[line.name] = {align(line.right)};
    return {};
  }
  std::vector<Operand> arguments;  // those that go element by element
  Group of_vector;
  for_each_distribution(line.right, [&](Formula& call) {
    const Family& family = family_of(call);
    for (Formula* argument : arguments_of(call)) {
      const Group group = align(*argument);
      if (family.kind == Family::Kind::plain || family.name == "truncated") {
        arguments.push_back({argument, group});
      } else if (family.name != "mixture" && of_vector.empty()) {
        of_vector = group;
        if (family.name == "multi_normal" && argument == call.operands.data())
          arguments.push_back({argument, group});
      }
    }
  });
  if (line.is(ModelLine::Role::observation)) {
    align_observation(line, arguments, of_vector);
    return {};
  }
  if (line.left.kind == Kind::name) {
    axes_[line.name] = {arguments.empty() ? of_vector : meet(arguments)};
    return {};
  }
  const Shape shape = declare(line);
  Group& last = axes_[line.name].back();
  if (!last.empty()) {
    align_prior(arguments, last);
  } else if (const Group shared = meet(arguments); !shared.empty()) {
    if (std::ssize(categories_of(shared).labels) == shape[shape.rank() - 1]) last = shared;
  }
  return shape;
}

Shape Groups::declare(ModelLine& line) {
  std::vector<Formula>& lengths = line.left.operands;
  if (lengths.empty() || lengths.size() > 4)
    line.left.span.refuse("a parameter has one to four lengths in its brackets.");
  Shape shape;
  double elements = 1;
  for (Formula& formula : lengths) {
    const Group group = list_named(formula).value_or("");
    if (group.empty()) align(formula);
    const Tensor given = group.empty()
                             ? evaluate(formula, model_.scope)
                             : scalar(static_cast<double>(categories_of(group).labels.size()));
    const double length = given.size() == 1 ? given.item() : NAN;
    if (!(length >= 1) || length != std::floor(length))
      formula.span.refuse("a length is a whole number from 1 up, or a column of group labels.");
    if (elements *= length; elements > most_elements) refuse_size(formula);
    shape.push_back(static_cast<Index>(length));
    axes_[line.name].push_back(group);
  }
  return shape;
}

// An argument with a value for each row gives each group that of its first row.
void Groups::align_prior(const std::vector<Operand>& arguments, const Group& group) {
  for (const Operand& argument : arguments) {
    if (argument.group == group) continue;
    if (!argument.group.empty()) spread(argument);
    if (!has_rows_of(group, argument)) continue;
    collapsed_.emplace_back(*argument.formula, group);
    pick(*argument.formula, "first rows of " + group, first_rows(categories_of(group)));
  }
}

void Groups::check_priors(const Scope& scope) const {
  for (const auto& [formula, group] : collapsed_) {
    const Categories& categories = categories_.at(group);
    const Tensor values = evaluate(formula, scope);
    const Tensor firsts = gather(gather(values, first_rows(categories)), categories.codes);
    const auto row = first_where(abs(values - firsts) > 1e-12 * abs(values));
    if (!row) continue;
    formula.span.refuse(fmt::format(
        "this must be the same in all the rows of a group of '{}', and it changes at {}.", group,
        data_.where(group, *row)));
  }
}

void Groups::align_observation(ModelLine& line, std::vector<Operand> arguments,
                               const Group& of_vector) {
  const Family& family = family_of(line.right);
  const std::optional<std::string> column = list_named(line.left);
  const bool is_text = column && data_.is_text(*column);
  if (family.kind == Family::Kind::choice && column && (is_text || !of_vector.empty())) {
    replace_by_codes(line.left, of_vector.empty() ? *column : of_vector, 1);
  } else if (family.name.starts_with("bernoulli") && is_text &&
             data_.categories(*column, {}).labels.size() == 2) {
    const Strings& labels = categories_of(*column).labels;
    model_.notes.push_back(
        fmt::format("In {}, '{}' is 0 and '{}' is 1.", *column, labels[0], labels[1]));
    replace_by_codes(line.left, *column, 0);
  } else {
    align(line.left);
  }
  arguments.push_back({&line.left, ""});
  meet(arguments);
}

Groups::Group Groups::align(Formula& formula) {
  if (formula.kind == Kind::number) return "";
  if (formula.kind == Kind::name || formula.kind == Kind::index) load(formula);
  if (formula.kind == Kind::name) {
    const std::vector<Group>& axes = axes_[formula.name];
    return axes.size() == 1 ? axes[0] : "";
  }
  if (formula.kind == Kind::index) {
    align_indices(formula);
    return "";
  }
  std::vector<Operand> operands;
  for (Formula& operand : formula.operands) operands.push_back({&operand, align(operand)});
  const bool is_list = formula.name == "list";
  if (!bind_list_function(formula, model_.scope)) return meet(operands);
  if (is_list) meet(operands);
  return formula.name == "cumsum" && !operands.empty() ? operands[0].group : "";
}

// The group of an element-by-element result. If it is not the operands' one group, it is by rows.
Groups::Group Groups::meet(const std::vector<Operand>& operands) {
  const auto first =
      std::ranges::find_if(operands, [](const Operand& o) { return !o.group.empty(); });
  if (first == operands.end()) return "";
  const auto is_other = [&](const Operand& other) {
    return other.group.empty() ? has_rows_of(first->group, other) : other.group != first->group;
  };
  if (std::ranges::none_of(operands, is_other)) return first->group;
  for (const Operand& operand : operands) {
    if (!operand.group.empty()) spread(operand);
  }
  return "";
}

void Groups::align_indices(Formula& formula) {
  const std::vector<Group> axes = axes_[formula.name];
  const Shape shape = model_.scope.values.at(formula.name).shape();
  for (int axis = 0; axis < std::ssize(formula.operands); ++axis) {
    Formula& index = formula.operands[axis];
    if (const Formula* varying = outline_.first_varying(index))
      varying->span.refuse("an index must be data, and this depends on a parameter.");
    const std::optional<std::string> column = list_named(index);
    if (column && axis < std::ssize(axes) && !axes[axis].empty()) {
      replace_by_codes(index, axes[axis], 1);
    } else if (column && data_.is_text(*column)) {
      const auto labels = std::ssize(categories_of(*column).labels);
      if (axis < shape.rank() && labels != shape[axis]) {
        index.span.refuse(
            fmt::format("'{0}' has {1} labels, but '{2}' has {3} elements. Declare it as {2}[{0}].",
                        index.name, labels, formula.name, shape[axis]));
      }
      replace_by_codes(index, *column, 1);
    } else {
      align(index);
      if (column && axis < shape.rank()) check_positions(formula, index, shape[axis]);
    }
  }
}

void Groups::check_positions(const Formula& formula, const Formula& index, Index length) const {
  const Tensor& given = model_.scope.values.at(index.name);
  const auto row = first_where((given < 1) | (given > length) | (given != floor(given)));
  if (!row) return;
  index.span.refuse(fmt::format(
      "an index of '{0}' must be a whole number from 1 to {1}, not {2}. See {3}. For one element "
      "to each distinct value, declare {0}[{4}].",
      formula.name, length, given.at({*row}), data_.where(outline_.columns.at(index.name), *row),
      index.name));
}

std::optional<std::string> Groups::list_named(const Formula& formula) const {
  const auto column = outline_.columns.find(formula.name);
  if (formula.kind != Kind::name || column == outline_.columns.end()) return {};
  return data_.is_list(column->second) ? std::optional(column->second) : std::nullopt;
}

const Categories& Groups::categories_of(const Group& group) {
  if (categories_.contains(group)) return categories_.at(group);
  const Categories& found = categories_[group] = data_.categories(group, {});
  model_.groups[group] = found.labels;
  if (!keep_labels_ && data_.is_text(group)) {
    require_unlike_labels(found, [&](Index row) { return data_.where(group, row); });
  }
  if (found.labels.size() == 1) {
    model_.warnings.push_back(fmt::format(
        "'{}' is {} in every row, so it makes one group. For a length, write the number itself.",
        group, excerpt(found.labels[0])));
  }
  return found;
}

bool Groups::has_rows_of(const Group& group, const Operand& operand) {
  return evaluate(*operand.formula, model_.scope).shape() == categories_of(group).codes.shape();
}

void Groups::load(const Formula& formula) {
  const auto column = outline_.columns.find(formula.name);
  if (column == outline_.columns.end() || model_.scope.values.contains(formula.name)) return;
  if (data_.is_text(column->second)) {
    formula.span.refuse(fmt::format(
        "'{0}' holds text, not numbers: see {1}. For an effect of each label, declare b[{0}] ~ "
        "normal(0, 10) and use b[{0}].",
        formula.name, data_.where(column->second, 0)));
  }
  model_.scope.values[formula.name] = data_.numbers(column->second);
}

// The new names have a backtick, which no typed name can have.
void Groups::replace_by_codes(Formula& formula, const Group& group, int first) {
  const std::string column = outline_.columns.at(formula.name);
  const Categories& known = categories_of(group);
  const Tensor codes = column == group ? known.codes : data_.categories(column, known.labels).codes;
  formula.name = fmt::format("{}`{}`{}", column, group, first);
  model_.scope.values[formula.name] = cast(codes, DType::float64) + first;
}

void Groups::pick(Formula& formula, const std::string& name, const Tensor& positions) {
  model_.scope.functions[name] = {1, [=](const Tensors& x) { return gather(x[0], positions); }};
  formula = Formula{.kind = Kind::call, .name = name, .operands = {formula}, .span = formula.span};
}

void Groups::spread(const Operand& operand) {
  pick(*operand.formula, "rows of " + operand.group, categories_of(operand.group).codes);
}

}  // namespace reel::app
