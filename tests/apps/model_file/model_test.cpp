#include <cmath>
#include <reel/apps/model_file/undetermined.hpp>
#include <reel/apps/table/contents.hpp>
#include <reel/engine/transforms.hpp>
#include <reel/prob/distributions/continuous.hpp>
#include <reel/prob/mcmc/density.hpp>
#include <reel/tests/support/testing.hpp>

namespace reel::app {
namespace {

using testing::close;
using testing::fails_with;

const std::string rows = "g,x,y,k,u\nb,1,0.5,1,7\na,2,1.5,0,5\nb,3,2.5,1,7\nc,5,2,3,9\n";

Model model_of(const std::string& text, const std::string& data = rows,
               const ModelOptions& options = {}) {
  const InputFile file("data", data);
  return build_model(parse_statements(text, "m"),
                     *(is_json(file) ? json_data(file) : table_data(read_table(file))), options);
}

Tensor last_term(const std::string& text, const Tensor& free, const std::string& data = rows) {
  return model_of(text, data).at(free).terms.back();
}

Tensor standard_normal(std::initializer_list<double> x) {
  return prob::Normal(0, 1).log_density(tensor(x));
}

std::string undetermined(const std::string& text) {
  const Model model = model_of(text);
  std::string words;
  for (const auto& advice : find_undetermined(model, Rng(1).normal({64, model.start.size()}))) {
    words += (advice.is_serious ? "serious: " : "") +
             advice.text.substr(0, advice.text.find_first_of(":;"));
  }
  return words;
}

TEST_CASE("a model's density is that of the same model in C++, in any order of lines") {
  const Tensor free = tensor({0.3, -0.2});
  const Tensor s = exp(scalar(-0.2));
  const Tensor expected =
      prob::Normal(1, 2).log_density(scalar(0.3)) + prob::Gamma(2, 3).log_density(s) - 0.2 +
      sum(prob::Normal(0.3 * tensor({1, 2, 3, 5}), s).log_density(log(tensor({0.5, 1.5, 2.5, 2}))));
  for (const char* text :
       {"a ~ normal(1, 2); s ~ gamma(2, 3); log(y) ~ normal(a*x, s)",
        "t ~ Normal(m, s); s ~ gamma(2, 3); m = a*X; t = log(Y); a ~ normal(1, 2)"}) {
    CHECK(close(model_of(text).target().log_density(free), expected));
  }
}

TEST_CASE("every continuous prior integrates to 1 over its free coordinate") {
  for (const std::string prior :
       {"normal(1, 2)", "student_t(9, 1, 1)", "laplace(0, 1)", "uniform(min(x), max(x))",
        "beta(2, 3)", "half_normal(2)", "half_cauchy(2)", "lognormal(0, 1)", "exponential(2)",
        "gamma(2, 3)", "inv_gamma(2, 3)", "mixture(0.3, normal(0, 1), normal(3, 2))"}) {
    const Model model = model_of("p ~ " + prior, rows, {.is_prior = true});
    const prob::Prepared density = prob::prepare_density(model.target(), false);
    double area = 0;
    double unused = 0;
    for (int i = -3000; i <= 3000; ++i) {
      const double free = 0.01 * i;
      area += 0.01 * std::exp(density.function(&free, &unused));
    }
    CAPTURE(prior);
    CHECK(area == doctest::Approx(1).epsilon(1e-4));
  }
}

TEST_CASE("every kind of line compiles, to the gradient that it has op by op") {
  for (const char* text :
       {"p ~ beta(1, 1); k ~ binomial(3, p); k > 0 ~ bernoulli(p)",
        "p ~ cauchy(0, 1); k ~ binomial_logit(u, p); k > 0 ~ bernoulli_logit(p)",
        "p ~ cauchy(0, 1); k ~ poisson_log(p)",
        "m ~ half_flat(); d ~ half_normal(5); k ~ negative_binomial(m, d); k ~ poisson(m*x)",
        "p[g] ~ dirichlet(2); g ~ categorical(p)",
        "a ~ flat(); b ~ flat(); g ~ categorical_logit(list(0, a, b*x))",
        "m[2] ~ ordered(normal(0, 2)); y ~ mixture(0.4, normal(m[1], 1), normal(m[2], 1))",
        "s ~ truncated(normal(1, 2), 0.5, inf); y ~ normal(0, s)",
        "t ~ truncated(gamma(2, 1), -inf, 3); y ~ normal(t, 1)",
        "r ~ gamma(2, 1); y ~ multi_normal(0, exp(-(x - column(x))^2/r) + diagonal(0*x + 0.1))",
        "b[2] ~ normal(0, 1); y ~ normal(dot(list(1, x), b), sd(y))",
        "w[g, 2] ~ normal(0, 1); y ~ normal(w[g, 1] + w[g, 2]*x, 1)",
        "top ~ half_flat(); t ~ uniform(0, top); 100*y ~ uniform(0, top)"}) {
    const std::string lines = text;
    CAPTURE(lines);
    const Model model = model_of(lines);
    const prob::Target target = model.target();
    const prob::Prepared density = prob::prepare_density(target, true);
    CHECK(density.eager_reason == "");
    const Tensor free = target.start + 0.1;
    std::vector<double> gradient(free.size());
    CHECK(std::isfinite(density.function(free.to_vector().data(), gradient.data())));
    CHECK(close(tensor(gradient), grad(target.log_density, free), 1e-9));
  }
}

TEST_CASE("each row meets its own group") {
  const Tensor z = tensor({10, 20, 30});
  const Tensor expected = standard_normal({19.5, 8.5, 17.5, 28});
  for (const std::string use :
       {"y ~ normal(z[g], 1)", "y ~ normal(z, 1)", "t = z + mean(z) - 20; y ~ normal(t[g], 1)"}) {
    CHECK(close(last_term("z[g] ~ flat();" + use, z), expected));
  }
  CHECK(close(last_term("z[u] ~ flat(); y ~ normal(z[u], 1)", z), expected));
  CHECK(close(last_term("z[3] ~ flat(); y ~ normal(z[g], 1)", z), expected));

  const std::string shuffled = "g,y\nc,30\na,10\nb,21\n";  // as many rows as groups
  CHECK(close(last_term("z[g] ~ flat(); t = 1*z; y ~ normal(t, 1)", z, shuffled),
              standard_normal({0, 0, 1})));
  CHECK(close(model_of("z[g] ~ normal(y, 1); y ~ normal(z, 1)", shuffled).at(z).terms[0],
              standard_normal({0, 1, 0})));
  CHECK(close(last_term("z[g] ~ flat(); y ~ normal(z[g] - z[h], 1)", z,
                        R"({"g": ["c", "a", "b"], "h": ["a", "c", "a"], "y": [20, -20, 11]})"),
              standard_normal({0, 0, 1})));
}

TEST_CASE("a group's prior may use a column that is constant within it") {
  CHECK(close(model_of("z[g] ~ normal(u, 1); y ~ normal(z[g], 1)").at(tensor({5, 7, 8})).terms[0],
              standard_normal({0, 0, 1})));
  CHECK(fails_with([] { model_of("b ~ flat(); z[g] ~ normal(b*x, 1); y ~ normal(z[g], 1)"); },
                   {"m, line 1, column 27", "data, line 4"}));
}

TEST_CASE("labels that look like slips are refused, and lines that change nothing get a warning") {
  const auto warnings = [](const std::string& labels, bool keep_labels = false) {
    return model_of("z[g] ~ normal(0, 1); y ~ normal(z, 1)",
                    R"({"y": [1, 2, 3], "g": )" + labels + "}", {.keep_labels = keep_labels})
        .warnings;
  };
  CHECK(fails_with([&] { warnings(R"(["north", "north", "nroth"])"); }, {"'nroth'", "one letter"}));
  CHECK(fails_with([&] { warnings(R"(["a", "A", "b"])"); }, {"letter case", "--keep-labels"}));
  CHECK(warnings(R"(["AA", "Aa", "aa"])", true).empty());
  CHECK(warnings("[3, 3, 3]").size() == 1);
  CHECK(warnings(R"(["site1", "site1", "site2"])").empty());
  CHECK(model_of("a ~ flat(); x ~ half_cauchy(5); y ~ normal(a, x)").warnings.size() == 1);
}

TEST_CASE("the start is where the priors are high") {
  const Model model = model_of(
      "a ~ normal(1e6, 1); b ~ normal(0, 1e6); c ~ gamma(0.001, 0.001); y ~ normal(a + b, c)");
  CHECK(close(model.start, tensor({1e6, 0, 0}), 1e-5));
}

TEST_CASE("a fault in a model is refused at its place") {
  const auto refused = [](const std::string& text, std::string_view place, std::string_view cause) {
    return fails_with([&] { model_of("a ~ normal(0, 1)\n" + text); }, {place, cause});
  };
  CHECK(refused("y ~ normal(a + b, 1)", "line 2, column 16", "no prior"));
  CHECK(refused("y ~ norml(a, 1)", "line 2, column 5", "'normal'"));
  CHECK(refused("y ~ half_cauchy(0, a)", "column 5", "half_cauchy(scale)"));
  CHECK(refused("y ~ normal(a, -1)", "column 15", "positive"));
  CHECK(refused("y ~ normal(a, k)", "column 15", "data, line 3, column 4"));
  CHECK(refused("log(k) ~ normal(a, 1)", "column 1", "data, line 3, column 4"));
  CHECK(refused("y ~ poisson_log(a)", "whole numbers", "data, line 2, column 3"));
  CHECK(refused("k ~ bernoulli_logit(a)", "value 3 is impossible", "data, line 5"));
  CHECK(refused("y/a ~ normal(0, 1)", "column 3", "only transform data"));
  CHECK(refused("y ~ normal(a*g, 1)", "column 14", "text"));
  CHECK(refused("z[3] ~ flat(); y ~ normal(z[x], 1)", "not 5", "data, line 5, column 2"));
  CHECK(refused("a ~ flat()", "line 2", "already given on line 1"));
  CHECK(refused("b = c; c = b + a", "line 2", "depends on itself"));
  CHECK(refused("x = 2*a", "line 2", "is in the data"));
  CHECK(refused("yy ~ normal(a, 1)", "observes nothing", "--prior"));
  CHECK(refused("n ~ poisson(2); y ~ normal(n, 1)", "line 2", "discrete"));
  CHECK(refused("z[3] ~ flat(); y ~ normal(z, 1)", "line 2", "4 values"));
  CHECK(refused("z[3] ~ flat(); y ~ normal(z[a], 1)", "column 29", "must be data"));
  CHECK(refused("z[1e9] ~ flat(); y ~ normal(a, 1)", "column 3", "at most"));
  CHECK(refused("mean(y) ~ normal(a*x, 1)", "line 2", "one value"));
  CHECK(refused("s ~ truncated(normal(a, 1), 0, inf); y ~ normal(a, s)", "column 22", "numbers"));
}

TEST_CASE("a fault in the data is refused at its place, if it is used") {
  const auto refused = [](const std::string& data, std::string_view place, std::string_view cause) {
    return fails_with([&] { model_of("a ~ flat(); y ~ normal(a, 1)", data); }, {place, cause});
  };
  CHECK(refused("{\"y\": [1,\n  null]}", "line 2, column 3", "missing"));
  CHECK(refused(R"({"y": [1, "NaN"]})", "line 1, column 11", "not a finite number"));
  CHECK(refused(R"({"y": [[1, 2], [3]]})", "column 17", "first row has 2"));
  CHECK(refused(R"({"y": [1, 2,]})", "column 13", "not JSON"));
  CHECK(refused(R"({"y": 1, "y": 2})", "line 1", "twice"));
  CHECK(refused(R"({"y": []})", "line 1", "empty"));
  CHECK(model_of("z[J] ~ flat(); y ~ normal(z, 1)",
                 "\xEF\xBB\xBF{\"J\": [2], \"y\": [true, 1e2], \"about\": {\"by\": null}}")
            .start.size() == 2);
  CHECK(
      fails_with([] { model_of("z[g] ~ flat(); y ~ normal(z, 1)", "g,y\n1,1\n2,1\n2o,1\n1,2\n"); },
                 {"line 4, column 1"}));
}

TEST_CASE("parameters that the data cannot determine are named, and no others") {
  CHECK(undetermined("a ~ normal(0, 1); b ~ normal(0, 1); y ~ normal(a, 1)") ==
        "The data cannot determine b");
  const std::string priors = "a ~ normal(0, 1); b ~ normal(0, 1); c ~ normal(0, 1);";
  for (const std::string mean : {"a + b + c*x", "a*b*x + c", "a*x + b*1e6*x + c"}) {
    CHECK(undetermined(priors + "y ~ normal(" + mean + ", 1)") ==
          "The data cannot determine a and b separately");
  }
  CHECK(undetermined("a ~ flat(); z[g] ~ flat(); y ~ normal(a + z[g], 1)")
            .starts_with("serious: The data cannot determine a, z[1], z[2] and z[3]"));
  for (const char* text :
       {"m ~ flat(); t ~ half_normal(1); z[g] ~ normal(0, 1); y ~ normal(m + t*z, 1)",
        "m ~ flat(); t ~ half_normal(1); z[g] ~ normal(m, t); y ~ normal(z, 1)",
        "a ~ flat(); b ~ flat(); y ~ normal(a + b*(x + 1e6), 1); next ~ normal(a, 1)",
        "t ~ uniform(0, 6); y ~ normal(x > t, 1)"}) {
    CHECK(undetermined(text) == "");
  }
}

}  // namespace
}  // namespace reel::app
