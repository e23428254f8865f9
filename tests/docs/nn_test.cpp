// The examples of the README, the engine, linalg and nn. See reader.hpp.
#include <iostream>
#include <reel/apps/molecules/xyz.hpp>
#include <reel/reel.hpp>
#include <reel/tests/docs/reader.hpp>

namespace reel::testing {

namespace readme {
#include <README-1.inc>
}
namespace parallel {
#include <parallel-1.inc>
}
namespace pinn {
#include <pinn-1.inc>
}
namespace training {
#include <training-1.inc>
}

TEST_CASE_FIXTURE(Reader, "README.md") {
  readme::program();
  CHECK(printed_after("loss ") < 1e-2);
}

TEST_CASE_FIXTURE(Reader, "engine.md") {
#include <engine-1.inc>
  CHECK(close(gradient.slope, -28.0 / 3));
  CHECK(close(gradient.intercept, -4));
  CHECK(close(curvature, -std::sin(1.0)));
  CHECK(close(fast(line, x), loss(line, x)));
}

TEST_CASE_FIXTURE(Reader, "explain.md") {
  const auto train_step = [](nn::Mlp& net, nn::Adam& optimizer, const nn::Examples& rows) {
    optimizer.update(net, grad(training::loss, net, rows));
  };
  Rng rng(1);
  nn::Mlp model({2, 32, 1}, rng);
  nn::Adam adam(model);
  const nn::Examples batch{rng.normal({64, 2}), rng.normal({64, 1})};
  const Tensor before = flatten_parameters(model);
#include <explain-1.inc>
  CHECK(contains(printed(), "tanh"));
  CHECK(same_bits(flatten_parameters(model), before));
}

TEST_CASE("coming-from.md: what differs") {
  Tensor x = tensor({-1, 1});
  CHECK(x.dtype() == DType::float64);
  CHECK(close(variance(x), 1));
  CHECK_THROWS_AS(gather(x, indices({7})), Error);
  CHECK(transpose(ones({2, 3, 4})).shape() == Shape{2, 4, 3});
  CHECK_THROWS_AS(linalg::cholesky(-eye(1)), NumericalError);
  CHECK_THROWS_AS(nn::mse(ones({3, 1}), ones({3})), Error);
  const auto guarded = [](const Tensor& t) { return sum(where(t > 0, sqrt(t), 0)); };
  CHECK(close(grad(guarded, x), tensor({0, 0.5})));
  CHECK(close(grad([](const Tensor& t) { return abs(t); }, scalar(0)), 0));
  x = where(x < 0, 0, x);
  CHECK(close(pow(x, 2), tensor({0, 1})));
  Rng rng(1);
  CHECK(nn::Linear(2, 3, rng).weight.shape() == Shape{2, 3});
}

TEST_CASE("linalg.md") {
  using namespace linalg;
#include <linalg-1.inc>
  CHECK(close(x, tensor({-0.125, 0.75})));
  CHECK(close(slope, inverse(a)));
#include <linalg-2.inc>
  CHECK(close(curvature, -1.0 / 32, 1e-9));
}

namespace layers {
#include <layers-1.inc>

TEST_CASE_FIXTURE(Reader, "layers.md") {
  const Tensor images = Rng(1).normal({4, 8, 8, 1});
  const Tensor labels = indices({0, 3, 3, 9});
#include <layers-2.inc>
  CHECK(logits.shape() == Shape{4, 10});
  CHECK(norm(model.norm.running_mean).item() > 0);

  NamedTensors state_dict{{"conv1.weight", ones({16, 1, 3, 3})}, {"fc.weight", ones({10, 16})}};
  for (const char* name : {"conv1.bias", "bn1.weight", "bn1.bias", "bn1.running_mean"})
    state_dict.push_back({name, ones({16})});
  state_dict.push_back({"bn1.running_var", ones({16})});
  state_dict.push_back({"fc.bias", ones({10})});
  write_safetensors("model.safetensors", {state_dict});
#include <layers-3.inc>
  CHECK(close(flatten_parameters(model), 1));
}
}  // namespace layers

TEST_CASE_FIXTURE(Reader, "training.md") {
  using training::loss;
  training::program();
  CHECK(printed_after("") < 1e-2);

  Rng rng(1);
  const Tensor x = rng.uniform({250, 1}, -3, 3);
  const auto [data, validation] = nn::hold_out(nn::Examples{x, sin(x)}, 0.2, rng);
  const auto trained = [&, &data = data, &validation = validation](nn::Mlp model) {
#include <training-2.inc>
    return flatten_parameters(model);
  };
  const Tensor unbroken = trained(nn::Mlp({1, 8, 1}, rng));
  CHECK(same_bits(trained(nn::Mlp({1, 8, 1}, rng)), unbroken));  // so it resumed from step 1,000
}

TEST_CASE_FIXTURE(Reader, "files.md: models") {
  using Layer = nn::Linear;
  Rng rng(1);
  const struct {
    std::vector<Layer> layers;
    std::vector<std::string> labels;
  } model{{Layer(4, 2, rng)}, {"setosa", "virginica"}};
#include <files-2.inc>
  CHECK(metadata.at("data") == "iris");
  CHECK(copy.labels == model.labels);
  CHECK(same_bits(flatten_parameters(copy), flatten_parameters(model)));
}

Tensor residual_loss(const nn::Mlp& model, const Tensor& points) {
  return mean(square(model(points) - sin(points)));
}

TEST_CASE_FIXTURE(Reader, "parallel.md") {
  parallel::program();
  CHECK(printed_after("loss ") < 0.5);
  CHECK(std::filesystem::exists("model.safetensors"));

#include <parallel-2.inc>
  Rng rng(1);
  nn::Mlp model({1, 8, 1}, rng);
  nn::Adam adam(model);
  const Tensor points = rng.normal({32, 1});
  const double first = step(model, adam, points).item();
  CHECK(step(model, adam, points).item() < first);
}

TEST_CASE("graphs.md") {
#include <graphs-1.inc>
  CHECK(both.edges() == 6);
  CHECK(each.shape() == Shape{2, 16});
}

TEST_CASE_FIXTURE(Reader, "ode.md") {
#include <ode-1.inc>
  CHECK(printed_after("") == doctest::Approx(1.5).epsilon(1e-4));

  Rng rng(1);
#include <ode-2.inc>
  CHECK(loss(model, data).item() < 0.1);
}

TEST_CASE_FIXTURE(Reader, "pinn.md") {
  pinn::program();
  CHECK(printed() == "1.00000 true\n");
}

TEST_CASE_FIXTURE(Reader, "potentials.md: molecules") {
  std::string file;  // two atoms on a spring
  for (int frame = 0; frame < 8; ++frame) {
    const double stretch = 0.05 * frame - 0.2;
    file += fmt::format(
        "2\nProperties=species:S:1:pos:R:3:forces:R:3 energy={}\n"
        "C 0 0 0 {} 0 0\nO {} 0 0 {} 0 0\n",
        100 * stretch * stretch, 200 * stretch, 1.2 + stretch, -200 * stretch);
  }
  folder.write("ethanol.xyz", file);
#include <potentials-1.inc>
  CHECK(loss(potential, frames).item() < mean(norm(frames.forces, -1)).item() / 2);
}

TEST_CASE("potentials.md: particles and chains") {
  Rng rng(1);
  const Tensor time = reshape(linspace(0, 1, 6), {1, 6, 1, 1});
  const Tensor paths = rng.uniform({1, 1, 3, 2}, 0.4, 0.6) - 0.1 * square(time);  // a free fall
#include <potentials-2.inc>
  CHECK(future.shape() == Shape{1, 101, 3, 2});
  CHECK(close(select(future, 1, 4), select(paths, 1, 5), 0.02));

  const Tensor singles = rng.normal({2, 5, 32});
  const Tensor pairs = rng.normal({2, 5, 5, 16});
  const Tensor distances = nn::distance_matrix(rng.normal({5, 3}));
#include <potentials-3.inc>
  CHECK(next.pairs.shape() == pairs.shape());
  CHECK(close(nn::distance_matrix(points), distances, 1e-6));
}

TEST_CASE("generative.md: a joint embedding") {
  Rng rng(1);
  const Tensor sounds = rng.normal({256, 32});
  const Tensor curves = flip(sounds, 1);
#include <generative-4.inc>
  CHECK(found.item() > 0.2);  // chance is 1 in 256
}

}  // namespace reel::testing
