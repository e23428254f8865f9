#include <numbers>
#include <reel/engine/ops.hpp>
#include <reel/prob/reinforcement/environment.hpp>

namespace reel::prob {
namespace {

constexpr double gravity = 9.8, pole_mass = 0.1, total_mass = 1.1, half_length = 0.5;
constexpr double push = 10, time_step = 0.02;
constexpr double furthest = 2.4, steepest = 12 * std::numbers::pi / 180;

// Euler's rule, with no friction.
StepResult move_cart(const Tensor& states, const Tensor& actions, Rng& /*rng*/) {
  const Tensor velocity = select(states, 1, 1), angle = select(states, 1, 2);
  const Tensor spin = select(states, 1, 3);
  const Tensor force = push * (2 * cast(actions, states.dtype()) - 1);
  const Tensor drive = (force + pole_mass * half_length * square(spin) * sin(angle)) / total_mass;
  const Tensor spin_rate = (gravity * sin(angle) - cos(angle) * drive) /
                           (half_length * (4.0 / 3 - pole_mass / total_mass * square(cos(angle))));
  const Tensor acceleration = drive - pole_mass * half_length / total_mass * spin_rate * cos(angle);
  const Tensor next = states + time_step * stack({velocity, acceleration, spin, spin_rate}, 1);
  return {next, ones_like(angle),
          (abs(select(next, 1, 0)) > furthest) | (abs(select(next, 1, 2)) > steepest)};
}

}  // namespace

Environment cart_pole(DType dtype) {
  const auto start = [dtype](Index episodes, Rng& rng) {
    return rng.uniform({episodes, 4}, -0.05, 0.05, dtype);
  };
  return {.state_size = 4, .actions = 2, .horizon = 500, .start = start, .step = move_cart};
}

}  // namespace reel::prob
