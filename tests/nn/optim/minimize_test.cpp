#include <reel/nn/nn.hpp>
#include <reel/tests/support/testing.hpp>

namespace reel::testing {
namespace {

Tensor rosenbrock(const Tensor& x) {
  const Tensor head = slice(x, 0, 0, -1);
  return sum(square(1 - head) + 100 * square(slice(x, 0, 1, to_end) - square(head)));
}

constexpr std::array methods{nn::Method::lbfgs, nn::Method::broyden};

}  // namespace

TEST_CASE("both methods solve Rosenbrock's problem") {
  for (nn::Method method : methods) {
    for (const Tensor& start : {tensor({-1.2, 1}), zeros({30})}) {
      const auto found = nn::minimize(rosenbrock, start, {.method = method});
      CAPTURE(to_string(found));
      CHECK(found.converged());
      CHECK(close(found.x, 1, 1e-5));
      CHECK(found.evaluations < 30 * start.size() + 30);
    }
  }
}

TEST_CASE("a stall in float32 is never called convergence") {
  for (nn::Method method : methods) {
    for (double offset : {0.0, 1e4}) {
      const auto found = nn::minimize([&](In x) { return rosenbrock(x) + offset; },
                                      tensor({-1.2, 1}, DType::float32), {.method = method});
      CAPTURE(to_string(found));
      CHECK(close(found.x, 1, 1e-3));
      CHECK(close(max(abs(grad(rosenbrock, found.x))), found.gradient_norm, 1e-3));
      CHECK(found.stop == (found.gradient_norm <= 1e-6 ? nn::Stop::converged : nn::Stop::stalled));
    }
  }
}

TEST_CASE("a step into NaN is shortened and counted") {
  const auto found = nn::minimize([](In x) { return 100 * x - log(x); }, scalar(0.5));
  CHECK(close(found.x, 0.01, 1e-8));
  CHECK(found.rejected > 0);
}

TEST_CASE("minimize says why it stopped") {
  const Tensor start = tensor({-1.2, 1});
  CHECK(nn::minimize(rosenbrock, start, {.max_iterations = 3}).stop == nn::Stop::iteration_limit);
  const auto never = [](const nn::MinimizeReport&) { return false; };
  CHECK(nn::minimize(rosenbrock, start, {.monitor = never}).stop == nn::Stop::interrupted);
  CHECK(nn::minimize([](In x) { return log(x); }, scalar(-1)).stop == nn::Stop::bad_start);
}

TEST_CASE("a function that cannot be recorded runs eagerly, and the result says so") {
  const auto found =
      nn::minimize([](In x) { return x.item() > 2 ? square(x - 2) : pow(x - 2, 4); }, scalar(5));
  CHECK(close(found.x, 2, 1e-2));
  CHECK(to_string(found).find("ran eagerly") != std::string::npos);
}

}  // namespace reel::testing
