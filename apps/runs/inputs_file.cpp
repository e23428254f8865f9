#include <fmt/format.h>

#include <algorithm>
#include <reel/apps/formula/evaluate.hpp>
#include <reel/apps/formula/parser.hpp>
#include <reel/apps/runs/inputs_file.hpp>
#include <reel/apps/table/nearest_name.hpp>
#include <reel/apps/table/whole_file.hpp>
#include <reel/engine/ops/creation.hpp>

namespace reel::app {
namespace {

using prob::Input;
using Name = const std::string&;
using Given = const std::vector<double>&;

constexpr std::size_t most_inputs = 10'000;

struct Family {
  std::string name;
  Strings arguments;
  Input (*make)(Name, Given);

  std::string form() const { return fmt::format("{}({})", name, fmt::join(arguments, ", ")); }
};

std::vector<Family> families() {
  return {
      {"uniform", {"low", "high"}, [](Name n, Given x) { return Input::uniform(n, x[0], x[1]); }},
      {"log_uniform",
       {"low", "high"},
       [](Name n, Given x) { return Input::log_uniform(n, x[0], x[1]); }},
      {"triangular",
       {"low", "mode", "high"},
       [](Name n, Given x) { return Input::triangular(n, x[0], x[1], x[2]); }},
      {"normal", {"mean", "sd"}, [](Name n, Given x) { return Input::normal(n, x[0], x[1]); }},
      {"log_normal",
       {"mean of log", "sd of log"},
       [](Name n, Given x) { return Input::log_normal(n, x[0], x[1]); }},
      {"truncated_normal",
       {"mean", "sd", "low", "high"},
       [](Name n, Given x) { return Input::truncated_normal(n, x[0], x[1], x[2], x[3]); }},
  };
}

std::string all_forms(std::string_view separator) {
  Strings forms;
  for (const Family& family : families()) forms.push_back(family.form());
  return fmt::to_string(fmt::join(forms, separator));
}

// LogNormal and lognormal are log_normal.
Family family_of(const Formula& call) {
  const auto bare = [](std::string name) {
    std::erase(name, '_');
    return name;
  };
  Strings names;
  for (const Family& family : families()) {
    if (equal_ignoring_case(bare(family.name), bare(call.name))) return family;
    names.push_back(family.name);
  }
  call.span.refuse(fmt::format("this is not a distribution.{} They are {}.",
                               did_you_mean(call.name, names), all_forms(", ")));
}

Input varied_input(const Statement& line, const Scope& scope) {
  const Formula& call = line.right;
  const Family family = family_of(call);
  if (call.kind != Formula::Kind::call || call.operands.size() != family.arguments.size())
    call.span.refuse(fmt::format("write {}, with points for decimals.", family.form()));
  std::vector<double> numbers;
  numbers.reserve(call.operands.size());
  for (const Formula& operand : call.operands) numbers.push_back(evaluate(operand, scope).item());
  try {
    return family.make(line.left.name, numbers);
  } catch (const Error& error) {
    call.span.refuse(error.what());
  }
}

void check_form(const Statement& line, const Strings& earlier) {
  const Formula& left = line.left;
  if (left.kind != Formula::Kind::name || line.relation == Statement::Relation::none) {
    left.span.refuse(
        "needs a line such as x ~ uniform(0, 1) or g = 9.81. An unusual name goes between "
        "`backticks`.");
  }
  if (earlier.size() == most_inputs)
    left.span.refuse(fmt::format("the limit is {} inputs.", most_inputs));
  if (equal_ignoring_case(left.name, "id")) left.span.refuse("id numbers the runs. Rename this.");
  if (std::ranges::count(earlier, left.name) > 0) left.span.refuse("this input is given twice.");
  const auto is_called = [&](const Family& family) { return family.name == line.right.name; };
  if (line.relation == Statement::Relation::equals && line.right.kind == Formula::Kind::call &&
      std::ranges::any_of(families(), is_called))
    line.right.span.refuse("write ~ before a distribution; = holds an input fixed.");
}

}  // namespace

InputsFile parse_inputs(std::string_view text, const std::string& source) {
  InputsFile file;
  Scope scope{.advice = "Only inputs fixed with = on an earlier line may be used."};
  for (const Statement& line : parse_statements(text, source)) {
    check_form(line, file.names);
    file.names.push_back(line.left.name);
    if (line.relation == Statement::Relation::distributed) {
      file.varied.push_back(varied_input(line, scope));
      continue;
    }
    const double value = evaluate_number(line.right, scope);
    file.fixed.emplace_back(line.left.name, value);
    scope.values[line.left.name] = scalar(value);
  }
  if (file.varied.empty()) fail(source, "varies no input. Add a line such as x ~ uniform(0, 1).");
  return file;
}

InputsFile read_inputs(Session& session, const std::string& path) {
  InputsFile file = parse_inputs(whole_file(InputFile(path), "a file of inputs"), path);
  session.note_input(
      path, fmt::format("{} varied and {} fixed inputs.", file.varied.size(), file.fixed.size()));
  return file;
}

std::string inputs_help() {
  return "INPUTS is a text file with a line for each input of your simulator:\n"
         "  length ~ uniform(1, 2)\n"
         "  load ~ normal(500, 40)   # a comment\n"
         "  gravity = 9.81           # held fixed\n"
         "Inputs are independent. The distributions are\n  " +
         all_forms("\n  ") + '\n';
}

}  // namespace reel::app
