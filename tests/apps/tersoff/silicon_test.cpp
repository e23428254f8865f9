#include <cmath>
#include <reel/apps/tersoff/silicon.hpp>
#include <reel/engine/compile/compile.hpp>
#include <reel/engine/random/rng.hpp>
#include <reel/engine/transforms.hpp>
#include <reel/tests/support/testing.hpp>

using namespace reel;
using namespace reel::app;
using namespace reel::testing;

TEST_CASE("silicon has its reference properties") {
  const Tensor parameters = silicon_parameters();
  CHECK(close(lattice_constant(parameters) - 5.432005, 0, 1e-6));
  CHECK(close(cohesive_energy(parameters) - 4.629595, 0, 1e-6));
  CHECK(close(bulk_modulus(parameters) - 97.7629, 0, 1e-4));
  CHECK(close(unrelaxed_vacancy_energy(parameters) - 4.10334, 0, 1e-5));
  CHECK(close(vacancy_energy(parameters) - 3.70665, 0, 1e-5));
  CHECK(close(compile_closure(bulk_modulus)(parameters), bulk_modulus(parameters), 1e-10));
}

TEST_CASE("the bulk modulus has its reference sensitivities, through the relaxation") {
  const Tensor parameters = silicon_parameters();
  const Tensor reference = tensor(
      {-282.08, 379.84, 379.84, 1687.54, -1394.25, -12.32, 57.93, -24.64, 49.27, -55.62, 0, 0});
  CHECK(close(parameters * grad(bulk_modulus, parameters) - reference, 0, 0.01));
}

TEST_CASE("the vacancy energy's slope and curvature agree with differences") {
  Rng rng(1);
  const Tensor parameters = silicon_parameters(), direction = parameters * rng.normal({12});
  const auto along = [&](const Tensor& t) { return vacancy_energy(parameters + t * direction); };
  const double step = 2e-5;
  const Tensor above = along(scalar(step)), below = along(scalar(-step));
  const auto [slope, curvature] = value_and_grad(grad(along), scalar(0));
  CHECK(close(slope, (above - below) / (2 * step), 1e-5));
  CHECK(close(curvature, (above - 2 * along(scalar(0)) + below) / (step * step), 1e-3));
}

TEST_CASE("parameters that bind no crystal give no number") {
  const Tensor repulsive = silicon_parameters() * where(arange(12) == 1, 0.0, 1.0);
  CHECK_THROWS_AS(vacancy_energy(repulsive), NumericalError);
}

TEST_CASE("a dimer has finite forces and sensitivities, and relaxes to its exact length") {
  const Tensor parameters = silicon_parameters();
  const Atoms dimer{matrix({{0, 0, 0}, {2.1, 0, 0}}), 1000 * eye(3)};
  const double pull =
      471.18 * 1.7322 * std::exp(-1.7322 * 2.1) - 1830.8 * 2.4799 * std::exp(-2.4799 * 2.1);
  CHECK(close(tersoff_forces(dimer, parameters), matrix({{pull, 0, 0}, {-pull, 0, 0}})));
  const auto length = [&](const Tensor& at) {
    return norm(matmul(tensor({1, -1}), relax(dimer, at).positions));
  };
  const auto [found, slopes] = value_and_grad(length, parameters);
  CHECK(close(found, std::log(1830.8 * 2.4799 / (471.18 * 1.7322)) / (2.4799 - 1.7322), 1e-9));
  CHECK(all(is_finite(slopes)).item() == 1);
  CHECK(slopes.at({0}) == doctest::Approx(1 / (1830.8 * (2.4799 - 1.7322))).scale(0));
  CHECK(close(tersoff_energy({zeros({1, 3}), dimer.cell}, parameters), 0));
}

TEST_CASE("neighbour lists match a search of every copy, in skewed cells of any size") {
  Rng rng(2);
  for (const double size : {1.5, 4.0, 9.0}) {
    const Tensor cell = size * (eye(3) + rng.uniform({3, 3}, -0.2, 0.2));
    const Tensor inside = matmul(rng.uniform({30, 3}), cell);
    const Atoms atoms{inside + matmul(rng.integers({30, 3}, 7) - 3, cell), cell};
    const Tensor count = arange(729);
    const Tensor digits = floor(unsqueeze(count, 1) / tensor({1, 9, 81}));
    const Tensor copies = matmul(digits - 9 * floor(digits / 9) - 4, cell);
    const Tensor all_pairs = reshape(inside - unsqueeze(inside, 1), {-1, 1, 3}) + copies;
    const Tensor distances = norm(all_pairs, 2);
    const Tensor found = norm(bond_vectors(atoms, find_neighbours(atoms, 2)), 1);
    CHECK(found.size() == sum(distances < 2).item() - 30);
    CHECK(close(sum(found), sum(where(distances < 2, distances, 0)), 1e-10));
  }
}

TEST_CASE("a shaken crystal relaxes back, and its forces sum to zero") {
  Rng rng(3);
  const Tensor parameters = silicon_parameters();
  Atoms atoms = diamond(lattice_constant(parameters), 2);
  atoms.positions += 0.1 * rng.normal({64, 3});
  CHECK(close(sum(tersoff_forces(atoms, parameters), 0), 0, 1e-11));
  const Atoms relaxed = relax(atoms, parameters);
  CHECK(close(tersoff_forces(relaxed, parameters), 0, 1e-8));
  CHECK(close(tersoff_energy(relaxed, parameters) / 64, -cohesive_energy(parameters)));
}
