// Signals of 40 points, projected on their principal axes and rebuilt from a few. The squared error
// of that is exactly the variance along the axes left out. Kernel PCA unfolds what no flat
// projection can.
#include <numbers>
#include <reel/apps/demos/mnist1d_data.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/latent/kernel_pca.hpp>
#include <reel/prob/latent/pca.hpp>

namespace reel::app {
namespace {

using namespace prob;

void plot_scores(Demo& demo, const std::string& title, const Tensor& scores, const Tensor& labels,
                 const Strings& names = {}) {
  demo.report.plot(title, "component 1", "component 2")
      .classes(select(scores, 1, 0), select(scores, 1, 1), labels, names);
}

void compress_signals(Demo& demo) {
  const Mnist1d data = mnist1d_for(demo);
  const Tensor& x = data.train.x;
  const PcaModel all = fit(Pca{}, x);
  const Tensor counts = arange(all.variances.size()) + 1, position = arange(x.shape(1));
  const Tensor explained = cumsum(all.explained_variance_ratio());
  const Tensor left_out = all.total_variance * relu(1 - explained);

  std::vector<double> measured;
  for (const Index count : counts.to_vector<Index>()) {
    const PcaModel model = fit(Pca{.components = count}, x);
    const Tensor error = x - model.restore(model.transform(x));
    measured.push_back((sum(square(error)) / (x.shape(0) - 1)).item());
  }
  demo.metric("error_mismatch", max(abs(tensor(measured) - left_out)) / all.total_variance,
              "squared error - variance left out; exact 0");
  demo.metric("explained_by_10", sum(slice(all.explained_variance_ratio(), 0, 0, 10)));
  demo.metric("components_for_95_percent", sum(cast(explained < 0.95, DType::int64)) + 1);

  demo.report.section("Principal components of MNIST-1D");
  demo.report.plot("What compression loses", "components kept", "squared error")
      .line(counts, left_out, "variance left out")
      .points(counts, measured, "measured");
  Plot& axes = demo.report.plot("The first axes", "position", "weight");
  for (Index i = 0; i < 3; ++i) axes.line(position, select(all.axes, 1, i), std::to_string(i + 1));
  plot_scores(demo, "Test signals, by class", all.transform(data.test.x), data.test.labels);

  const Tensor signal = slice(data.test.x, 0, 0, 1);
  Plot& rebuilt = demo.report.plot("A test signal, rebuilt", "position", "value");
  for (const Index count : {3, 10, 20}) {
    const PcaModel model = fit(Pca{.components = count}, x);
    rebuilt.line(position, flatten(model.restore(model.transform(signal))),
                 fmt::format("from {}", count));
  }
  rebuilt.reference(position, flatten(signal), "all 40");
}

void separate_rings(Demo& demo) {
  Rng rng(demo.seed);
  const Index rows = demo.choose(150, 500, 2000);
  const Tensor outer = rng.bernoulli({rows}, 0.5), labels = cast(outer, DType::int64);
  const Tensor radius = where(outer, 3.0, 0.7) + 0.15 * rng.normal({rows});
  const Tensor angle = rng.uniform({rows}, 0, 2 * std::numbers::pi);
  const Tensor x = stack({radius * cos(angle), radius * sin(angle)}, 1);
  demo.report.section("Kernel PCA of two rings");
  const auto show = [&](const char* key, const char* title, const Tensor& scores) {
    const Tensor agree = mean(cast((select(scores, 1, 0) > 0) == outer, DType::float64));
    demo.metric(key, maximum(agree, 1 - agree), "rings told apart by the sign of component 1");
    plot_scores(demo, title, scores, labels, {"inner", "outer"});
  };
  show("linear_accuracy", "PCA", fit(Pca{}, x).transform(x));
  show("kernel_accuracy", "Kernel PCA", fit(KernelPca{.length = 1}, x).transform(x));
}

void run(Demo& demo) {
  compress_signals(demo);
  separate_rings(demo);
}

const bool registered = add_demo({
    .name = "pca",
    .topic = Topic::unsupervised,
    .question = "Principal component analysis",
    .data = mnist1d_data_help,
    .run = run,
});

}  // namespace
}  // namespace reel::app
