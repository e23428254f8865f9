// The examples of prob and of the program's own code. See reader.hpp.
#include <iostream>
#include <reel/apps/formula/evaluate.hpp>
#include <reel/apps/formula/parser.hpp>
#include <reel/apps/frame/demo.hpp>
#include <reel/apps/frame/execute.hpp>
#include <reel/apps/table/table.hpp>
#include <reel/prob/prob.hpp>
#include <reel/tests/docs/reader.hpp>

// These register a demo and a command, in this program only.
#include <extending-1.inc>
namespace reel::app::second_file {
namespace {
#include <extending-2.inc>
}  // namespace
}  // namespace reel::app::second_file

namespace reel::testing {
namespace {

using namespace prob;

// 50 noisy points of a decay.
struct WithData : Reader {
  Rng rng{1};
  Tensor x = unsqueeze(linspace(0, 4, 50), 1);
  Tensor y = 3 * exp(-0.5 * flatten(x)) + 0.05 * rng.normal({50});
  Tensor x_test = matrix({{2}, {9}});
};

Tensor two_clumps(Index rows, Index columns, Rng& rng) {
  return 0.3 * rng.normal({rows, columns}) + where(rng.bernoulli({rows, 1}, 0.5), 1.0, -1.0);
}

}  // namespace

namespace sampling {
#include <sampling-1.inc>
}

TEST_CASE_FIXTURE(Reader, "sampling.md") {
  sampling::program();
  CHECK(printed_after("\nmu ") == doctest::Approx(4.4).epsilon(0.1));
}

TEST_CASE_FIXTURE(WithData, "variational.md: a posterior") {
  x = flatten(x);
  y = 1 + 2 * x + 0.1 * rng.normal({50});
#include <variational-1.inc>
  CHECK(close(mean(slopes), 2, 0.02));
  CHECK(fit.is_trustworthy());
}

TEST_CASE("variational.md: the VAE") {
  Rng rng(1);
  const Tensor x = two_clumps(64, 10, rng);
  const Tensor validation = two_clumps(16, 10, rng);
  const Tensor x_test = two_clumps(4, 10, rng);
#include <variational-2.inc>
  CHECK(log_likelihoods.shape() == Shape{4});
  CHECK(mean(log_likelihoods).item() > -14.5);  // which independent normals reach
}

TEST_CASE_FIXTURE(WithData, "regression.md: curves") {
#include <regression-1.inc>
  CHECK(band.upper.shape() == Shape{100});
  CHECK(scores.rmse < 0.1);
  CHECK(close(model.parameters.rate, 0.5, 0.02));
}

TEST_CASE("regression.md: latent variables") {
  Rng rng(1);
  const Tensor x = two_clumps(100, 4, rng);
#include <regression-2.inc>
  CHECK(max(labels).item() == 1);
  CHECK(oddness.shape() == Shape{100});
}

TEST_CASE_FIXTURE(WithData, "gaussian-processes.md") {
  const auto truth = [](const Tensor& at) { return flatten(sin(6 * at) + at); };
  y = truth(x) + 0.05 * rng.normal({50});
#include <gaussian-processes-1.inc>
  CHECK(close(prediction.mean, truth(x_test), 0.05));
}

TEST_CASE_FIXTURE(Reader, "sensitivity.md") {
#include <sensitivity-1.inc>
  CHECK(close(local.scaled(), tensor({4, 10})));
  CHECK(indices.first.at({0}) > indices.first.at({1}));
}

TEST_CASE_FIXTURE(WithData, "surrogates.md: a surrogate") {
  const Inputs inputs{Input::uniform("time", 0, 4)};
  const Tensor x_new = x_test;
#include <surrogates-1.inc>
  CHECK(close(select(prediction.mean, 0, 0), 3 * std::exp(-1), 0.05));
  CHECK(guesses.to_vector() == std::vector<double>{0, 1});
}

TEST_CASE("surrogates.md: optimisation") {
  const auto run = [](const Tensor&) { return tensor({3, 1, NAN, 2}); };
#include <surrogates-2.inc>
  CHECK(best.run == 1);
}

TEST_CASE("generative.md: flows, diffusion and GANs") {
  Rng rng(1);
  const Tensor x = two_clumps(64, 2, rng);
  const Tensor labels = rng.integers({64}, 10);
#include <generative-1.inc>
  CHECK(mean(log_p).item() > -2.9);  // which independent normals reach
  CHECK(sevens.shape() == Shape{3, 2});
  CHECK(discrepancy < 0.2);
}

TEST_CASE("generative.md: a flow as a variational family") {
  Rng rng(1);
  const auto density = [](const Tensor& at) { return sum(Normal(3, 2).log_density(at)); };
  const Target target = make_target(density, zeros({2}));
#include <generative-2.inc>
  CHECK(fit.is_trustworthy());
}

TEST_CASE("generative.md: a causal transformer") {
  Rng rng(1);
  const Index vocabulary = 5;
  const Index length = 4;
  const Tensor tokens = rng.integers({16, length}, vocabulary);
  const Tensor prompts = slice(tokens, 1, 0, 2);
#include <generative-3.inc>
  CHECK(continued.shape() == Shape{16, 20});
}

TEST_CASE("generative.md: policy gradient") {
  Rng rng(1);
#include <generative-5.inc>
  CHECK(mean(returns).item() > 200);
}

constexpr auto cars = "origin,weight,power,fuel\nJapan,950,60,5\nItaly,1200,90,7\n";

TEST_CASE_FIXTURE(Reader, "files.md: tables") {
  using namespace app;
  folder.write("cars.csv", cars);
#include <files-1.inc>
  CHECK(close(x, matrix({{950, 60}, {1200, 90}})));
  CHECK(close(origin.codes, indices({1, 0})));
  CHECK(contents_of("out.csv") == "origin,fuel\nJapan,5\nItaly,7\n");
}

TEST_CASE("formulas.md") {
  using namespace app;
  const Tensor a = scalar(3);
  const Tensor k = scalar(0.5);
  const Tensor t = linspace(0, 1, 5);
#include <formulas-1.inc>
  CHECK(close(y, a * exp(-k * t)));
}

TEST_CASE_FIXTURE(Reader, "extending.md") {
  const auto entry = [](const std::string& name) {
    return *std::ranges::find(app::commands(), name, &app::CommandEntry::name);
  };
  auto& command = dynamic_cast<app::second_file::Mean&>(*entry("mean").command);
  command.data = folder.write("cars.csv", cars);
  command.column = "fuel";
  CHECK(app::execute(entry("mean"), {.json = true, .no_report = true}) == 0);
  CHECK(printed_after("\"mean\":") == 6);

  struct Squares : app::Command {
    void run(app::Session& session) override {
      app::Demo demo(session, "", app::Effort::quick);
      std::ranges::find(app::demos(), "squares", &app::DemoEntry::name)->run(demo);
    }
  };
  CHECK(app::execute({.name = "squares", .command = std::make_shared<Squares>()}, {}) == 0);
  CHECK(contains(contents_of("reel-out/squares/results.csv"), "mean,"));
}

}  // namespace reel::testing
