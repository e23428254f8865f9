#include <cmath>
#include <reel/apps/formula/evaluate.hpp>
#include <reel/apps/formula/parser.hpp>
#include <reel/apps/table/table.hpp>
#include <reel/tests/apps/program.hpp>

namespace reel::testing {
namespace {

using Words = std::vector<std::string>;

Words small() { return {"--hidden", "8,8", "--points", "300", "--steps", "80"}; }

ProgramResult solve(const std::string& path, const TemporaryFolder& out, Words more = small()) {
  more.insert(more.begin(), {"solve", path, "--json", "--no-report", "--out", out.path("out")});
  return run_reel(more);
}

// The worst relative L2 error in solution.csv, of fields given as "u = formula".
double error_of(const std::string& path, const Words& exact, const Words& options = {}) {
  const TemporaryFolder out;
  const ProgramResult result = solve(path, out, options);
  INFO(result.output);
  CHECK(result.status == 0);
  const app::Table table = app::read_table(out.path("out/solution.csv"));
  app::Scope scope;
  for (const std::string& name : table.names()) scope.values[name] = table.numbers(name);
  double worst = 0;
  for (const std::string& text : exact) {
    const app::Statement field = app::parse_statement(text);
    const Tensor truth = evaluate(field.right, scope);
    worst = std::max(worst, (norm(evaluate(field.left, scope) - truth) / norm(truth)).item());
  }
  if (options.empty()) MESSAGE(path, ": ", worst, " in ", result.number("seconds"), " s");
  return worst;
}

std::string problem(const std::string& name) {
  return source_path("tests/apps/commands/problems/" + name + ".toml");
}

}  // namespace

TEST_CASE("solve takes the example, in SI units") {
  CHECK(error_of(source_path("apps/examples/quench.toml"),
                 {"T - 330 = 800*cos(40*x)*exp(-1600*45/(7850*490)*t)"}, small()) < 1e-4);
}

TEST_CASE("solve takes a periodic system, and normal derivatives on a region or a side") {
  const TemporaryFolder folder;
  const std::string system = folder.write("a.toml", R"toml(
    equations = ["u_x = v - u + sin(x)", "v_x + v = cos(x) - u"]
    conditions = "u, v periodic in x"
    domain.x = [0, "2*pi"])toml");
  CHECK(error_of(system, {"u = sin(x)", "v = cos(x)"}, small()) < 1e-4);
  for (const std::string shape : {"domain.x = [-1, 1]", "region = 'x^2 < 1'\ndomain.x = [-2, 2]"}) {
    const std::string path = folder.write(
        "b.toml", "equations = 'u_xx = u'\nconditions = 'u_n = x*exp(x) on boundary'\n" + shape);
    CHECK(error_of(path, {"u = exp(x)"}, small()) < 1e-4);
  }
}

TEST_CASE("solve infers an unknown, and uses a reference only for scoring") {
  const TemporaryFolder folder;
  const Tensor t = linspace(0, 600, 13);
  const Tensor cooling = 293 + 60 * exp(-0.004 * t);
  app::write_csv(folder.path("measured.csv"), {"t", "T"}, Tensors{t, cooling});
  app::write_csv(folder.path("double.csv"), {"T", "t"}, Tensors{2 * cooling, t});
  const std::string path =
      folder.write("cup.toml",
                   "\xEF\xBB\xBF"
                   "equations = ['T_t = -k*(T - 293)']\r\ndata = 'measured.csv'\r\n[domain]\r\nt = "
                   "[0, 600]\r\n[unknown]\r\nk = 0.01\r\n");
  Words options = small();
  options.insert(options.end(), {"--reference", folder.path("double.csv")});
  const ProgramResult scored = solve(path, folder, options);
  CHECK(scored.status == 0);
  CHECK(scored.number("unknown.k") / 0.004 == doctest::Approx(1).epsilon(1e-4));
  CHECK(scored.number("relative_l2") == doctest::Approx(0.5));
  CHECK(scored.number("residual") == solve(path, folder).number("residual"));

  folder.write("measured.csv", "t,T\n0,353\n700,296\n");
  CHECK(contains(solve(path, folder).text("error"), "line 3, column 1"));
  folder.write("measured.csv", "t,y\n0,353\n");
  CHECK(contains(solve(path, folder).text("error"), "needs a column for a field, T"));
}

TEST_CASE("solve exits with 1 if a condition is missing") {
  const TemporaryFolder folder;
  const ProgramResult result = solve(
      folder.write("a.toml",
                   "equations = 'u_xx = 1'\nconditions = 'u = 0 at x = 0'\ndomain.x = [0, 1]"),
      folder);
  CHECK(result.status == 1);
  CHECK(contains(result.text("untrusted"), "Is a condition missing?"));
  const std::string heat =
      "equations = 'u_t = u_xx'\nconditions = ['u = 0 at t = 0', 'u = t^2 at x = 0']\ndomain = {x "
      "= [0, 1], t = [0, 0.3]}";
  CHECK(contains(solve(folder.write("b.toml", heat), folder).text("untrusted"),
                 "fewer conditions than derivatives in x"));
}

TEST_CASE("solve names the place and the cause of a slip") {
  const TemporaryFolder folder;
  const auto refuses = [&](const std::string& lines, const std::string& message) {
    const ProgramResult result =
        solve(folder.write("a.toml", lines + "\n[domain]\nx = [0, 1]"), folder);
    INFO(result.output);
    CHECK(result.status == 2);
    CHECK(contains(result.text("error"), message));
  };
  refuses("equations = ['u_xx = k']", "line 1, column 22: 'k' has no value");
  refuses("equations = [u_xx = 1]", "formulas in quotes");
  refuses("equation = ['u_xx = 1']", "Did you mean 'equations'?");
  refuses("equations = ['u_xx = u_t']", "'t' is not made of");
  refuses("equations = ['u_xxxxx = 1']", "up to the fourth");
  refuses("equations = ['u_x = v_x']", "each of the fields u, v");
  refuses("equations = ['u_x = mean(u)']", "cannot sum");
  refuses("equations = ['u_x = u']\nconditions = ['u = 0 at x = 2']", "outside the domain");
  refuses("equations = ['u_x = u']\nconditions = ['u = 0']", "line 2");
  refuses("equations = ['u_x = u']\n[constants]\nx = 1", "already has a meaning");
  refuses("equations = ['u_x = u']\n[constants]\nconditions = []", "before the first");
}

// Of the solver's defaults, only the step limit for large problems was chosen with these in view.
TEST_SUITE("slow") {
  TEST_CASE("held out: a string") {
    CHECK(
        error_of(
            problem("string"),
            {"u = 0.002*sin(pi*x/0.65)*cos(400*pi*t) + 0.0005*sin(3*pi*x/0.65)*cos(1200*pi*t)"}) <=
        1e-4);
  }
  TEST_CASE("held out: a soliton") {
    CHECK(error_of(problem("soliton"), {"u = 2/cosh(x - 4*t)^2"}) <= 1e-4);
  }
  TEST_CASE("held out: a disc") {
    CHECK(error_of(problem("disc"), {"u = exp(x)*cos(3*y)"}) <= 1e-4);
  }
  TEST_CASE("held out: Kovasznay's flow") {
    const std::string l = "(20 - sqrt(400 + 4*pi^2))";
    CHECK(error_of(problem("kovasznay"), {"u = 1 - exp(" + l + "*x)*cos(2*pi*y)",
                                          "v = " + l + "/(2*pi)*exp(" + l + "*x)*sin(2*pi*y)",
                                          "p = (1 - exp(2*" + l + "*x))/2"}) <= 1e-4);
  }
  TEST_CASE("held out: a plume") {
    CHECK(error_of(problem("plume"),
                   {"c = exp(-((x - 0.8*t)^2 + (y - 0.4*t)^2)/(0.2*(1 + t)))/(1 + t)"}) <= 1e-4);
  }
}

}  // namespace reel::testing
