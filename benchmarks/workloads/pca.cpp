// One PCA fit, with centring.
#include <reel/benchmarks/workload.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/latent/pca.hpp>

namespace reel::bench {
namespace {

Measurement measure(const Settings& settings) {
  const Tensor x = 1 + cumsum(uniform(1, {settings["rows"], settings["cols"]}, DType::float64), 1);
  const prob::Pca method{.components = settings["components"]};
  Measurement measurement = measure_call([&] {
    const prob::PcaModel model = fit(method, x);
    return sum(sqrt(model.variances) * abs(model.axes)).item();
  });
  // One triangle of X'X.
  measurement.work = {.operations = static_cast<double>(x.size() * (x.shape(1) + 1)),
                      .bytes = static_cast<double>(8 * x.size())};
  return measurement;
}

const bool added = add_workload({
    .name = "pca",
    .summary = "Principal components of a tall matrix, in float64",
    .defaults = {{{"rows", "20000"}, {"cols", "200"}, {"components", "20"}}},
    .large = {{{"rows", "100000"}, {"cols", "500"}}},
    .measure = measure,
});

}  // namespace
}  // namespace reel::bench
