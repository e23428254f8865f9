#include <numbers>
#include <reel/engine/io/checkpoint.hpp>
#include <reel/linalg/fft.hpp>
#include <reel/nn/physics/operators/classical.hpp>
#include <reel/nn/physics/operators/deeponet.hpp>
#include <reel/nn/physics/operators/fno.hpp>
#include <reel/nn/train/train.hpp>
#include <reel/tests/support/check_op.hpp>
#include <reel/tests/support/files.hpp>

namespace reel::testing {
namespace {

using namespace nn;

Tensor period(Index points) { return 2 * std::numbers::pi / points * arange(points); }

// [count, side, side, 1]: smooth, and the same functions on any grid for one seed.
Tensor smooth_planes(std::uint64_t seed, Index count, Index side) {
  Rng rng(seed);
  const Tensor sizes = tensor({1, 0.5});
  const Tensor down = random_periodic_functions(rng, count, side, sizes);
  const Tensor across = random_periodic_functions(rng, count, side, sizes);
  return unsqueeze(unsqueeze(down, 2) * unsqueeze(across, 1), 3);
}

}  // namespace

TEST_CASE("a spectral convolution is irfft of a product with rfft") {
  Rng rng(1);
  const SpectralConvolution layer({4}, 3, 2, rng);
  for (const Index points : {16, 9, 6}) {
    const Index modes = std::min<Index>(4, (points + 1) / 2);
    const Tensor x = rng.normal({5, points, 3});
    const Tensor spectrum = unsqueeze(slice(linalg::rfft(x, 1), 1, 0, modes), 3);
    const auto times = [&](int part, const Tensor& weights) {
      return sum(select(spectrum, -1, part) * slice(weights, 0, 0, modes), 2);
    };
    const Tensor mixed = stack({times(0, layer.real) - times(1, layer.imaginary),
                                times(0, layer.imaginary) + times(1, layer.real)},
                               -1);
    CHECK(close(layer(x), linalg::irfft(mixed, points, 1)));
  }
}

TEST_CASE("in two dimensions, each plane wave meets its own weight on any grid") {
  Rng rng(2);
  const SpectralConvolution layer({3, 4}, 1, 1, rng);
  for (const Shape& grid : {Shape{8, 10}, Shape{5, 7}}) {
    for (const auto& [down, slot] : {std::pair{0, 0}, {1, 1}, {-1, 2}, {-2, 4}}) {
      const Tensor phase = reshape(down * unsqueeze(period(grid[0]), 1) + 3 * period(grid[1]),
                                   {1, grid[0], grid[1], 1});
      const Shape at{slot, 3, 0, 0};
      CHECK(close(layer(cos(phase)),
                  layer.real.at(at) * cos(phase) - layer.imaginary.at(at) * sin(phase)));
    }
  }
}

TEST_CASE("the operators pass the checks of an op, and refuse other shapes") {
  Rng rng(3);
  const Fno line(1, 2, rng, {.modes = {2}, .width = 2, .depth = 2});
  const Fno plane(1, 1, rng, {.modes = {2, 2}, .width = 2, .depth = 1});
  const DeepOnet deep(4, 1, rng, {.branch = {3}, .trunk = {3}, .basis = 2});
  const auto passes = [](const auto& model, const Tensor& x, const auto& apply) {
    Tensors inputs = parameters(model);
    inputs.push_back(x);
    return check_op(
        [&](const Tensors& in) { return Tensors{apply(with_parameters(model, in), in.back())}; },
        inputs, {.order = 2});
  };
  const auto call = [](const Fno& model, const Tensor& x) { return model(x); };
  CHECK(passes(line, rng.normal({2, 6, 1}), call));
  CHECK(passes(plane, rng.normal({2, 4, 5, 1}), call));
  CHECK(passes(deep, rng.normal({3, 4}), [](const DeepOnet& model, const Tensor& u) {
    return model(u, unsqueeze(linspace(0, 1, 5, u.dtype()), 1));
  }));
  const Tensor u = rng.normal({3, 4});
  const Tensor points = rng.normal({5, 1});
  CHECK(close(deep(u, broadcast_to(points, {3, 5, 1})), deep(u, points)));
  CHECK(fails_with([&] { line(ones({2, 6})); }, {"[batch, points, 1]"}));
  CHECK(fails_with([&] { deep(u, ones({5})); }, {"[points, dimensions]"}));
}

TEST_CASE("an FNO learns the heat equation in a plane, is saved, and runs on a finer grid") {
  Rng rng(4);
  const FnoOptions options{.modes = {3, 3}, .width = 4, .depth = 1, .positions = false};
  Fno model(1, 1, rng, options);
  const Tensor initial = smooth_planes(1, 64, 8);
  const auto loss = [](const Fno& fno, const Examples& batch) {
    return relative_l2(fno(batch.x), batch.y);
  };
  train(model, loss, Examples{initial, solve_heat(initial, 0.2, 1)},
        {.epochs = 100, .batch_size = 8, .learning_rate = 0.02, .schedule = cosine_decay()});
  const TemporaryFolder folder;
  save(folder.path("fno.safetensors"), model);
  Fno loaded(1, 1, rng, options);
  load(folder.path("fno.safetensors"), loaded);
  const Tensor fine = smooth_planes(2, 16, 20);
  CHECK(loss(loaded, {fine, solve_heat(fine, 0.2, 1)}).item() < 0.02);
}

TEST_CASE("the classical solvers agree with exact solutions") {
  // Cole and Hopf: if phi solves the heat equation, -2 nu phi_x / phi solves Burgers'.
  const Tensor x = unsqueeze(period(256), 0);
  const Tensor phi = exp(cos(x) / 0.2);
  const Tensor exact = solve_heat(sin(x) * phi, 0.1, 1) / solve_heat(phi, 0.1, 1);
  const auto error = [&](Index steps) {
    return max(abs(solve_burgers(sin(x), 0.1, 1, steps) - exact)).item();
  };
  CHECK(error(50) < 1e-6);
  CHECK(std::abs(std::log2(error(25) / error(50)) - 4) < 0.3);
  CHECK(close(solve_heat(cos(3 * x), 0.1, 2), std::exp(-1.8) * cos(3 * x)));
  const Tensor places = linspace(0, 1, 101);
  CHECK(close(antiderivative(cos(places), places), sin(places), 1e-5));

  Rng rng(5);
  CHECK(close(mean(square(random_periodic_functions(rng, 4000, 16, tensor({2, 1})))), 5, 0.05));
  const Tensor draws = random_smooth_functions(rng, 4000, tensor({0, 0.2}), 0.2);
  CHECK(close(mean(prod(draws, 1)), std::exp(-0.5), 0.05));
}

}  // namespace reel::testing
