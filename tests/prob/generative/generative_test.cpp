#include <cmath>
#include <reel/engine/io/checkpoint.hpp>
#include <reel/engine/jacobian.hpp>
#include <reel/prob/generative/diffusion.hpp>
#include <reel/prob/generative/flow.hpp>
#include <reel/prob/generative/gan.hpp>
#include <reel/prob/generative/two_sample.hpp>
#include <reel/prob/variational/variational.hpp>
#include <reel/tests/support/check_op.hpp>
#include <reel/tests/support/files.hpp>

namespace reel::testing {
using namespace prob;
namespace {

// Far from the identity, and in units of its own.
Flow random_flow(Index size, Rng& rng, double spread = 0.2) {
  Flow flow(1 + 2 * rng.normal({50, size}), rng, {.couplings = 4, .hidden = {4}});
  update_parameters(flow, [&](const Tensor& leaf, std::size_t) {
    return leaf + spread * rng.normal(leaf.shape());
  });
  return flow;
}

template <class Model>
Verdict survives_saving(const Model& model) {
  const TemporaryFolder folder;
  save(folder.path("model.safetensors"), model);
  Model loaded;
  load(folder.path("model.safetensors"), loaded);
  Rng first(1), second(1);
  return same_bits(loaded.sample(5, first), model.sample(5, second));
}

}  // namespace

TEST_CASE("a flow's inverse undoes it, in any number of dimensions") {
  Rng rng(1);
  for (const Index size : {1, 2, 5}) {
    const Flow flow = random_flow(size, rng);
    const Tensor noise = rng.normal({20, size});
    const Mapped there = flow.forward(noise), back = flow.inverse(there.points);
    CHECK(close(back.points, noise));
    CHECK(close(back.log_determinant, -there.log_determinant));
    CHECK(close(Flow(size, rng).transform(noise), noise, 0));
    CHECK(survives_saving(flow));
  }
}

TEST_CASE("a flow's log determinant is its Jacobian's, and its density integrates to 1") {
  Rng rng(2);
  const Flow flow = random_flow(2, rng);
  const Tensor z = rng.normal({1, 2});
  const auto j = jacobian([&](const Tensor& at) { return flow.transform(at); }, z).to_vector();
  CHECK(close(flow.forward(z).log_determinant, std::log(j[0] * j[3] - j[1] * j[2])));

  const Tensor u = linspace(-5, 5, 301);  // x = 2 sinh(u) reaches far into the tails
  const Tensor x = broadcast_to(2 * sinh(u), {301, 301}), widths = 2 * cosh(u) / 30;
  const Tensor density = exp(flow.log_density(stack({flatten(x), flatten(transpose(x))}, 1)));
  CHECK(close(sum(density * flatten(outer(widths, widths))), 1, 1e-8));
}

TEST_CASE("a coupling has the right derivatives") {
  Rng rng(3);
  const Coupling start = random_flow(3, rng).couplings[0];
  const auto inverse = [&](const Tensors& in) {
    const Coupling coupling{with_parameters(start.network, Tensors(in.begin() + 1, in.end())),
                            cast(indices({0, 1, 0}), in[0].dtype())};
    const Mapped mapped = coupling.inverse(in[0]);
    return Tensors{mapped.points, mapped.log_determinant};
  };
  Tensors inputs = parameters(start);
  inputs.insert(inputs.begin(), rng.normal({2, 3}));
  CHECK(check_op(inverse, inputs, {.order = 2}));
}

TEST_CASE("a flow learns a bent density from samples, and as a variational family") {
  Rng rng(4);
  const Tensor first = rng.normal({1000});
  const Tensor x = stack({first, 0.5 * square(first) + 0.5 * rng.normal({1000})}, 1);
  Flow flow(x, rng, {.couplings = 2, .hidden = {16}});
  train_flow(flow, x, {}, {.epochs = 40, .learning_rate = 0.02, .schedule = nn::cosine_decay()});
  const double log_evidence = std::log(std::acos(-1.0));  // 2 pi times the two sds
  CHECK(std::abs(mean(flow.log_density(x)).item() + log_evidence + 1) < 0.1);

  const auto bent = [](const Tensor& at) {
    const Tensor a = select(at, 0, 0);
    return -0.5 * square(a) - 2 * square(select(at, 0, 1) - 0.5 * square(a));
  };
  const Target target = make_target(bent, zeros({2}));
  const auto fit = variational(target, Flow(2, rng), rng);
  CHECK(std::abs(fit.elbo - log_evidence) < 0.05);
  CHECK(variational(target, rng).elbo < log_evidence - 0.15);
}

// For data N(3, 0.25), the mean velocity is linear in x, and noise z is carried to 3 + z / 2.
TEST_CASE("denoising with the exact velocity of a normal converges at second order") {
  const Velocity exact = [](const Tensor& x, const Tensor& angles) {
    const Tensor c = cos(angles), s = sin(angles);
    return -3 * s + 0.75 * s * c * (x - 3 * c) / (0.25 * c * c + s * s);
  };
  Rng rng(5);
  const Tensor noise = rng.normal({10, 1});
  const auto error = [&](Index steps) {
    return max(abs(denoise(exact, noise, steps) - (3 + noise / 2))).item();
  };
  CHECK(error(200) < 1e-3);
  CHECK(error(100) / error(200) == doctest::Approx(4).epsilon(0.05));

  // The loss of the best velocity is the mean of 0.25 / (0.25 c^2 + s^2) over the angles.
  CHECK(close(diffusion_loss(exact, 3 + rng.normal({100000, 1}) / 2, rng), 0.5, 0.01));
}

TEST_CASE("guidance 0 ignores the label, 1 gives its class, and more exaggerates it") {
  Rng rng(6);
  const Tensor labels = rng.integers({2000}, 2);
  const Tensor x = 100 + 2 * unsqueeze(labels, 1) + rng.normal({2000, 1});
  Diffusion model(x, rng, {.classes = 2, .width = 16, .blocks = 2});
  train_diffusion(model, {x, labels}, {x, labels},
                  {.epochs = 30, .learning_rate = 0.01, .schedule = nn::cosine_decay()});
  const auto draw = [&](double guidance) {
    Rng same(7);
    return model.sample(ones({1000}, DType::int64), same, {.guidance = guidance}) - 100;
  };
  Rng same(7);
  CHECK(close(draw(0), model.sample(1000, same) - 100));
  CHECK(close(mean(draw(1)), 2, 0.07));
  CHECK(close(standard_deviation(draw(1)), 1, 0.07));
  CHECK(mean(draw(3) - draw(1)).item() > 0.5);
  CHECK(survives_saving(model));

  CHECK(fails_with([&] { model.sample(indices({2}), rng); }, {"labels from 0 to 1"}));
  CHECK(fails_with([&] { train_diffusion(model, {x}, {}); }, {"needs labels"}));
  CHECK(fails_with([&] { Diffusion(zeros({3, 5}), rng, {.patch = 2}); }, {"divides the 5"}));
}

TEST_CASE("the gradient penalty of a linear critic, and its gradient, are exact") {
  Rng rng(8);
  const Tensor real = rng.normal({6, 2}), fake = rng.normal({6, 2});
  const auto penalty = [&](const Tensor& weights) {
    return gradient_penalty([&](const Tensor& x) { return sum(x * weights, 1); }, real, fake, rng);
  };
  const auto [value, gradient] = value_and_grad(penalty, tensor({3, 4}));
  CHECK(close(value, 16));
  CHECK(close(gradient, tensor({4.8, 6.4})));
  CHECK(close(penalty(tensor({0.3, 0.4})), 0));
  CHECK(close(grad(penalty, tensor({0, 0})), 0));
}

TEST_CASE("a GAN learns that two columns go together") {
  Rng rng(9);
  const Tensor x = 50 + cast(rng.normal({1000, 1}) * tensor({1, -1}), DType::float32);
  Gan gan(x, rng, {.hidden = {16, 16}});
  CHECK(train_gan(gan, x, {.steps = 600, .batch_size = 64}).size() == 600);
  const Tensor drawn = gan.sample(500, rng);
  CHECK(squared_mmd(drawn, x, 0.5) < 0.1 * squared_mmd(50 + rng.normal({500, 2}), x, 0.5));
  CHECK(survives_saving(gan));
  CHECK(fails_with([&] { train_gan(gan, x * NAN); }, {"finite", "row 0"}));
  CHECK(fails_with([&] { train_gan(gan, zeros({4, 3})); }, {"[rows, 2]"}));
}

TEST_CASE("the discrepancy is symmetric, and matches its formula") {
  const Tensor a = tensor({0, 1}), b = tensor({0, 2});
  CHECK(squared_mmd(a, b, 1) == doctest::Approx((std::exp(-2) - 1) / 2).epsilon(1e-12));
  Rng rng(10);
  const Tensor x = rng.normal({1000}), y = 1 + rng.normal({900});
  CHECK(squared_mmd(x, y, 1) == doctest::Approx(squared_mmd(y, x, 1)).epsilon(1e-12));
  CHECK(std::abs(squared_mmd(x, y, 1) - 2 * (1 - std::exp(-1.0 / 6)) / std::sqrt(3)) < 0.04);
  CHECK(std::abs(squared_mmd(x, y - 1, 1)) < 0.005);
}

}  // namespace reel::testing
