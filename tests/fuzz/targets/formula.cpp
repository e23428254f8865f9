// Formulas, with their values and slopes, and the files of inputs that are written in them.
#include <reel/apps/formula/evaluate.hpp>
#include <reel/apps/formula/parser.hpp>
#include <reel/apps/runs/inputs_file.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/tape.hpp>
#include <reel/tests/fuzz/fuzz.hpp>

namespace reel::fuzz {
namespace {

// A name's first letter decides whether it is a number, a list or a matrix.
void differentiate(const app::Formula& formula) {
  static const Tensors kinds{scalar(2), tensor({1, 2, 3}), matrix({{1, 0, -1}, {0.5, 2, 3}})};
  Tape tape;
  app::Scope scope;
  Tensors variables;
  for (const std::string& name : formula.names()) {
    if (name == "unknown") continue;
    variables.push_back(tape.watch(kinds[static_cast<unsigned char>(name[0]) % kinds.size()]));
    scope.values[name] = variables.back();
  }
  tape.gradient(sum(evaluate(formula, scope)), variables, After::close);
}

}  // namespace

void read(const std::string& bytes) {
  if (bytes.find('~') != std::string::npos) attempt([&] { app::parse_inputs(bytes, "inputs"); });
  for (const app::Statement& statement : app::parse_statements(bytes, "file")) {
    const bool has_right = statement.relation != app::Statement::Relation::none;
    const app::Formula& formula = has_right ? statement.right : statement.left;
    require(!to_string(formula).empty(), "a formula can be printed");
    attempt([&] { differentiate(formula); });
  }
}

}  // namespace reel::fuzz
