#include <cmath>
#include <reel/apps/model_file/checks.hpp>
#include <reel/apps/table/first_where.hpp>
#include <reel/engine/ops.hpp>

namespace reel::app {
namespace {

using prob::Support;

Index largest(const Tensor& x) {
  return static_cast<Index>(argmax(flatten(cast(x, DType::float64))).item());
}

double element_of(const Tensor& x, Index element) { return flatten(x).at({element}); }

std::string size_in_words(const Shape& shape) {
  if (shape.rank() > 1) return "shape " + to_string(shape);
  return shape.elements() == 1 ? "one value" : fmt::format("{} values", shape[0]);
}

}  // namespace

std::string Checks::see(const Formula& formula, const Shape& shape, Index element) const {
  for (const std::string& name : formula.names()) {
    const auto column = outline.columns.find(name);
    if (column != outline.columns.end() && scope.values.at(name).shape() == shape)
      return fmt::format(" See {}.", data.where(column->second, element));
  }
  return "";
}

void Checks::finite(const Formula& formula, const Tensor& value) const {
  if (const auto bad = first_where(!is_finite(value))) {
    formula.span.refuse(fmt::format("this is {}, not a finite number.{}", element_of(value, *bad),
                                    see(formula, value.shape(), *bad)));
  }
}

// The library checks arguments that are plain numbers, so it is given each constant's extremes.
void Checks::arguments(Formula& call) const {
  const Family& family = family_of(call);
  if (family.name == "truncated" || family.name == "ordered") {
    if (const Formula* varying = outline.first_varying(call)) {
      varying->span.refuse(fmt::format("{} takes numbers and data only, and '{}' is neither.",
                                       family.name, varying->name));
    }
  }
  if (family.kind != Family::Kind::plain) return;
  Family::Arguments given;
  for (const Formula& operand : call.operands) given.emplace_back(evaluate(operand, scope));
  for (std::size_t position = 0; position < given.size(); ++position) {
    const Formula& operand = call.operands[position];
    if (outline.first_varying(operand)) continue;
    const Tensor value = given[position].tensor();
    for (const Index suspect : {largest(-value), largest(value), largest(value != floor(value))}) {
      given[position] = element_of(value, suspect);
      try {
        family.make(given);
      } catch (const Error& error) {
        operand.span.refuse(error.what() + see(operand, value.shape(), suspect));
      }
    }
    if (value.rank() > 0) given[position] = value;
  }
}

// Broadcasting the left side would count each of its values several times.
void Checks::fit(const ModelLine& line, const prob::Distribution& distribution) const {
  const Family& family = family_of(line.right);
  const bool has_vectors = family.kind == Family::Kind::vector;
  if ((has_vectors || family.name == "ordered") && line.shape.rank() == 0)
    line.left.span.refuse(fmt::format("{} describes a list, such as p[3].", family.name));
  const Shape batch = line.batch_shape();
  if (broadcasts_to(distribution.batch_shape(), batch)) return;
  line.right.span.refuse(fmt::format(
      "{} has {}, but its distribution has {}. For one in each group of a column, declare and use "
      "z[column].",
      line.name, size_in_words(batch), size_in_words(distribution.batch_shape())));
}

void Checks::observed(const ModelLine& line, const prob::Distribution& distribution) const {
  const Family& family = family_of(line.right);
  const Tensor values = evaluate(line.left, scope);
  finite(line.left, values);
  if (distribution.support().kind != Support::Kind::discrete) return;
  if (const auto bad = first_where(values != floor(values))) {
    line.left.span.refuse(fmt::format("{} needs whole numbers, not {}.{}", family.name,
                                      element_of(values, *bad), see(line.left, line.shape, *bad)));
  }
}

void Checks::terms(const Model& model, const Model::Point& point) const {
  for (std::size_t i = 0; i < model.lines.size(); ++i) {
    const ModelLine& line = model.lines[i];
    const Tensor& term = point.terms[i];
    const auto bad = term.defined() ? first_where(!is_finite(term)) : std::nullopt;
    if (!bad) continue;
    const bool is_observed = line.is(ModelLine::Role::observation);
    const std::string advice =
        line.varies ? " If other values would do, give them with --start." : "";
    if (is_observed && term.shape() == line.shape && !std::isnan(element_of(term, *bad))) {
      line.left.span.refuse(fmt::format(
          "the value {} is impossible under {}.{}{}", element_of(evaluate(line.left, scope), *bad),
          line.right.span.text(), see(line.left, line.shape, *bad), advice));
    }
    line.right.span.refuse(
        fmt::format("this gives {} no finite density: an argument is out of range, or not a "
                    "number.{}{}",
                    line.name, see(line.right, term.shape(), *bad), advice));
  }
}

}  // namespace reel::app
