// Three samplers on a curved density whose moments are known. With (u, v) standard normal and of
// correlation 0.9, the banana is x = a u, y = v / a + u^2 + a^2. That map keeps areas.
#include <reel/apps/frame/demo.hpp>
#include <reel/apps/posterior/show.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/distributions/continuous.hpp>
#include <reel/prob/mcmc/sampler.hpp>

namespace reel::app {
namespace {

using namespace prob;

constexpr double a = 1.15;
constexpr double correlation = 0.9;

struct Banana {
  Tensor x, y;
};

Tensor log_density(const Banana& p) {
  const Tensor u = p.x / a;
  const Tensor v = a * (p.y - square(u) - a * a);
  return Normal(0, 1).log_density(u) +
         Normal(correlation * u, std::sqrt(1 - correlation * correlation)).log_density(v);
}

// The moments are means of these, so they get Monte Carlo errors too.
Quantities products(const Banana& p) {
  const Tensor centred = p.y - (1 + a * a);
  return {{"x²", square(p.x)}, {"(y − E y)²", square(centred)}, {"x (y − E y)", p.x * centred}};
}

void run(Demo& demo) {
  const Target target = make_target(log_density, Banana{scalar(0), scalar(0)}, products);
  const std::array truths{0.0, 1 + a * a, a * a, 2 + 1 / (a * a), correlation};
  const auto monitor = [](Index done, Index total) { return Demo::progress(done, total); };

  Rng rng(demo.seed);
  std::vector<Posterior> posteriors;
  Rows moments;
  for (const Algorithm algorithm : {Algorithm::metropolis, Algorithm::hmc, Algorithm::nuts}) {
    // The banana narrows towards its ends, where trajectories need short steps.
    const SamplerOptions options{.draws = demo.choose(3000, 25000, 250000),
                                 .target_acceptance = algorithm == Algorithm::metropolis ? 0 : 0.99,
                                 .monitor = monitor};
    const Posterior& posterior = posteriors.emplace_back(sample(algorithm, target, rng, options));
    const std::string name = to_string(algorithm);
    double worst = 0;
    for (std::size_t i = 0; i < truths.size(); ++i) {
      const Summary& found = posterior.summaries[i];
      moments.push_back({name, found.name, found.mean, found.mcse_mean, truths[i]});
      worst = std::max(worst, std::abs(found.mean - truths[i]) / found.mcse_mean);
    }
    const double size = std::min(posterior.summary("x").ess_bulk, posterior.summary("y").ess_bulk);
    demo.metric(name + "_ess", size);
    demo.metric(name + "_ess_per_1000", 1000 * size / static_cast<double>(posterior.evaluations),
                "evaluations of the density");
    demo.metric(name + "_worst_error", worst, "in Monte Carlo errors, of five moments");
    if (algorithm == Algorithm::nuts) heed_advice(demo, posterior);
    if (Demo::interrupted()) break;
  }

  Report& report = demo.report;
  report.section("Draws");
  report.text(
      "Metropolis steps at random, while HMC and NUTS follow the gradient along the banana. A draw "
      "by NUTS is worth the most, but it also costs the most: in two dimensions the three are "
      "alike "
      "for each evaluation of the density. Gradients pay off as the dimension grows.");
  report.grid(3);
  for (const Posterior& posterior : posteriors) {
    Plot& plot =
        report.plot(to_string(posterior.algorithm), "x", "y").x_range(-5, 5).y_range(-1, 20);
    plot_pair(plot, posterior, posterior["x"], posterior["y"]);
  }
  for (const Posterior& posterior : posteriors) {
    if (posterior.length() < 500) continue;
    report.plot("500 draws by " + to_string(posterior.algorithm), "draw", "x")
        .y_range(-5, 5)
        .history(slice(posterior["x"], 0, 0, 500));
  }
  report.section("Against the exact moments");
  demo.table("Moments", {"sampler", "mean of", "estimate", "error", "exact"}, moments);
}

const bool registered = add_demo({
    .name = "banana",
    .topic = Topic::bayesian,
    .question = "Metropolis, HMC and NUTS against exact moments",
    .run = run,
});

}  // namespace
}  // namespace reel::app
