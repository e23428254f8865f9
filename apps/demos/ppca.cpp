// Probabilistic PCA is the simplest latent-variable model: x = mean + W z + noise. Unlike PCA it
// has a likelihood and can generate, and EM, which harder models need, can be checked against a
// closed form.
#include <reel/apps/demos/mnist1d_data.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/latent/moments.hpp>
#include <reel/prob/latent/ppca.hpp>

namespace reel::app {
namespace {

using namespace prob;

constexpr Index components = 30;

void plot_signals(Demo& demo, const std::string& title, const Tensor& signals) {
  Plot& plot = demo.report.plot(title, "position", "value").y_range(-4, 4);
  for (Index i = 0; i < std::min<Index>(4, signals.shape(0)); ++i) {
    plot.line(arange(signals.shape(1)), select(signals, 0, i));
  }
}

void run(Demo& demo) {
  const Mnist1d data = mnist1d_for(demo);
  const Tensor& x = data.train.x;
  const PpcaModel closed = fit(Ppca{.components = components}, x);
  const PpcaModel em = fit(PpcaByEm{.components = components, .seed = demo.seed}, x);
  const double best = mean(closed.log_density(x)).item();
  const auto relative_gap = [&](const Tensor& covariance) {
    return norm(covariance - closed.covariance()) / norm(closed.covariance());
  };
  Rng rng(demo.seed);
  const Tensor samples = closed.sample(demo.choose(2000, 100000, 1000000), rng);

  demo.metric("em_log_likelihood", mean(em.log_density(x)), exact(best));
  demo.metric("em_covariance_gap", relative_gap(em.covariance()), exact(0));
  demo.metric("em_iterations", static_cast<double>(em.history.size() - 1));
  demo.metric("noise_variance", closed.noise_variance);
  demo.metric("test_log_likelihood", mean(closed.log_density(data.test.x)), "per signal");
  demo.metric("sample_covariance_gap", relative_gap(moments(samples).covariance),
              "Monte Carlo error");
  if (!em.converged) demo.distrust("Expectation-maximisation did not converge.");

  demo.report.section("Fitting");
  demo.report.plot("EM approaches the closed form", "iteration", "log likelihood still to gain")
      .log_y()
      .history(best - em.history);
  std::vector<double> on_train, on_test;
  for (Index count = 1; count < x.shape(1); ++count) {
    const PpcaModel model = fit(Ppca{.components = count}, x);
    on_train.push_back(mean(model.log_density(x)).item());
    on_test.push_back(mean(model.log_density(data.test.x)).item());
  }
  demo.report.plot("Likelihood by size", "components", "log likelihood per signal")
      .history(on_train, "training")
      .history(on_test, "test");
  demo.report.section("Generating");
  demo.report.text(
      "The samples have the smoothness of the data, but not its strokes: a normal distribution "
      "knows only means and covariances.");
  plot_signals(demo, "Test signals", data.test.x);
  plot_signals(demo, "Samples with 30 components", samples);
}

const bool registered = add_demo({
    .name = "ppca",
    .topic = Topic::unsupervised,
    .question = "Latent variables and probabilistic PCA",
    .data = mnist1d_data_help,
    .run = run,
});

}  // namespace
}  // namespace reel::app
