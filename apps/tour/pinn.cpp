// Chapter 8 of the tour: docs/tour/08-pinn.md.
#include <numbers>
#include <reel/apps/tour/show.hpp>
#include <reel/engine/derivative.hpp>
#include <reel/engine/ops.hpp>
#include <reel/nn/layers/linear.hpp>
#include <reel/nn/optim/minimize.hpp>

using namespace reel;
using namespace reel::tour;
using std::numbers::pi;

namespace {

Tensor column(double first, double last, Index rows) {
  return unsqueeze(linspace(first, last, rows), 1);
}

Tensor rounded(const Tensor& x) { return flatten(round(1000 * x) / 1000); }

void pointwise() {
  Tape tape;
  const Tensor x = tape.watch(tensor({1, 2, 3}));
  const Tensor u_x = derivative(x * x * x, x);
  show("u_x", u_x);
  show("u_xx", derivative(u_x, x));
}

// Zero at both ends, whatever the network does.
Tensor solution(const nn::Mlp& network, const Tensor& x) { return x * (1 - x) * network(x); }

Tensor residual_loss(const nn::Mlp& network) {
  Tape tape;
  const Tensor x = tape.watch(column(0, 1, 32));
  const Tensor u = solution(network, x);
  const Tensor u_xx = derivative(derivative(u, x), x);
  return mean(square(u_xx + pi * pi * sin(pi * x)));
}

void poisson() {
  Rng rng(1);
  const auto fit = nn::minimize(residual_loss, nn::Mlp({1, 10, 1}, rng));
  const Tensor x = column(0.1, 0.9, 5);
  show("network", rounded(solution(fit.x, x)));
  show("sin(pi x)", rounded(sin(pi * x)));
}

void mixed_rows() {
  Tape tape;
  const Tensor x = tape.watch(tensor({1, 2, 3}));
  show_error([&] { return derivative(x - mean(x), x); });
}

Tensor soft_loss(const nn::Mlp& network) {
  Tape tape;
  const Tensor x = tape.watch(column(0, 1, 32));
  const Tensor u_xx = derivative(derivative(network(x), x), x);
  const Tensor ends = network(column(0, 1, 2));
  return mean(square(u_xx + pi * pi * sin(pi * x))) + 10 * mean(square(ends));
}

void soft_conditions() {
  Rng rng(1);
  const auto fit = nn::minimize(soft_loss, nn::Mlp({1, 10, 1}, rng));
  show("network", rounded(fit.x(column(0.1, 0.9, 5))));
}

struct Decay {
  nn::Mlp u;
  Tensor rate;
};

Tensor decay_loss(const Decay& model) {
  Tape tape;
  const Tensor t = tape.watch(column(0, 1, 32));
  const Tensor u = model.u(t);
  const Tensor misfit = model.u(column(0, 1, 3)) - matrix({{1}, {0.5}, {0.25}});
  return mean(square(derivative(u, t) + model.rate * u)) + mean(square(misfit));
}

void inverse_problem() {
  Rng rng(1);
  const auto fit = nn::minimize(decay_loss, Decay{nn::Mlp({1, 10, 1}, rng), scalar(0)});
  fmt::print("rate: {:.2f}\n", fit.x.rate.item());
}

}  // namespace

int main() {
  section("A derivative at every point", pointwise);
  section("Solving", poisson);
  section("Exercise 1", mixed_rows);
  section("Exercise 2", soft_conditions);
  section("Exercise 3", inverse_problem);
}
