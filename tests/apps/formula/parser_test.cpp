#include <random>
#include <reel/apps/formula/parser.hpp>
#include <reel/tests/support/testing.hpp>

using namespace reel;
using namespace reel::app;
using namespace reel::testing;

namespace {

std::string tree(const std::string& text) { return to_string(parse_formula(text)); }

Verdict refused(const std::string& text, std::initializer_list<std::string_view> phrases) {
  return fails_with([&] { parse_formula(text); }, phrases);
}

}  // namespace

TEST_CASE("operators bind as in mathematics") {
  CHECK(tree("a - b - c*d/e") == "((a - b) - ((c * d) / e))");
  CHECK(tree("-x^2") == "(-(x ^ 2))");
  CHECK(tree("a^b**c") == "(a ^ (b ^ c))");
  CHECK(tree("2^-x*y") == "((2 ^ (-x)) * y)");
  CHECK(tree("a + 1 < b & c >= 0 | d != 1") == "((((a + 1) < b) & (c >= 0)) | (d != 1))");
  CHECK(tree("beta*z[school, 2] + max(u_xx, .5)") == "((beta * z[school, 2]) + max(u_xx, 0.5))");
}

TEST_CASE("a formula as typed or pasted is the same as a clean one") {
  const std::vector<std::pair<std::string, std::string>> pairs = {
      {"−α × β ÷ γ · x – 1", "-α*β/γ*x-1"},
      {"2x + 3(x+1)(x-1)", "2*x + 3*(x+1)*(x-1)"},
      {"2x^2", "2*(x^2)"},
      {"x²y + x⁻¹", "x^2*y + x^-1"},
      {"2π√x", "2*pi*sqrt(x)"},
      {"2e3 + 2e-x + 1E-2 + 5.", "2000 + 2*e - x + 0.01 + 5"},
      {"\uFEFFx\u00A0≤\ty  # a note\r\n", "x<=y"},
      {"（ x ＋ １ ）", "x+1"},
      {"x.^2 .* [y + 1]", "x^2*(y+1)"},
      {"Sepal.Length + 温度", "`Sepal.Length` + `温度`"}};
  for (const auto& [typed, clean] : pairs) CHECK(tree(typed) == tree(clean));
  CHECK(parse_formula("`mass (kg) # 2`*pi + z[k] + sin(k)").names() ==
        std::vector<std::string>{"mass (kg) # 2", "z", "k"});
}

TEST_CASE("what is broken or ambiguous is refused at its column") {
  CHECK(refused("α + * β", {"formula, column 5", "\n  α + * β\n      ^"}));
  CHECK(refused("温度 + )", {"column 6", "\n         ^"}));
  CHECK(refused("sin(x", {"column 4", "never closed"}));
  CHECK(refused("x)", {"column 2", "never opened"}));
  CHECK(refused("", {"column 1", "the end"}));
  CHECK(refused("1/2x", {"column 4", "two ways"}));
  CHECK(refused("e^2x", {"column 4", "two ways"}));
  CHECK(refused("sin x", {"column 5", "f(x)"}));
  CHECK(refused("1,5*x", {"column 2", "point"}));
  CHECK(refused("0 < x < 1", {"column 7", "chain"}));
  CHECK(refused("where(x = 0, 1, 2)", {"=="}));
  CHECK(refused("|x|", {"abs(x)"}));
  CHECK(refused("1e999", {"range"}));
  CHECK(refused("1.2.3", {"not a number"}));
  CHECK(refused("1D5", {"power of ten"}));
  CHECK(refused("1_000", {"column 2"}));
  CHECK(refused("`a b", {"never closed"}));
  CHECK(refused("2\xD7x", {"UTF-8"}));
}

TEST_CASE("the limits are exact") {
  const auto nested = [](int depth) {
    return std::string(depth, '(') + "x" + std::string(depth, ')');
  };
  CHECK(tree(nested(deepest_nesting)) == "x");
  CHECK(refused(nested(deepest_nesting + 1), {"100 levels"}));
  CHECK(refused(std::string(5000, '-') + "x", {"100 levels"}));
  CHECK(tree(std::string(longest_formula, 'x')).size() == longest_formula);
  CHECK(refused(nested(1000000), {"limit is 10000"}));
}

TEST_CASE("model files and conditions") {
  const auto model = parse_statements(
      "\uFEFF# schools\r\nz[8] ∼ normal(0, 1);  # prior\r\n\r\na = z; log(y) ~ flat()", "m.txt");
  REQUIRE(model.size() == 3);
  CHECK(model[0].left.kind == Formula::Kind::index);
  CHECK(model[0].relation == Statement::Relation::distributed);
  CHECK(model[1].relation == Statement::Relation::equals);
  CHECK(model[2].right.span.text() == "flat()");
  CHECK(fails_with([&] { model[2].left.span.refuse("no."); }, {"m.txt, line 4, column 8: no."}));

  Parser condition("u_x = 0 at x = -1");
  CHECK(to_string(condition.statement().right) == "0");
  condition.expect("at");
  CHECK(to_string(condition.statement().right) == "(-1)");
  CHECK(condition.at_end());
}

TEST_CASE("random text is refused with a column, or prints as a formula with the same tree") {
  const std::vector<std::string> pieces = {"x", "y", "2", ".", "e", "f(", "(", ")", "[", "]", ",",
                                           "+", "−", "*", "/", "^", "²",  "√", "<", "&", " ", "#"};
  std::mt19937 random(1);
  int parsed = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    std::string text;
    for (auto count = 1 + random() % 7; count > 0; --count)
      text += pieces[random() % pieces.size()];
    std::string printed;
    try {
      printed = tree(text);
    } catch (const Error& error) {
      CHECK(std::string(error.what()).starts_with("formula, column "));
      continue;
    }
    ++parsed;
    CHECK(tree(printed) == printed);
  }
  CHECK(parsed > 100);
}
