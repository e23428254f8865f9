// Neural operators learn a map between functions from examples that a classical solver makes.
#include <numbers>
#include <reel/apps/demos/monitor.hpp>
#include <reel/apps/frame/demo.hpp>
#include <reel/apps/frame/stopwatch.hpp>
#include <reel/engine/ops.hpp>
#include <reel/nn/physics/operators/classical.hpp>
#include <reel/nn/physics/operators/deeponet.hpp>
#include <reel/nn/physics/operators/fno.hpp>
#include <reel/nn/train/losses.hpp>
#include <reel/nn/train/train.hpp>

namespace reel::app {
namespace {

using namespace nn;
using std::numbers::pi;

constexpr double viscosity = 0.1;
constexpr Index fine_points = 256;
constexpr Index coarse_points = 64;

// From u at t = 0 to u at t = 1, as [examples, points, 1]. The spectrum is that of Li and others,
// the covariance 625 (25 - Laplacian)^-2 on a unit interval, stretched to a period of 2 pi.
Examples burgers_examples(Rng& rng, Index count) {
  const Tensor sizes = std::sqrt(2) * 25 / (square(2 * pi * (arange(fine_points / 3) + 1)) + 25);
  const Tensor initial = random_periodic_functions(rng, count, fine_points, sizes);
  const auto channel = [](const Tensor& u) { return unsqueeze(cast(u, DType::float32), 2); };
  return {channel(initial), channel(solve_burgers(initial, viscosity, 1, 40))};
}

Examples coarsened(const Examples& fine) {
  const auto thin = [](const Tensor& u) {
    return dense(slice(u, 1, 0, to_end, fine_points / coarse_points));
  };
  return {thin(fine.x), thin(fine.y)};
}

void learn_burgers(Demo& demo, Rng& rng) {
  const Index tests = demo.choose(20, 200, 200);
  const Examples training = coarsened(burgers_examples(rng, demo.choose(60, 1000, 4000)));
  const Examples fine = burgers_examples(rng, tests);
  const Examples test = coarsened(fine);

  Fno model(1, 1, rng,
            {.width = demo.choose(8, 16, 32), .positions = false, .dtype = DType::float32});
  const auto loss = [](const Fno& fno, const Examples& batch) {
    return relative_l2(fno(batch.x), batch.y);
  };
  const Stopwatch training_time;
  const History history = train(model, loss, training,
                                {.epochs = demo.choose(10, 40, 200),
                                 .batch_size = 20,
                                 .learning_rate = 5e-3,
                                 .schedule = warm_up(0.05, cosine_decay()),
                                 .seed = demo.seed,
                                 .monitor = monitor("FNO")});
  const double training_seconds = training_time.seconds();

  const Stopwatch network_time;
  const Tensor error = loss(model, test);
  const double network_seconds = network_time.seconds();
  const Stopwatch classical_time;
  const Tensor classical = solve_burgers(squeeze(test.x, 2), viscosity, 1, 20);
  const double classical_seconds = classical_time.seconds();
  const Tensor classical_error = relative_l2(classical, squeeze(test.y, 2));

  demo.metric("fno_relative_l2", error,
              published(0.0149, "Li and others, 2021, on their own data"));
  demo.metric("fno_fine_relative_l2", loss(model, fine), "on 256 points, trained on 64");
  demo.metric("spectral_relative_l2", classical_error, "the classical solver on 64 points");
  demo.table("Burgers' equation on 64 points",
             {"method", "relative L2", "seconds to train", "microseconds a solve"},
             {{"FNO", error, training_seconds, 1e6 * network_seconds / tests},
              {"pseudo-spectral", classical_error, {}, 1e6 * classical_seconds / tests}});

  Report& report = demo.report;
  report.section("A Fourier neural operator");
  report.text(
      "It maps u at t = 0 to u at t = 1, for u_t + u u_x = 0.1 u_xx with period 2π. It was trained "
      "on 64 points, and is shown on 256, for functions that it has not seen.");
  report.grid(3);
  const Tensor x = 2 * pi / fine_points * arange(fine_points);
  const Tensor predicted = model(slice(fine.x, 0, 0, 2));
  for (const Index i : {0, 1}) {
    report.plot(fmt::format("Test function {}", i + 1), "x", "u")
        .line(x, select(fine.x, 0, i), "t = 0")
        .line(x, select(predicted, 0, i), "FNO")
        .reference(x, select(fine.y, 0, i), "classical solver");
  }
  report.plot("FNO training", "epoch", "relative L2").log_y().history(history.train_loss);
}

void learn_antiderivatives(Demo& demo, Rng& rng) {
  const Tensor x = linspace(0, 1, 100);
  const auto examples = [&](Index count) {
    const Tensor u = random_smooth_functions(rng, count, x, 0.2);
    return Examples{cast(u, DType::float32), cast(antiderivative(u, x), DType::float32)};
  };
  const Examples training = examples(demo.choose(500, 5000, 20000));
  constexpr Index tests = 1000;
  const Examples test = examples(tests);

  // The points go to [-1, 1], and the functions to where tanh is not yet flat.
  const Tensor points = cast(unsqueeze(2 * x - 1, 1), DType::float32);
  const auto predict = [&](const DeepOnet& net, const Tensor& u) { return net(u / 5, points); };

  DeepOnet model(x.size(), 1, rng, {.dtype = DType::float32});
  const auto loss = [&](const DeepOnet& net, const Examples& batch) {
    return mse(predict(net, batch.x), batch.y);
  };
  const Stopwatch training_time;
  const History history = train(model, loss, training,
                                {.epochs = demo.choose(40, 200, 500),
                                 .batch_size = 100,
                                 .learning_rate = 2e-3,
                                 .schedule = warm_up(0.05, cosine_decay()),
                                 .clip_norm = 0.01,  // without it, Adam now and then leaps away
                                 .seed = demo.seed,
                                 .monitor = monitor("DeepONet")});
  const double training_seconds = training_time.seconds();
  const Stopwatch network_time;
  const Tensor predicted = predict(model, test.x);
  const double network_seconds = network_time.seconds();
  const Stopwatch classical_time;
  const Tensor classical = antiderivative(test.x, cast(x, DType::float32));
  const double classical_seconds = classical_time.seconds();
  const Tensor error = mse(predicted, classical);
  demo.metric("deeponet_mse", error, "against the trapezoid rule");
  demo.table("Antiderivatives",
             {"method", "mean square error", "seconds to train", "microseconds a solve"},
             {{"DeepONet", error, training_seconds, 1e6 * network_seconds / tests},
              {"trapezoid rule, the reference", {}, {}, 1e6 * classical_seconds / tests}});

  Report& report = demo.report;
  report.section("DeepONet");
  report.text("It maps a function, given at 100 sensors, to its integral from 0 to any x.");
  report.grid(2);
  report.plot("An antiderivative", "x")
      .line(x, select(test.x, 0, 0), "u")
      .line(x, select(predicted, 0, 0), "DeepONet")
      .reference(x, select(test.y, 0, 0), "trapezoid rule");
  report.plot("DeepONet training", "epoch", "mean square error")
      .log_y()
      .history(history.train_loss);
}

void run(Demo& demo) {
  Rng rng(demo.seed);
  learn_burgers(demo, rng);
  if (!demo.interrupted()) learn_antiderivatives(demo, rng);
}

const bool registered = add_demo({
    .name = "operators",
    .topic = Topic::differential_equations,
    .question = "Neural operators: maps between functions, on any grid",
    .run = run,
});

}  // namespace
}  // namespace reel::app
