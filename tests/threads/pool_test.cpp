// What Reel spreads over its own threads, at sizes just large enough to be spread.
#include <reel/apps/table/table.hpp>
#include <reel/engine/compile/graph.hpp>
#include <reel/engine/engine.hpp>
#include <reel/linalg/linalg.hpp>
#include <reel/nn/layers/convolution.hpp>
#include <reel/nn/layers/linear.hpp>
#include <reel/nn/layers/pooling.hpp>
#include <reel/nn/train/ensemble.hpp>
#include <reel/prob/gp/gaussian_process.hpp>
#include <reel/prob/latent/kmeans.hpp>
#include <reel/prob/latent/pca.hpp>
#include <reel/prob/mcmc/sampler.hpp>
#include <reel/prob/sensitivity/simulator.hpp>
#include <reel/tests/support/files.hpp>
#include <reel/tests/support/testing.hpp>

namespace reel::testing {
namespace {

void check_spread(const std::function<Tensors()>& job) {
  Tensors spread;
  Tensors serial;
  with_threads(4, [&] { spread = job(); });
  with_threads(1, [&] { serial = job(); });
  for (std::size_t i = 0; i < serial.size(); ++i) {
    CAPTURE(i);
    CHECK(same_bits(spread[i], serial[i]));
  }
}

}  // namespace

TEST_CASE("kernels give the same bits when they are spread") {
  check_spread([]() -> Tensors {
    Rng rng(1);
    const Tensor x = rng.normal({3000, 64});
    const Tensor rows = rng.integers({3000}, 3000);
    return {tanh(x) * x,
            dense(transpose(x)),
            sum(x),
            sum(x, 0),
            max(x, 1),
            argmax(x),
            sort(x),
            cumsum(x, 0),
            softmax(x),
            gather(x, rows),
            scatter_add(x, rows, 3000),
            matmul(transpose(x), x),
            matmul(x, slice(x, 0, 0, 64))};
  });
}

TEST_CASE("linear algebra gives the same bits when it is spread") {
  const Tensor a = Rng(1).normal({260, 260});
  const Tensor positive = matmul(a, transpose(a)) + eye(260);
  const Tensor batch = reshape(a, {169, 20, 20});
  check_spread([&]() -> Tensors {
    const Tensor factor = linalg::cholesky(positive);
    return {linalg::cholesky_solve(factor, a),
            linalg::cholesky_inverse(factor),
            linalg::inverse(batch),
            linalg::eigenvalues(batch),
            linalg::rfft(a),
            linalg::SparseMatrix::from_dense(relu(a)).times(a)};
  });
}

TEST_CASE("a tiled replay gives the same bits when it is spread") {
  Rng rng(1);
  const Tensor images = rng.normal({256, 12, 12, 2});
  const Tensor filters = rng.normal({3, 3, 2, 8});
  const auto gradient = [](In weight, In x) {
    return grad([&](In at) { return mean(nn::max_pool(tanh(nn::convolve(x, at)), 2)); }, weight);
  };
  bool is_tiled = false;
  const auto note_tiling = [&](std::string_view /*pass*/, const compiler::Graph& graph) {
    is_tiled = to_string(graph).find("tiled") != std::string::npos;
  };
  const auto compiled = compile(gradient, {.on_pass = note_tiling});
  check_spread([&]() -> Tensors { return {compiled(filters, images), gradient(filters, images)}; });
  CHECK(is_tiled);
}

TEST_CASE("chains give the same draws when they are spread, compiled or not") {
  const auto recordable = [](In x) { return -0.5 * sum(square(x)); };
  const auto black_box = [](const std::vector<double>& x) { return -0.5 * x[0] * x[0]; };
  check_spread([&]() -> Tensors {
    Rng rng(1);
    Index iterations = 0;
    const auto count = [&](Index /*done*/, Index /*total*/) { return ++iterations > 0; };
    const prob::SamplerOptions options{
        .warmup = 100, .draws = 100, .thread_safe = true, .monitor = count};
    return {prob::nuts(recordable, zeros({5}), rng, options).free,
            prob::metropolis(black_box, std::vector{0.0}, rng, options).free, scalar(iterations)};
  });
}

TEST_CASE("ensembles, fits and simulator runs give the same bits when they are spread") {
  const Tensor x = Rng(1).normal({6000, 8});
  const nn::Examples few{slice(x, 0, 0, 60), sum(sin(slice(x, 0, 0, 60)), 1, Keep::axes)};
  const auto make = [](Rng& rng) { return nn::Mlp({8, 8, 1}, rng); };
  const auto loss = [](const nn::Mlp& model, const nn::Examples& batch) {
    return mean(square(model(batch.x) - batch.y));
  };
  const prob::Simulator simulator([](In at) { return sum(sin(at)); }, {.thread_safe = true});
  check_spread([&]() -> Tensors {
    return {train_ensemble(4, make, loss, few, {}, {.epochs = 5, .batch_size = 20}).ensemble(few.x),
            fit(prob::GaussianProcess{.max_iterations = 5}, few.x, flatten(few.y)).mean(few.x),
            fit(prob::KMeans{.clusters = 3}, x + 5 * sign(slice(x, 1, 0, 1))).centres,
            fit(prob::Pca{.components = 2}, x).transform(x), simulator.run(x)};
  });
}

TEST_CASE("a table is written and read the same when that is spread") {
  const TemporaryFolder folder;
  const Tensor x = Rng(1).normal({25000});
  const app::Strings remarks(x.size(), "on two\nlines, quoted");
  check_spread([&]() -> Tensors {
    app::write_csv(folder.path("table.csv"), {"x", "remark", "y"}, {x, remarks, -x});
    const app::Table table = app::read_table(folder.path("table.csv"));
    CHECK(table.text("remark") == remarks);
    return {table.matrix({"x", "y"})};
  });
}

}  // namespace reel::testing
