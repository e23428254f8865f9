// NUTS through an adaptive ODE solver. The model and its priors are those of Carpenter (2018) for
// the Hudson's Bay Company's pelts of hare and lynx, in thousands, by the year:
//   prey' = (theta_1 - theta_2 predators) prey,   predators' = (theta_4 prey - theta_3) predators.
#include <algorithm>
#include <reel/apps/demos/census.hpp>
#include <reel/apps/frame/demo.hpp>
#include <reel/apps/frame/stopwatch.hpp>
#include <reel/apps/posterior/show.hpp>
#include <reel/engine/ops.hpp>
#include <reel/linalg/least_squares.hpp>
#include <reel/nn/optim/minimize.hpp>
#include <reel/nn/physics/ode/solve.hpp>
#include <reel/prob/distributions/continuous.hpp>
#include <reel/prob/mcmc/sampler.hpp>

namespace reel::app {
namespace {

using namespace prob;

struct Parameters {
  Positive theta;   // the four rates
  Positive z_init;  // the populations at the first time
  Positive sigma;   // the relative noise in each count
};

Tensor lotka_volterra(const Tensor& /*t*/, const Tensor& z, const Tensor& rates) {
  const Tensors theta = split(rates, 0, 4);
  const Tensor prey = slice(z, 0, 0, 1);
  const Tensor predators = slice(z, 0, 1, 2);
  return concat(
      {(theta[0] - theta[1] * predators) * prey, (theta[3] * prey - theta[2]) * predators});
}

// Rates that need many steps are absurd, so the solve gives up early and the sampler rejects them.
Tensor populations(const Parameters& p, const Tensor& times) {
  const nn::OdeOptions options{.relative_tolerance = 1e-5, .max_steps = 500 + 10 * times.size()};
  return nn::solve_ode(lotka_volterra, p.z_init, times, p.theta.value(), options).states;
}

Tensor log_joint(const Parameters& p, const Census& census) {
  return sum(Normal(tensor({1, 0.05, 1, 0.05}), tensor({0.5, 0.05, 0.5, 0.05}))
                 .log_density(p.theta)) +
         sum(LogNormal(std::log(10), 1).log_density(p.z_init)) +
         sum(LogNormal(-1, 1).log_density(p.sigma)) +
         sum(LogNormal(log(populations(p, census.times)), p.sigma).log_density(census.counts));
}

// The posterior has minor modes, in which a cycle of the wrong length is put down to noise. A start
// near the main one needs no solver: each growth rate is linear in the other population.
Parameters rough_guess(const Census& census) {
  const auto later = [](const Tensor& x) { return slice(x, 0, 1, to_end); };
  const auto earlier = [](const Tensor& x) { return slice(x, 0, 0, -1); };
  const auto& [times, counts] = census;
  const Tensor growth =
      log(later(counts) / earlier(counts)) / unsqueeze(later(times) - earlier(times), 1);
  Tensors lines;
  for (const int i : {0, 1}) {
    const Tensor other = select(later(counts) + earlier(counts), 1, 1 - i) / 2;
    const Tensor design = stack({ones_like(other), other}, 1);
    lines.push_back(linalg::least_squares(design, select(growth, 1, i)).solution);
  }
  return {maximum(abs(concat(lines)), 1e-6), select(counts, 0, 0), tensor({0.3, 0.3})};
}

void plot_fit(Report& report, const Census& census, const Posterior& posterior,
              const Parameters& like, Rng& rng) {
  const Tensor t = linspace(census.times.at({0}), max(census.times).item(), 201);
  const auto simulate = [&](const Parameters& p, Rng& own) {
    const Tensor z = populations(p, t);
    return stack({z, LogNormal(log(z), p.sigma).sample(own)});
  };
  const Tensor sorted = sort(posterior.predict(like, simulate, rng, 400), 0);
  const Strings names{"Prey", "Predators"};
  for (const int i : {0, 1}) {
    const auto quantile = [&](double level, int noisy) {
      const auto rank = static_cast<Index>(level * static_cast<double>(sorted.shape(0)));
      return select(select(select(sorted, 0, rank), 0, noisy), 1, i);
    };
    report.plot(names[i], "time", "count")
        .band(t, quantile(0.05, 1), quantile(0.95, 1), "90% of new counts")
        .line(t, quantile(0.5, 0), "median population")
        .points(census.times, select(census.counts, 1, i), "counted");
  }
}

void run(Demo& demo) {
  Rng rng(demo.seed);
  const Parameters truth{tensor({0.55, 0.028, 0.8, 0.024}), tensor({34, 6}), tensor({0.25, 0.25})};
  Census census{linspace(0, 20, 21), {}};
  census.counts = LogNormal(log(populations(truth, census.times)), truth.sigma).sample(rng);
  if (!demo.data.empty()) census = read_census(demo, demo.data);

  const auto density = [&](const Parameters& p) { return log_joint(p, census); };
  const Stopwatch fit_time;
  const Parameters mode =
      nn::minimize([&](const Parameters& p) { return -density(p); }, rough_guess(census)).x;
  const double fit_seconds = fit_time.seconds();
  const Stopwatch sampling_time;
  const Posterior posterior =
      nuts(density, mode, rng,
           {.chains = demo.choose(2, 4, 4),
            .warmup = demo.choose(300, 500, 1000),
            .draws = demo.choose(700, 1000, 25000),
            .metric = MetricKind::dense,  // the rates are strongly correlated
            .spread = 0.1,
            .monitor = [](Index done, Index total) { return Demo::progress(done, total); }});
  const double sampling_seconds = sampling_time.seconds();
  heed_advice(demo, posterior);

  const Tensor true_values = join_values(named_values(truth));
  const Tensor best_values = join_values(named_values(mode));
  Rows rows;
  for (Index i = 0; const Summary& summary : posterior.summaries) {
    demo.set({"parameters", summary.name, "mean"}, summary.mean);
    demo.set({"parameters", summary.name, "sd"}, summary.sd);
    demo.set({"parameters", summary.name, "mcse_mean"}, summary.mcse_mean);
    rows.push_back({summary.name, best_values.at({i}), summary.mean, summary.sd});
    if (demo.data.empty()) rows.back().emplace_back(true_values.at({i}));
    ++i;
  }
  const Tensor draws = posterior.table();
  if (demo.data.empty()) {
    const Tensor misses = (mean(draws, {0, 1}) - true_values) / standard_deviation(draws, {0, 1});
    demo.metric("max_z_score", max(abs(misses)), "of a true value, in posterior sds");
  }
  demo.metric("min_ess", std::ranges::min(posterior.summaries, {}, &Summary::ess_bulk).ess_bulk);
  demo.metric("max_r_hat", std::ranges::max(posterior.summaries, {}, &Summary::r_hat).r_hat);
  demo.metric("divergences", static_cast<double>(posterior.divergences));
  demo.metric("gradients", static_cast<double>(posterior.evaluations), "each through a solve");
  Strings header{"parameter", "best fit", "posterior mean", "posterior sd"};
  if (demo.data.empty()) header.emplace_back("true");
  demo.table("Estimates", header, rows);
  demo.say(fmt::format("The best fit took {:.2g} s, and the posterior {:.2g} s.", fit_seconds,
                       sampling_seconds));

  if (!demo.wants_report()) return;
  demo.report.section("Fit");
  plot_fit(demo.report, census, posterior, mode, rng);
  demo.report.section("The rates");
  plot_pairs(demo.report, posterior, {"theta[1]", "theta[3]", "theta[2]"});
}

const bool registered = add_demo({
    .name = "calibrate",
    .topic = Topic::bayesian,
    .question = "NUTS through an ODE solver: the rates of a predator and its prey",
    .data = "columns time (years), prey and predators (thousands), or JSON with ts, y_init and y",
    .run = run,
});

}  // namespace
}  // namespace reel::app
