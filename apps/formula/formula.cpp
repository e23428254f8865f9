#include <fmt/format.h>

#include <cmath>
#include <reel/apps/formula/formula.hpp>
#include <set>

namespace reel::app {

void Formula::walk(const std::function<void(const Formula&)>& visit) const {
  visit(*this);
  for (const Formula& operand : operands) operand.walk(visit);
}

std::vector<std::string> Formula::names() const {
  std::vector<std::string> found;
  std::set<std::string> seen;
  walk([&](const Formula& part) {
    const bool is_value = part.kind == Kind::name || part.kind == Kind::index;
    if (is_value && seen.insert(part.name).second) found.push_back(part.name);
  });
  return found;
}

std::string to_string(const Formula& formula) {
  using Kind = Formula::Kind;
  if (formula.kind == Kind::number)
    return fmt::format(fmt::runtime(std::signbit(formula.number) ? "({})" : "{}"), formula.number);
  if (formula.kind == Kind::name) return formula.name;
  const bool is_operation = formula.kind == Kind::operation;
  std::string inside = is_operation && formula.operands.size() == 1 ? formula.name : "";
  for (const Formula& operand : formula.operands) {
    if (&operand != formula.operands.data())
      inside += is_operation ? ' ' + formula.name + ' ' : ", ";
    inside += to_string(operand);
  }
  if (formula.kind == Kind::index) return formula.name + '[' + inside + ']';
  return (is_operation ? "(" : formula.name + '(') + inside + ')';
}

}  // namespace reel::app
