#include <algorithm>
#include <cmath>
#include <reel/apps/formula/evaluate.hpp>
#include <reel/apps/table/nearest_name.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/tape.hpp>

namespace reel::app {
namespace {

using Kind = Formula::Kind;

template <class Map>
std::vector<std::string> keys_of(const Map& map) {
  std::vector<std::string> keys;
  for (const auto& entry : map) keys.push_back(entry.first);
  return keys;
}

class Evaluator {
 public:
  explicit Evaluator(const Scope& scope) : scope_(scope) {}

  Tensor floats(const Formula& formula) const {
    Tensor result = value(formula);
    return is_floating(result.dtype()) ? result : cast(result, scope_.dtype);
  }

 private:
  Tensor truth(const Formula& formula) const {
    Tensor result = value(formula);
    return result.dtype() == DType::boolean ? result : result != 0;
  }

  Tensor value(const Formula& formula) const {
    const bool has_name = formula.kind != Kind::number && formula.kind != Kind::operation;
    Tensor result = has_name && scope_.resolve ? scope_.resolve(formula) : Tensor{};
    if (!result.defined()) {
      result = formula.kind == Kind::number  ? scalar(formula.number, scope_.dtype)
               : formula.kind == Kind::name  ? look_up(formula)
               : formula.kind == Kind::index ? pick(formula)
                                             : apply(formula);
    }
    if (scope_.observe) scope_.observe(formula, result);
    return result;
  }

  Tensor apply(const Formula& formula) const {
    const std::vector<Formula>& operands = formula.operands;
    const std::string& name = formula.name;
    if (name == "-" && operands.size() == 1) return -floats(operands[0]);
    const Function& function = function_for(formula);
    const bool is_standard = !scope_.functions.contains(name);
    if (is_standard && (name == "^" || name == "pow") && is_constant(operands[1])) {
      return pow(floats(operands[0]), constant(operands[1]));  // x^2 is a product, not a power
    }
    Tensors arguments;
    for (const Formula& operand : operands) {
      const bool is_test = name == "&" || name == "|" || (name == "where" && arguments.empty());
      arguments.push_back(is_standard && is_test ? truth(operand) : floats(operand));
    }
    return call_at(formula, function, arguments);
  }

  // The engine's complaints, such as shapes that do not fit, get a place in the formula.
  static Tensor call_at(const Formula& formula, const Function& function, const Tensors& given) {
    try {
      return function.apply(given);
    } catch (const Error& error) {
      if (typeid(error) != typeid(Error)) throw;
      formula.span.refuse(error.what());
    }
  }

  static bool is_constant(const Formula& formula) {
    if (formula.kind == Kind::number) return true;
    return formula.kind == Kind::operation && std::ranges::all_of(formula.operands, is_constant);
  }

  static double constant(const Formula& formula) {
    const Untaped untaped;
    return evaluate(formula, {}).item();
  }

  const Function* find_function(std::string_view name) const {
    for (const Functions* functions : {&scope_.functions, &standard_functions()}) {
      const auto found = functions->find(name);
      if (found != functions->end()) return &found->second;
    }
    return nullptr;
  }

  const Function& function_for(const Formula& call) const {
    const Function* function = find_function(call.name);
    if (!function) refuse_function(call);
    if (function->arguments != call.operands.size()) {
      call.span.refuse(fmt::format("{} takes {} argument{}, not {}.", call.name,
                                   function->arguments, function->arguments == 1 ? "" : "s",
                                   call.operands.size()));
    }
    return *function;
  }

  [[noreturn]] void refuse_function(const Formula& call) const {
    if (scope_.values.contains(call.name)) {
      call.span.refuse(
          fmt::format("'{0}' is not a function. For a product, write {0}*(...).", call.name));
    }
    std::vector<std::string> known = keys_of(scope_.functions);
    for (const auto& [name, function] : standard_functions()) {
      if (name[0] >= 'a' && name[0] <= 'z') known.push_back(name);
    }
    const std::string bare = call.name.substr(call.name.rfind('.') + 1);  // as in np.exp
    call.span.refuse(
        fmt::format("there is no function '{}'.{}", call.name, did_you_mean(bare, known)));
  }

  Tensor look_up(const Formula& formula) const {
    const auto found = scope_.values.find(formula.name);
    if (found != scope_.values.end()) return found->second;
    formula.span.refuse(fmt::format("'{}' has no value.{}", formula.name, hint_for(formula.name)));
  }

  std::string hint_for(const std::string& name) const {
    if (find_function(name)) return fmt::format(" To call the function, write {}(...).", name);
    const auto is_known = [&](const std::string& part) {
      return scope_.values.contains(part) || part == "pi" || part == "π";
    };
    for (std::size_t cut = 1; cut < name.size(); ++cut) {
      if (is_known(name.substr(0, cut)) && is_known(name.substr(cut)))
        return fmt::format(" Did you mean '{}*{}'?", name.substr(0, cut), name.substr(cut));
    }
    std::vector<std::string> known = keys_of(scope_.values);
    if (equal_ignoring_case(name, "pi")) known.emplace_back("pi");
    std::string nearest = did_you_mean(name, known);
    if (!nearest.empty()) return nearest;
    if (name == "e") return " For e^x, write exp(x).";
    return scope_.advice.empty() ? "" : ' ' + scope_.advice;
  }

  Tensor pick(const Formula& formula) const {
    const Tensor source = look_up(formula);
    if (source.rank() == 0) formula.span.refuse("'" + formula.name + "' is a single number.");
    if (std::ssize(formula.operands) != source.rank()) {
      formula.span.refuse(fmt::format("'{}' has shape {}, so it needs one index for each axis.",
                                      formula.name, to_string(source.shape())));
    }
    const Tensor flat = positions(formula, source.shape());
    return gather(reshape(source, {source.size()}), tensor(flat.to_vector<Index>(), flat.shape()));
  }

  // Row-major and from 0. They are checked now, so that z[0] is not taken from the end.
  Tensor positions(const Formula& formula, const Shape& shape) const {
    const Untaped untaped;
    const Function next_axis{3, [](const Tensors& x) { return x[0] * x[1] + x[2] - 1; }};
    Tensor flat = scalar(0);
    for (int axis = 0; axis < shape.rank(); ++axis) {
      const Tensor given = cast(floats(formula.operands[axis]), DType::float64);
      const auto length = static_cast<double>(shape[axis]);
      for (double position : given.to_vector()) {
        if (position >= 1 && position <= length && position == std::floor(position)) continue;
        formula.operands[axis].span.refuse(
            fmt::format("an index of '{}' must be a whole number from 1 to {}, not {}.",
                        formula.name, length, position));
      }
      flat = call_at(formula, next_axis, {flat, scalar(length), given});
    }
    return flat;
  }

  const Scope& scope_;
};

}  // namespace

Tensor evaluate(const Formula& formula, const Scope& scope) {
  return Evaluator(scope).floats(formula);
}

double evaluate_number(const Formula& formula, const Scope& scope) {
  const Untaped untaped;
  const double number = evaluate(formula, scope).item();
  if (!std::isfinite(number)) formula.span.refuse("this is not a finite number.");
  return number;
}

}  // namespace reel::app
