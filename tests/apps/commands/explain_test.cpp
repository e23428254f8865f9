#include <unistd.h>

#include <cmath>
#include <random>
#include <reel/apps/commands/explain/slope_check.hpp>
#include <reel/apps/commands/explain/worked_example.hpp>
#include <reel/tests/apps/program.hpp>

using namespace reel;
using namespace reel::testing;

namespace {

ProgramResult explain(const std::string& formula, const std::string& point) {
  return run_reel({"explain", formula, "--at", point, "--json", "--no-report"});
}

std::string smooth_formula(std::mt19937& random, int depth) {
  if (depth == 0) return random() % 3 > 0 ? "x" : fmt::format("{}", 0.25 * (1 + random() % 20));
  const std::vector<std::string> forms = {
      "({} + {})", "({} - {})", "({}*{})", "({}/(1 + {}^2))", "sin({})",        "tanh({})",
      "erf({})",   "atan({})",  "({}^3)",  "softplus({})",    "sqrt(1 + {}^2)", "exp(-{}^2)"};
  const std::string first = smooth_formula(random, depth - 1);
  const std::string second = smooth_formula(random, depth - 1);
  return fmt::format(fmt::runtime(forms[random() % forms.size()]), first, second);
}

// Clicks as a reader would, and notes after each click what the page shows.
constexpr auto driver = R"(<script>addEventListener('load', () => {
  const all = selector => [...document.querySelectorAll(selector)];
  const numbers = selector => all(selector).map(node => node.id.split('-')[2]).sort().join(',');
  let log = '';
  const note = () => log += '{' + [document.getElementById('step-rule').textContent,
      numbers('.node.active'), numbers('.edge.active'), all('.node.waiting').length,
      all('.gradient').map(text => text.textContent).filter(Boolean).sort().join(',')].join('|') + '}';
  for (const button of ['next', 'next', 'seed', 'next', 'last', 'back', 'back', 'first']) {
    document.getElementById('step-' + button).click();
    note();
  }
  dispatchEvent(new KeyboardEvent('keydown', {key: 'ArrowRight'}));
  note();
  document.body.textContent = log;
})</script>)";

}  // namespace

TEST_CASE("explain gives the value, the gradient and the Hessian") {
  const ProgramResult result = explain("f(x, y) = x*sin(y)", "x=−3, y=4/2");
  CHECK(result.status == 0);
  CHECK(result.number("value") == doctest::Approx(-3 * std::sin(2)));
  CHECK(result.number("gradient.x") == doctest::Approx(std::sin(2)));
  CHECK(result.number("gradient.y") == doctest::Approx(-3 * std::cos(2)));
  CHECK(result.number("hessian.x.x") == 0);
  CHECK(result.number("hessian.x.y") == doctest::Approx(std::cos(2)));
  CHECK(result.number("hessian.y.y") == doctest::Approx(3 * std::sin(2)));
  CHECK(!result.has("warnings"));
  CHECK(contains(run_reel({"explain", "-x^2", "--at", "x=3", "--no-report"}).output,
                 "g0 = g1 * (2 * %0)"));
}

TEST_CASE("the check against differences says what really holds at the point") {
  struct Case {
    std::string formula, x, verdict;
  };
  const std::vector<Case> cases = {
      {"x^2", "0", "agrees"},          {"x^0", "2", "agrees"},
      {"1 - cos(x)", "0", "agrees"},   {"log(x)", "1e-12", "agrees"},
      {"sin(x)", "1e6", "agrees"},     {"sin(1e6*x)", "1", "agrees"},
      {"exp(x)", "300", "agrees"},     {"1 + abs(x)", "1e-9", "agrees"},
      {"floor(x)", "0.999", "agrees"}, {"where(x > 0, sqrt(x), x)", "-1", "agrees"},
      {"abs(x)", "0", "kink"},         {"max(x, 1)", "1", "kink"},
      {"floor(x)", "1", "jump"},       {"x^1.5", "0", "edge"},
      {"x + 1e20", "1", "unclear"},    {"sqrt(x)", "0", "not finite"},
      {"log(x)", "-1", "not finite"},  {"relu(x) - relu(-x)", "0", "differs"}};
  for (const Case& one : cases) {
    CAPTURE(one.formula);
    const ProgramResult result = explain(one.formula, "x=" + one.x);
    CHECK(result.text("check.x.verdict") == one.verdict);
    CHECK(result.status == (one.verdict == "differs" ? 1 : 0));
  }
}

TEST_CASE("smooth formulas pass the check, and a slope that is wrong by 1% does not") {
  using Verdict = app::SlopeCheck::Verdict;
  std::mt19937 random(0);
  for (int trial = 0; trial < 600; ++trial) {
    const std::string formula = smooth_formula(random, 1 + trial % 4);
    const double x = static_cast<double>(random() % 401) / 100 - 2;
    const app::Problem problem = app::read_problem(formula, fmt::format("x={}", x));
    if (problem.formula.names().empty()) continue;
    const app::WorkedExample example = app::work_out(problem);
    const auto verdict = [&](double slope) {
      const auto f = [&](double at) { return problem({scalar(at)}).item(); };
      return app::check_slope(f, x, example.rounding, slope).verdict;
    };
    const double slope = example.gradient[0];
    CAPTURE(formula);
    CAPTURE(x);
    CHECK(verdict(slope) == Verdict::agrees);
    if (std::abs(slope) > 1e-3) CHECK(verdict(1.01 * slope) == Verdict::differs);
  }
}

TEST_CASE("a number that is not finite is traced to its step") {
  const ProgramResult steep = explain("1 + sqrt(x)", "x=0");
  CHECK(steep.text("gradient.x") == "inf");
  CHECK(contains(steep.text("warnings"), "the rule of %1 = sqrt(%0)"));
  const ProgramResult undefined = explain("2*log(x)", "x=-1");
  CHECK(undefined.text("value") == "nan");
  CHECK(contains(undefined.text("warnings"), "%1 = log(%0)"));
}

TEST_CASE("a long tape is explained without its drawing") {
  std::string formula = "y";
  for (int term = 0; term < 200; ++term) formula += "+x";
  const TemporaryFolder folder;
  const ProgramResult result =
      run_reel({"explain", formula, "--at", "x=1 y=2", "--json", "--out", folder.path("out")});
  CHECK(result.number("gradient.x") == 200);
  CHECK(contains(contents_of(folder.path("out/report.html")), "more than 120 operations"));
}

TEST_CASE("explain refuses bad input with status 2") {
  CHECK(contains(explain("x*y", "x=1").text("error"), "column 3: 'y' has no value"));
  CHECK(contains(explain("x", "x=1,5").text("error"), "Decimals take a point"));
  CHECK(contains(explain("x", "x=1,x=2").text("error"), "twice"));
  CHECK(explain("x", "x=1/0").status == 2);
  CHECK(explain("sin(x) = 1", "x=1").status == 2);
}

TEST_CASE("the report's buttons step through both passes in a browser") {
  for (const char* program : {"chromium", "dot"}) {
    if (app::Process({program, program[0] == 'd' ? "-V" : "--version"}).wait().status != 127)
      continue;
    fmt::print("skipped: the browser test needs {}\n", program);
    return;
  }
  const TemporaryFolder folder;
  const std::string name = "`</script><b>\"&\\N`";  // must stay text in the page and the drawing
  REQUIRE(run_reel({"explain", name + "*sin(" + name + ")", "--at", name + "=2", "--out",
                    folder.path("out")})
              .status == 0);
  const std::string page = contents_of(folder.path("out/report.html"));
  CHECK(!contains(page, "</script><b>"));

  std::vector<std::string> browser = {"chromium",
                                      "--headless",
                                      "--disable-gpu",
                                      "--disable-quic",
                                      "--no-first-run",
                                      "--disable-background-networking",
                                      "--disable-component-update",
                                      "--disable-sync",
                                      "--user-data-dir=" + folder.path("profile"),
                                      "--dump-dom",
                                      "file://" + folder.write("driven.html", page + driver)};
  if (geteuid() == 0) browser.emplace_back("--no-sandbox");  // root cannot start it otherwise
  const app::ProcessResult shown = app::Process(browser).wait();
  const std::size_t body = shown.output.find("<body>");
  REQUIRE_MESSAGE(body != std::string::npos, shown.errors);
  const std::string log = shown.output.substr(body);
  CAPTURE(log);
  CHECK(contains(log,
                 "{%0 = watch(2)|0||2|}"
                 "{%1 = sin(%0)|1|0|1|}"
                 "{g2 = 1|2||0|g2 = 1}"
                 "{g0 = g2 * %1|2|1|0|g0 = 0.909297,g2 = 1}"));
  CHECK(contains(log,
                 " = 0.0770038|||0|g0 = 0.0770038,g1 = 2,g2 = 1}"
                 "{g0 += g1 * cos(%0)|1|0|0|g0 = 0.0770038,g1 = 2,g2 = 1}"
                 "{g1 = g2 * %0|2|2|0|g0 = 0.909297,g1 = 2,g2 = 1}"));
  CHECK(contains(log, "|||3|}{%0 = watch(2)|0||2|}"));
}
