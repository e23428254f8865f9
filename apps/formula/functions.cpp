#include <numbers>
#include <reel/apps/formula/functions.hpp>
#include <reel/engine/ops.hpp>

namespace reel::app {
namespace {

using In = const Tensor&;

Function of_one(Tensor (*function)(In)) {
  return {1, [function](const Tensors& x) { return function(x[0]); }};
}

Function of_two(Tensor (*function)(const Operand&, const Operand&)) {
  return {2, [function](const Tensors& x) { return function(x[0], x[1]); }};
}

Functions make_functions() {
  using Entry = std::pair<const char*, Tensor (*)(In)>;
  const std::initializer_list<Entry> unary = {
      // clang-format off
      {"exp", exp}, {"expm1", expm1}, {"log", log}, {"ln", log}, {"log1p", log1p},
      {"sqrt", sqrt}, {"square", square}, {"sigmoid", sigmoid}, {"softplus", softplus},
      {"sin", sin}, {"cos", cos}, {"tan", tan}, {"asin", asin}, {"acos", acos}, {"atan", atan},
      {"arcsin", asin}, {"arccos", acos}, {"arctan", atan},
      {"sinh", sinh}, {"cosh", cosh}, {"tanh", tanh},
      {"asinh", asinh}, {"acosh", acosh}, {"atanh", atanh},
      {"erf", erf}, {"erfc", erfc}, {"erfinv", erfinv}, {"lgamma", lgamma}, {"digamma", digamma},
      {"normal_cdf", normal_cdf}, {"normal_quantile", normal_quantile},
      {"abs", abs}, {"relu", relu}, {"sign", sign}, {"step", step},
      {"floor", floor}, {"ceil", ceil}, {"round", round},
      // clang-format on
      {"log2", [](In x) { return log(x) / std::numbers::ln2; }},
      {"log10", [](In x) { return log(x) / std::numbers::ln10; }},
      {"logit", [](In p) { return log(p) - log1p(-p); }},
      {"sum", [](In x) { return sum(x); }},
      {"mean", [](In x) { return mean(x); }},
  };
  Functions functions = {
      {"+", of_two(operator+)},
      {"-", of_two(operator-)},
      {"*", of_two(operator*)},
      {"/", of_two(operator/)},
      {"<", of_two(operator<)},
      {"<=", of_two(operator<=)},
      {">", of_two(operator>)},
      {">=", of_two(operator>=)},
      {"==", of_two(operator==)},
      {"!=", of_two(operator!=)},
      {"&", {2, [](const Tensors& x) { return x[0] & x[1]; }}},
      {"|", {2, [](const Tensors& x) { return x[0] | x[1]; }}},
      {"pow", {2, [](const Tensors& x) { return pow(x[0], x[1]); }}},
      {"atan2", of_two(atan2)},
      {"min", of_two(minimum)},
      {"max", of_two(maximum)},
      {"minimum", of_two(minimum)},
      {"maximum", of_two(maximum)},
      {"clamp", {3, [](const Tensors& x) { return clamp(x[0], x[1], x[2]); }}},
      {"where", {3, [](const Tensors& x) { return where(x[0], x[1], x[2]); }}},
  };
  for (const auto& [name, function] : unary) functions[name] = of_one(function);
  functions["^"] = functions["pow"];
  return functions;
}

}  // namespace

const Functions& standard_functions() {
  static const Functions functions = make_functions();
  return functions;
}

}  // namespace reel::app
