// NUTS with warm-up, in seconds for 1,000 effective draws of the slowest parameter.
#include <algorithm>
#include <reel/benchmarks/quick.hpp>
#include <reel/benchmarks/workload.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/distributions/continuous.hpp>
#include <reel/prob/distributions/discrete.hpp>
#include <reel/prob/mcmc/sampler.hpp>

namespace reel::bench {
namespace {

using namespace prob;

struct Schools {
  Tensor mu;
  Positive tau;
  Tensor eta;
};

Target schools() {
  const Tensor y = tensor({28, 8, -3, 7, -1, 1, 18, 12});
  const Tensor sigma = tensor({15, 10, 16, 11, 9, 11, 10, 18});
  const auto log_joint = [=](const Schools& p) {
    return Normal(0, 5).log_density(p.mu) + HalfCauchy(5).log_density(p.tau) +
           sum(Normal(0, 1).log_density(p.eta)) +
           sum(Normal(p.mu + p.tau * p.eta, sigma).log_density(y));
  };
  return make_target(log_joint, Schools{scalar(0), 1.0, zeros({8})});
}

Target logistic(Index rows, Index columns) {
  const auto numbers = [](int stream, const Shape& shape) {
    return uniform(stream, shape, DType::float64);
  };
  const Tensor x = numbers(1, {rows, columns});
  const Tensor y = (numbers(3, {rows}) + 1) / 2 < sigmoid(matmul(x, numbers(2, {columns})));
  const auto log_joint = [=](const Tensor& beta) {
    return sum(Normal(0, 1).log_density(beta)) +
           sum(BernoulliLogit(matmul(x, beta)).log_density(y));
  };
  return make_target(log_joint, zeros({columns}));
}

double median(const std::vector<double>& values) {
  const Tensor sorted = sort(tensor(values));
  return (sorted.at({(sorted.size() - 1) / 2}) + sorted.at({sorted.size() / 2})) / 2;
}

Measurement measure(const Settings& settings) {
  const std::string& model = settings.values.at("model");
  const bool is_schools = model == "schools";
  if (!is_schools && model != "logistic") fail("nuts", "has the models schools and logistic.");
  const Target target = is_schools ? schools() : logistic(settings["rows"], settings["cols"]);
  const SamplerOptions options{settings["chains"], settings["warmup"], settings["draws"]};

  std::optional<Sampler> sampler;
  Draws draws;
  Rng rng(1);
  const auto run = [&] {
    sampler->start(rng);
    sampler->run();
    draws = sampler->draws();
  };
  const double planning = seconds_for([&] { sampler.emplace(Algorithm::nuts, target, options); });
  Measurement measurement{.first_seconds = planning + seconds_for(run),
                          .planning_seconds = planning};

  std::vector<double> walls, sizes, units, gradients, checks;
  for (double total = 0;
       walls.size() < (quick ? 1 : 3) || (!quick && walls.size() < 15 && total < 3);) {
    total += walls.emplace_back(seconds_for(run));
    const std::vector<Summary> summaries = summarize(draws.table(), draws.names());
    sizes.push_back(std::ranges::min(summaries, {}, &Summary::ess_bulk).ess_bulk);
    units.push_back(1000 * walls.back() / sizes.back());
    gradients.push_back(walls.back() / static_cast<double>(draws.evaluations));
    checks.push_back(
        mean(is_schools ? draws["mu"] + draws["tau"] : sum(square(draws["x"]), 1)).item());
  }
  measurement.seconds = median(units);
  measurement.check = mean(tensor(checks)).item();
  measurement.extras = {{"seconds_per_gradient", median(gradients)},
                        {"run_seconds", median(walls)},
                        {"min_ess", median(sizes)}};
  if (!is_schools) {  // each gradient multiplies by X and by its transpose
    const auto entries = static_cast<double>(settings["rows"] * settings["cols"]);
    measurement.work = {4 * entries, 8 * entries, measurement.seconds / median(gradients)};
  }
  return measurement;
}

const bool added = add_workload({
    .name = "nuts",
    .summary = "1,000 effective draws by NUTS, with warm-up",
    .defaults = {{{"model", "schools"},
                  {"chains", "4"},
                  {"warmup", "1000"},
                  {"draws", "1000"},
                  {"rows", "1000"},
                  {"cols", "25"}}},
    .large = {{{"model", "logistic"}}},
    .measure = measure,
});

}  // namespace
}  // namespace reel::bench
