// The acceleration of gravity from a falling ball. The distance g t^2 / 2 is linear in g, so with a
// normal prior and normal errors the posterior is known exactly, and every method can be checked.
#include <reel/apps/frame/demo.hpp>
#include <reel/apps/table/table.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/distributions/continuous.hpp>
#include <reel/prob/mcmc/sampler.hpp>
#include <reel/prob/variational/laplace.hpp>
#include <reel/prob/variational/variational.hpp>

namespace reel::app {
namespace {

using prob::Normal;

constexpr double prior_mean = 10, prior_sd = 1;  // m/s^2
constexpr double error_sd = 0.1;                 // m

struct Fall {
  Tensor g = scalar(prior_mean);
};

// If the ball's first speed is unknown too, the two are correlated, which mean-field cannot show.
void show_correlation(Demo& demo, const Tensor& time, const Tensor& distance, Rng& rng) {
  struct Throw {
    Tensor g = scalar(prior_mean), speed = scalar(0);
  };
  const auto log_joint = [&](const Throw& at) {
    const Tensor expected = at.speed * time + at.g * square(time) / 2;
    return Normal(prior_mean, prior_sd).log_density(at.g) + Normal(0, 1).log_density(at.speed) +
           sum(Normal(expected, error_sd).log_density(distance));
  };
  const auto full = prob::variational(log_joint, Throw{}, rng);
  const auto narrow = prob::variational(log_joint, Throw{}, rng,
                                        {.kind = prob::GaussianKind::mean_field, .draws = 20000});
  const char* beside = "when the first speed is unknown too";
  demo.report.section("Two unknowns");
  demo.metric("full_rank_sd", full.gaussian.sd().at({0}), beside);
  demo.metric("mean_field_sd", narrow.gaussian.sd().at({0}), beside);
  demo.metric("mean_field_pareto_k", narrow.pareto_k, "above 0.7 means a poor fit");
  demo.report.plot("With an unknown first speed", "g (m/s²)", "first speed (m/s)")
      .points(full["g"], full["speed"], "full rank")
      .points(slice(narrow["g"], 0, 0, 1000), slice(narrow["speed"], 0, 0, 1000), "mean-field")
      .caption("Mean-field finds the centre, but is far too sure of it.");
}

void run(Demo& demo) {
  Rng rng(demo.seed);
  Tensor time = linspace(0.1, 1, 10);
  Tensor distance = 9.81 * square(time) / 2 + error_sd * rng.normal({10});
  if (!demo.data.empty()) {
    const Table table = demo.read_table(demo.data);
    time = table.numbers("time");
    distance = table.numbers("distance");
  }
  const Tensor slope = square(time) / 2;
  const auto log_joint = [&](const Fall& at) {
    return Normal(prior_mean, prior_sd).log_density(at.g) +
           sum(Normal(at.g * slope, error_sd).log_density(distance));
  };

  const double precision = 1 / (prior_sd * prior_sd) + sum(square(slope / error_sd)).item();
  const double true_sd = 1 / std::sqrt(precision);
  const double true_mean =
      (prior_mean / (prior_sd * prior_sd) + dot(slope, distance).item() / (error_sd * error_sd)) /
      precision;
  const Normal posterior(true_mean, true_sd);
  const double evidence =
      (log_joint({scalar(true_mean)}) - posterior.log_density(scalar(true_mean))).item();

  // Without the search, which would be exact here, all the work is left to the noisy gradients.
  const auto fit = prob::variational(log_joint, Fall{}, rng,
                                     {.tolerance = 0.003, .initial_sd = prior_sd, .search = false});
  const auto peak = prob::laplace(log_joint, Fall{}, rng);
  const auto chains = prob::nuts(log_joint, Fall{}, rng);
  for (const prob::Advice& advice : fit.advice) {
    advice.is_serious ? demo.distrust(advice.text) : demo.warn(advice.text);
  }

  Rows rows{{"exact", true_mean, true_sd, 0}};
  const auto add_row = [&](const char* method, double mean, double sd) {
    const double error = std::max(std::abs(mean - true_mean), std::abs(sd - true_sd)) / true_sd;
    rows.push_back({method, mean, sd, error});
    return error;
  };
  const double fit_mean = fit.gaussian.mean.item();
  const double fit_sd = fit.gaussian.sd().item();
  demo.metric("mean", fit_mean, exact(true_mean));
  demo.metric("sd", fit_sd, exact(true_sd));
  demo.metric("max_error", add_row("variational", fit_mean, fit_sd), "of those two, in sds");
  demo.metric("elbo", fit.elbo, exact(evidence));
  demo.metric("steps", static_cast<double>(fit.steps));
  add_row("Laplace", peak.gaussian.mean.item(), peak.gaussian.sd().item());
  demo.metric("nuts_error", add_row("NUTS", chains.summary("g").mean, chains.summary("g").sd),
              "from 4,000 draws");

  demo.report.section("One unknown");
  demo.table("The posterior of g", {"method", "mean", "sd", "largest error in sds"}, rows);
  const Tensor g = true_mean + true_sd * linspace(-4, 4, 200);
  demo.report.plot("Posterior", "g (m/s²)", "density")
      .histogram(chains["g"], "NUTS")
      .line(g, exp(Normal(fit_mean, fit_sd).log_density(g)), "variational")
      .reference(g, exp(posterior.log_density(g)));
  demo.report.plot("ELBO", "step", "estimate")
      .log_x()
      .history(fit.elbo_trace)
      .horizontal(evidence, "log evidence")
      .caption("Its noise vanishes as the fit becomes exact.");
  show_correlation(demo, time, distance, rng);
}

const bool registered = add_demo({
    .name = "gravity",
    .topic = Topic::bayesian,
    .question = "Variational inference beside the exact posterior and NUTS",
    .data = "a fall from rest, with columns time (s) and distance (m, with errors of 0.1)",
    .run = run,
});

}  // namespace
}  // namespace reel::app
