#include <cmath>
#include <reel/engine/transforms.hpp>
#include <reel/nn/physics/atoms/forces.hpp>
#include <reel/nn/physics/atoms/geometry.hpp>
#include <reel/nn/physics/atoms/potential.hpp>
#include <reel/tests/support/check_op.hpp>

namespace reel::testing {
namespace {

nn::Energy energy_of(const nn::Potential& potential, const Tensor& elements) {
  return [=](const Tensor& x) { return potential(elements, x); };
}

}  // namespace

TEST_CASE("spherical harmonics obey the addition theorem") {
  Rng rng(1);
  const Tensor draws = rng.normal({7, 3});
  const Tensor units = draws / norm(draws, 1, Keep::axes);
  const Tensor harmonics = nn::spherical_harmonics(units, 2);
  const auto products = [&](Index l) {
    const Tensor part = slice(harmonics, 1, l * l, (l + 1) * (l + 1));
    return matmul(part, transpose(part));
  };
  const Tensor cosines = matmul(units, transpose(units));
  CHECK(close(products(0), 1));
  CHECK(close(products(1), cosines));
  CHECK(close(products(2), 1.5 * square(cosines) - 0.5));
  CHECK(fails_with([&] { nn::spherical_harmonics(units, 3); }, {"degree 0, 1 or 2"}));
}

TEST_CASE("random rotations are orthogonal, and uniform in their first two moments") {
  Rng rng(2);
  const Tensor turns = nn::random_rotations(4000, rng);
  CHECK(close(matmul(turns, transpose(turns)) - eye(3), 0));
  CHECK(close(mean(turns, 0), 0, 0.04));
  CHECK(close(mean(square(turns), 0), 1.0 / 3, 0.02));
}

TEST_CASE("a potential has the symmetries of space and of the numbering") {
  for (int degree = 0; degree <= 2; ++degree) {
    CAPTURE(degree);
    Rng rng(3);
    const nn::Potential potential(rng, {.degree = degree, .width = 6, .energy_scale = 10});
    const Tensor elements = indices({6, 1, 1, 8, 7}), x = rng.normal({2, 5, 3});
    const nn::Energy energy = energy_of(potential, elements);
    const nn::Frames before = nn::with_forces(energy, x);
    CHECK(max(abs(before.forces)).item() > 0.1);
    CHECK(close(sum(before.forces, 1), 0, 1e-11));

    for (const double mirror : {1, -1}) {
      const Tensor turns = mirror * nn::random_rotations(2, rng);
      const nn::Frames after = nn::with_forces(energy, matmul(x, turns) + rng.normal({3}));
      CHECK(close(after.energies, before.energies, 1e-11));
      CHECK(close(after.forces, matmul(before.forces, turns), 1e-11));
    }
    const Tensor order = indices({3, 0, 4, 2, 1});
    const nn::Frames renumbered =
        nn::with_forces(energy_of(potential, gather(elements, order)), gather(x, order, 1));
    CHECK(close(renumbered.forces, gather(before.forces, order, 1), 1e-11));
  }
}

TEST_CASE("an atom leaves the cutoff smoothly, and then counts for nothing") {
  Rng rng(4);
  const nn::Potential potential(rng, {.cutoff = 2, .width = 6});
  const auto with_third_at = [&](double x) {
    return nn::with_forces(energy_of(potential, indices({6, 8, 1})),
                           unsqueeze(matrix({{-1, 0.3, 0}, {0, 0, 0}, {x, 0, 0}}), 0));
  };
  const Tensor alone = potential(indices({6, 8}), unsqueeze(matrix({{-1, 0.3, 0}, {0, 0, 0}}), 0));
  CHECK(close(with_third_at(2.5).energies, alone));
  CHECK(close(with_third_at(2 - 1e-6).energies, alone));
  CHECK(close(with_third_at(2 - 1e-6).forces, with_third_at(2.5).forces, 1e-10));
  CHECK_FALSE(close(with_third_at(1.5).energies, alone, 1e-6));
}

TEST_CASE("a potential and the loss on its forces have the right derivatives") {
  Rng rng(5);
  const nn::Potential potential(rng, {.width = 3, .layers = 1, .radial_functions = 2});
  const Tensor elements = indices({6, 1, 8});
  const nn::Frames known{rng.normal({2, 3, 3}), rng.normal({2}), rng.normal({2, 3, 3})};
  CHECK(check_op([&](const Tensors& x) { return Tensors{potential(elements, x[0])}; },
                 {known.positions}, {.order = 2, .float32 = false}));
  const auto loss = [&](const Tensors& weights) {
    nn::Potential changed = potential;
    changed.interactions[0].for_own[2].weight = weights[0];
    return Tensors{nn::force_matching_loss(energy_of(changed, elements), known)};
  };
  CHECK(check_op(loss, {rng.normal({3, 3})}, {.order = 1, .float32 = false}));
}

TEST_CASE("molecular dynamics follows a spring, to second order in the step") {
  const auto spring = [](const Tensor& x) { return 4 * sum(square(x), {1, 2}); };
  const auto run = [&](Index steps) {
    return nn::molecular_dynamics(spring, tensor({2}), matrix({{1, 0, 0}}), matrix({{0, 2, 0}}),
                                  {.time_step = 1.0 / static_cast<double>(steps), .steps = steps});
  };
  const auto error = [&](Index steps) {
    return norm(select(run(steps).positions, 0, -1) - matrix({{std::cos(2), std::sin(2), 0}}));
  };
  CHECK(close(error(50) / error(100), 4, 0.01));
  const nn::Motion motion = run(100);
  CHECK(close(motion.potential + motion.kinetic, 8, 1e-6));
  CHECK(fails_with(
      [&] {
        nn::molecular_dynamics(spring, tensor({2}), ones({1, 3}), ones({1, 3}), {.time_step = 10});
      },
      {"not finite", "time step"}));
}

}  // namespace reel::testing
