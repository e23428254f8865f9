#include <algorithm>
#include <cmath>
#include <limits>
#include <reel/apps/commands/explain/worked_example.hpp>
#include <reel/apps/formula/evaluate.hpp>
#include <reel/apps/formula/parser.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/explain/tape_listing.hpp>
#include <reel/engine/ops/creation.hpp>

namespace reel::app {
namespace {

constexpr std::size_t most_variables = 50;
constexpr std::size_t longest_meaning = 40;

Scope scope_of(const Strings& names, const Tensors& inputs) {
  Scope scope{.advice = "Give it one with --at, as in --at x=1,y=2."};
  for (std::size_t i = 0; i < names.size(); ++i) scope.values[names[i]] = inputs[i];
  return scope;
}

Formula right_side(const std::string& text) {
  Statement statement = parse_statement(text);
  if (statement.relation == Statement::Relation::none) return std::move(statement.left);
  const Formula& left = statement.left;
  const bool is_title =
      left.kind == Formula::Kind::name ||
      (left.kind == Formula::Kind::call && !standard_functions().contains(left.name));
  if (statement.relation != Statement::Relation::equals || !is_title)
    left.span.refuse(
        "needs one formula, such as x*sin(y) or f = x*sin(y), with only a name before =.");
  return std::move(statement.right);
}

std::string shortened(const Span& span) {
  if (span.end - span.begin <= longest_meaning) return span.text();
  return Span{span.source, span.begin, span.begin + longest_meaning / 2}.text() + " ... " +
         Span{span.source, span.end - longest_meaning / 2, span.end}.text();
}

// Rounding a value v moves the result by up to epsilon |v| times the gradient of v.
double rounding_of(const WorkedExample& example) {
  double sum = std::abs(example.value);
  for (const SweepStep& step : example.sweep.steps) {
    const double term = std::abs(step.part.item() * example.tape[step.receiver].value.item());
    if (std::isfinite(term)) sum += term;
  }
  return sum * std::numeric_limits<double>::epsilon();
}

std::vector<double> items(const Tensors& scalars) {
  std::vector<double> numbers;
  for (const Tensor& scalar : scalars) numbers.push_back(scalar.item());
  return numbers;
}

}  // namespace

Tensor Problem::operator()(const Tensors& inputs) const {
  return evaluate(formula, scope_of(names, inputs));
}

Problem read_problem(const std::string& formula, const std::string& point) {
  Problem problem{right_side(formula)};
  for (Parser parser(point, "--at"); !parser.at_end();) {
    const Formula name = parser.name();
    if (std::ranges::count(problem.names, name.name) > 0) name.span.refuse("this is given twice.");
    if (name.span.text() == "pi" || name.span.text() == "π")
      name.span.refuse("this is a constant. For a variable of that name, use `backticks`.");
    if (problem.names.size() == most_variables)
      name.span.refuse(fmt::format("the limit is {} variables.", most_variables));
    parser.expect("=");
    problem.names.push_back(name.name);
    problem.point.push_back(scalar(evaluate_number(parser.expression())));
    if (!parser.accept(",")) parser.accept(";");  // a space will do too
  }
  return problem;
}

WorkedExample work_out(const Problem& problem) {
  Tape tape;
  const Recording& recording = tape.recording();
  std::map<Index, std::string> meanings;
  Tensors inputs;
  for (const Tensor& input : problem.point) {
    meanings[std::ssize(inputs)] = problem.names[inputs.size()];
    inputs.push_back(tape.watch(input));
  }
  Scope scope = scope_of(problem.names, inputs);
  scope.observe = [&](const Formula& part, const Tensor& value) {
    if (recording.holds(value))
      meanings.emplace(value.contents().origin.node, shortened(part.span));
  };
  const Tensor result = evaluate(problem.formula, scope);

  WorkedExample example{.diagram = diagram_of(tape),
                        .result = recording.holds(result) ? result.contents().origin.node : -1,
                        .sweep = trace_sweep(tape, result, inputs),
                        .value = result.item()};
  for (const Node& node : recording.nodes) {
    example.tape.push_back({label_of(recording, node.outputs[0]), to_string(recording, node),
                            meanings[std::ssize(example.tape)], node.outputs[0]});
  }
  example.gradient = items(example.sweep.gradients);
  example.rounding = rounding_of(example);
  for (const Tensor& slope : tape.gradient(result, inputs))
    example.hessian.push_back(items(tape.gradient(slope, inputs, After::sweep_again)));
  return example;
}

}  // namespace reel::app
