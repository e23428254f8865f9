// A fixed number of Lloyd iterations, and a final assignment.
#include <reel/benchmarks/workload.hpp>
#include <reel/engine/ops/views.hpp>
#include <reel/prob/latent/kmeans.hpp>

namespace reel::bench {
namespace {

Measurement measure(const Settings& settings) {
  const Tensor x = uniform(1, {settings["rows"], settings["cols"]}, DType::float64);
  const prob::KMeans method{.max_iterations = settings["iterations"],
                            .tolerance = 0,
                            .start = slice(x, 0, 0, settings["k"])};
  Measurement measurement = measure_call([&] { return fit(method, x).inertia; });
  measurement.work = {.operations = static_cast<double>(2 * x.size() * settings["k"]),
                      .bytes = static_cast<double>(8 * x.size()),
                      .repeats = static_cast<double>(fit(method, x).iterations + 1)};
  return measurement;
}

const bool added = add_workload({
    .name = "kmeans",
    .summary = "k-means from given centres, in float64",
    .defaults = {{{"rows", "100000"}, {"cols", "16"}, {"k", "32"}, {"iterations", "20"}}},
    .large = {{{"cols", "64"}, {"k", "128"}}},
    .measure = measure,
});

}  // namespace
}  // namespace reel::bench
