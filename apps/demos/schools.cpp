// A hierarchical model, written in two ways. Each school's true effect theta is Normal(mu, tau),
// and is measured as y with standard error sigma. The data are those of Rubin (1981).
#include <reel/apps/frame/demo.hpp>
#include <reel/apps/posterior/show.hpp>
#include <reel/apps/table/table.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/distributions/continuous.hpp>
#include <reel/prob/mcmc/sampler.hpp>

namespace reel::app {
namespace {

using namespace prob;

// The effects are the parameters. When tau is small they must all be close to mu, so the posterior
// is a funnel, and no one step size suits both its mouth and its neck.
struct Centred {
  Tensor mu;
  Positive tau;
  Tensor theta;
};

// The same model, in parameters that the prior leaves independent.
struct NonCentred {
  Tensor mu;
  Positive tau;
  Tensor z;
  Tensor theta() const { return mu + tau * z; }
};

void run(Demo& demo) {
  Tensor y = tensor({28, 8, -3, 7, -1, 1, 18, 12});
  Tensor sigma = tensor({15, 10, 16, 11, 9, 11, 10, 18});
  double scale = 5;  // of the priors
  if (!demo.data.empty()) {
    const Table table = demo.read_table(demo.data);
    y = table.numbers("y");
    sigma = table.numbers("sigma");
    if (const auto row = static_cast<Index>(argmin(sigma).item()); sigma.at({row}) <= 0) {
      fail(table.where(row, "sigma"), "a standard error must be positive.");
    }
    scale = max(abs(y) + sigma).item();
    demo.say(fmt::format("The priors of mu and tau have the scale of the data, {:.3g}.", scale));
  }

  const auto shared_terms = [&](const Tensor& mu, const Tensor& tau, const Tensor& theta) {
    return Normal(0, scale).log_density(mu) + HalfCauchy(scale).log_density(tau) +
           sum(Normal(theta, sigma).log_density(y));
  };
  const auto centred_density = [&](const Centred& p) {
    return shared_terms(p.mu, p.tau, p.theta) + sum(Normal(p.mu, p.tau).log_density(p.theta));
  };
  const auto density = [&](const NonCentred& p) {
    return shared_terms(p.mu, p.tau, p.theta()) + sum(Normal(0, 1).log_density(p.z));
  };
  const auto effects = [](const NonCentred& p) { return Quantities{{"theta", p.theta()}}; };

  Rng rng(demo.seed);
  const SamplerOptions options{
      .draws = demo.choose(1000, 5000, 100000),
      .target_acceptance = 0.9,
      .monitor = [](Index done, Index total) { return Demo::progress(done, total); }};
  const NonCentred start{scalar(0), scale, zeros_like(y)};
  const Posterior good =
      sample(Algorithm::nuts, make_target(density, start, effects), rng, options);
  const Posterior bad = nuts(centred_density, Centred{scalar(0), scale, y}, rng, options);

  const auto beside = [&](double value) {
    return demo.data.empty() ? published(value, "posteriordb") : "";
  };
  const std::string out_of = fmt::format("in {} draws", good.chains() * good.length());
  demo.metric("centred_divergences", static_cast<double>(bad.divergences), out_of);
  demo.metric("noncentred_divergences", static_cast<double>(good.divergences), out_of);
  demo.metric("centred_tau_ess", bad.summary("tau").ess_bulk);
  demo.metric("noncentred_tau_ess", good.summary("tau").ess_bulk);
  demo.metric("mu", good.summary("mu").mean, beside(4.41));
  demo.metric("tau", good.summary("tau").mean, beside(3.60));
  heed_advice(demo, good);
  write_stan_csv(demo, good, "draws");

  Report& report = demo.report;
  report.section("The funnel");
  report.text(
      "Both forms have the same posterior. The centred one cannot enter the neck at small tau, and "
      "its trajectories diverge where they try.");
  for (const Posterior* posterior : {&bad, &good}) {
    Plot& plot = report.plot(posterior == &bad ? "Centred" : "Non-centred", "theta[1]", "log tau");
    plot.y_range(std::log(scale) - 8, std::log(scale) + 2);
    plot_pair(plot, *posterior, select((*posterior)["theta"], 1, 0), log((*posterior)["tau"]));
  }
  for (const Advice& advice : bad.advice) report.text("Centred: " + advice.text);

  report.section("The non-centred posterior");
  show_summary(demo, good, "Summary");
  if (good.length() == 0) return;
  const Tensor group = arange(y.size()) + 1;
  const auto repeat = [&](const NonCentred& p, Rng& own) {
    return Normal(p.theta(), sigma).sample(own);
  };
  const Tensor repeats = good.predict(start, repeat, rng);
  report.plot("Effects are drawn towards their mean", "school", "effect ± sd")
      .error_bars(group - 0.2, y, sigma, "measured")
      .error_bars(group, mean(good["theta"], 0), standard_deviation(good["theta"], 0), "posterior")
      .error_bars(group + 0.2, mean(repeats, 0), standard_deviation(repeats, 0), "a repeat study");
  plot_traces(report, good, {"mu", "tau"});
  plot_pairs(report, good, {"mu", "tau", "theta[1]"});
}

const bool registered = add_demo({
    .name = "schools",
    .topic = Topic::bayesian,
    .question = "A hierarchical model: divergences when centred, and their cure",
    .data = "estimates to pool, with columns y and sigma (their standard errors)",
    .run = run,
});

}  // namespace
}  // namespace reel::app
