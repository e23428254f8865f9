#include <cmath>
#include <reel/apps/formula/evaluate.hpp>
#include <reel/apps/formula/parser.hpp>
#include <reel/engine/compile/compile.hpp>
#include <reel/tests/support/files.hpp>
#include <reel/tests/support/testing.hpp>

using namespace reel;
using namespace reel::app;
using namespace reel::testing;

namespace {

Tensor value_of(const std::string& text) {
  return evaluate(parse_formula(text), {.values = {{"x", scalar(-2)},
                                                   {"sigma", scalar(3)},
                                                   {"z", tensor({10, 20, 30})},
                                                   {"m", matrix({{1, 2}, {3, 4}})},
                                                   {"group", tensor({3, 1})}}});
}

Verdict refused(const std::string& text, std::initializer_list<std::string_view> phrases) {
  return fails_with([&] { value_of(text); }, phrases);
}

}  // namespace

TEST_CASE("formulas have their usual values") {
  CHECK(close(value_of("-x^2 + 2^3^2 + 1/2 + x^-(1+2)"), -4 + 512 + 0.5 - 0.125));
  CHECK(close(value_of("(x < 0) + (x < 1) - (x > 0 | sigma)"), 1));
  CHECK(close(value_of("where(x, max(x, 1), 5) + clamp(x, 0, 1) + mean(z)"), 21));
  CHECK(close(value_of("log10(1000) + log2(8) + ln(exp(1)) + sigmoid(logit(0.25))"), 7.25));
  CHECK(close(value_of("atan2(1, x)"), std::atan2(1, -2)));
  CHECK(close(value_of("z[group] + m[2, 1]"), tensor({33, 13})));
  CHECK(evaluate_number(parse_formula("cos(pi)")) == -1);
}

TEST_CASE("a name that means nothing is pointed at, with what may have been meant") {
  CHECK(refused("x + sigam", {"column 5", "Did you mean 'sigma'?", "^^^^^"}));
  CHECK(refused("sqr(x)", {"Did you mean 'sqrt'?"}));
  CHECK(refused("np.exp(x)", {"Did you mean 'exp'?"}));
  CHECK(refused("xz", {"'x*z'"}));
  CHECK(refused("x(1 - x)", {"x*(...)"}));
  CHECK(refused("exp[x]", {"exp(...)"}));
  CHECK(refused("e^x", {"exp(x)"}));
  CHECK(refused("log(x, 2)", {"takes 1 argument, not 2"}));
  CHECK(refused("z[0]", {"column 3", "from 1 to 3"}));
  CHECK(refused("1 + z*group", {"column 5", "[3]", "[2]"}));
}

TEST_CASE("a command adds names and functions, and the result compiles in its own precision") {
  const Formula formula = parse_formula("twice(u_x) + 0.5*u^2 + z[2]");
  const Tensor z = tensor({1, 7}, DType::float32);
  const auto compiled = compile_closure([&](const Tensor& u) {
    return evaluate(
        formula,
        {.values = {{"u", u}, {"z", z}},
         .functions = {{"twice", {1, [](const Tensors& x) { return 2 * x[0]; }}}},
         .dtype = DType::float32,
         .resolve = [&](const Formula& part) { return part.name == "u_x" ? u + 1 : Tensor{}; }});
  });
  const Tensor result = compiled(tensor({2, 4}, DType::float32));
  CHECK(close(result, tensor({15, 25})));
  CHECK(result.dtype() == DType::float32);
  CHECK(compiled.eager_reason().empty());
}

TEST_CASE("the longest sum is evaluated") {
  std::string text = "x";
  while (text.size() + 2 <= longest_formula) text += "+x";
  CHECK(close(value_of(text), -10000));
}

TEST_CASE("the manual lists every function") {
  const std::string manual = contents_of(source_path("docs/formulas.md"));
  for (const auto& entry : standard_functions()) {
    const std::string name = entry.first;
    CAPTURE(name);
    if (std::isalpha(name[0])) CHECK(manual.find('`' + name + '`') != std::string::npos);
  }
}
