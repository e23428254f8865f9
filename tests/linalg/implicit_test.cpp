#include <cmath>
#include <reel/engine/random/rng.hpp>
#include <reel/linalg/linalg.hpp>
#include <reel/linalg/newton.hpp>
#include <reel/tests/support/check_op.hpp>

using namespace reel;
using namespace reel::linalg;
using namespace reel::testing;

namespace {

Tensor square_root(const Tensor& p) {
  return find_root([](const Tensor& x, const Tensor& of) { return x * x - of; }, ones_like(p), p);
}

// Beads on a line, joined by Morse bonds. Sliding them all together costs nothing.
Tensor chain_energy(const Tensor& x, const Tensor& rest_lengths) {
  const Tensor bonds = slice(x, 0, 1, to_end) - slice(x, 0, 0, -1);
  return sum(square(1 - exp(rest_lengths - bonds))) + 0.01 * square(sum(bonds));
}

}  // namespace

TEST_CASE("a root has the derivatives of its closed form, to third order") {
  CHECK(close(square_root(tensor({4, 2})), sqrt(tensor({4, 2}))));
  CHECK(close(grad(square_root, scalar(4)), 0.25));
  CHECK(close(grad(grad(square_root), scalar(4)), -1.0 / 32));
  CHECK(close(grad(grad(grad(square_root)), scalar(4)), 3.0 / 256));
}

TEST_CASE("roots and minimisers pass the op check") {
  const auto turned = [](const Tensor& x, const Tensors& p) {
    return matmul(p[0], x) + 0.1 * sin(x) - p[1];
  };
  const auto root = [&](const Tensors& p) {
    return Tensors{find_root(turned, zeros_like(p[1]), p)};
  };
  CHECK(check_op(root, {matrix({{-0.1, 1}, {-1, -0.1}}), tensor({0.3, 0.8})}, {.order = 2}));
  const auto relaxed = [](const Tensors& p) {
    return Tensors{find_minimum(chain_energy, arange(4, p[0].dtype()), p[0])};
  };
  CHECK(check_op(relaxed, {tensor({1, 1.2, 0.9})}, {.order = 2}));
}

TEST_CASE("a relaxed energy has second derivatives, though the Hessian is singular") {
  const auto relaxed = [](const Tensor& rest) {
    return chain_energy(find_minimum(chain_energy, 0.8 * arange(13, DType::float64), rest), rest);
  };
  CHECK(check_gradient(relaxed, linspace(0.8, 1.1, 12), {.order = 2}));
}

TEST_CASE("a large singular system gives its shortest least-squares solution") {
  Rng rng(1);
  const Tensor axes = qr(rng.normal({200, 200})).q, b = rng.normal({200});
  const Tensor stiffness = concat({zeros({3}), linspace(1, 30, 197)});
  const Tensor a = matmul(axes * stiffness, transpose(axes));
  const Tensor x = solve_by_products({[&](const Tensor& v) { return matmul(a, v); }}, b, true);
  CHECK(close(matmul(x, axes), where(stiffness > 0, matmul(b, axes) / stiffness, 0), 1e-6));
}

TEST_CASE("a minimiser goes downhill from negative curvature, on a tree") {
  struct Point {
    Tensor x, y;
    Frozen height;
  };
  const auto valley = [](const Point& p, const Tensor& a) {
    return square(a - p.x) + 100 * square(p.y - p.x * p.x) + p.height;
  };
  const Point found = find_minimum(valley, Point{scalar(-1.2), scalar(3), scalar(7)}, scalar(2));
  CHECK(close(stack({found.x, found.y, found.height}), tensor({2, 4, 7}), 1e-9));
}

TEST_CASE("no solution, or no derivative, is a numerical error") {
  CHECK_THROWS_AS(square_root(scalar(-2)), NumericalError);
  const auto downhill = [](const Tensor& x, const Tensor& p) { return x * p; };
  CHECK_THROWS_AS(find_minimum(downhill, scalar(0), scalar(1)), NumericalError);
  const auto cube_root = [](const Tensor& p) {
    return find_root([](const Tensor& x, const Tensor& q) { return x * x * x - q; }, scalar(0), p);
  };
  CHECK(fails_with([&] { grad(cube_root, scalar(0)); }, {"singular"}));
}

TEST_CASE("a small unknown is solved for to its own precision, beside a large one") {
  const auto equations = [](const Tensor& x, const Tensor& units) {
    return square(x / units) - tensor({1, 2}, x.dtype());
  };
  for (const Tensor& units :
       {tensor({1e5, 1e-8}), tensor({1e12, 1}), tensor({1e6, 1}, DType::float32)}) {
    const Tensor root = cast(find_root(equations, units, units) / units, DType::float64);
    CHECK(close(root, sqrt(tensor({1, 2})), 1e-6));
  }
  const auto energy = [](const Tensor& x, const Tensor& p) {
    return sum(exp(x - p) - 2 * (x - p));
  };
  const Tensor origin = tensor({1e12, 0});
  CHECK(find_minimum(energy, origin, origin).at({1}) == doctest::Approx(std::log(2)).epsilon(1e-3));
}

TEST_CASE("an unknown whose root is zero does not keep the search going") {
  const auto equations = [](const Tensor& x, const Tensor& p) {
    const Tensor a = select(x, 0, 0), b = select(x, 0, 1);
    return stack({a * a + sin(b) - p, b + 0.1 * (a * a - p)});
  };
  CHECK(close(find_root(equations, tensor({1, 0}), scalar(2)), tensor({std::sqrt(2), 0})));
}

TEST_CASE("a minimum and its derivative are right whatever the units of the unknowns") {
  const auto energy = [](const Tensor& x, const std::pair<Tensor, Frozen>& given) {
    const Tensor away = x - given.first;
    return sum(given.second * (exp(away) - away));
  };
  for (const auto& [dtype, softest, tolerance] : {std::tuple{DType::float64, 1e-14, 1e-8},
                                                  {DType::float64, 1e-40, 1e-8},
                                                  {DType::float32, 1e-7, 1e-3}}) {
    const Tensor target = linspace(1.3, 2.7, 6, dtype);
    const Frozen stiffness = pow(softest, linspace(0, 1, 6, dtype));
    const auto found = [&](const Tensor& at) {
      return find_minimum(energy, zeros_like(at), std::pair{at, stiffness});
    };
    CHECK(close(found(target), target, tolerance));
    CHECK(close(grad([&](const Tensor& at) { return sum(found(at)); }, target), 1, tolerance));
  }
}

TEST_CASE("a soft direction that mixes unknowns is followed, and is not differentiated as free") {
  const auto energy = [](const Tensor& x, const std::pair<Tensor, Frozen>& given) {
    const Tensor away = x - given.first;
    return given.second * sum(square(slice(away, 0, 1, to_end) - slice(away, 0, 0, -1))) +
           sum(cosh(away));
  };
  for (const auto& [dtype, stiffness, tolerance] : {std::tuple{DType::float64, 1e13, 1e-6},
                                                    {DType::float64, 1e18, 1e-6},
                                                    {DType::float32, 1e9, 1e-4}}) {
    const Tensor target = linspace(1.3, 2.7, 12, dtype);
    const Frozen given = scalar(stiffness, dtype);
    const auto found = [&](const Tensor& at) {
      return find_minimum(energy, zeros_like(at), std::pair{at, given});
    };
    CHECK(close(found(target), target, tolerance));
    CHECK(fails_with([&] { grad([&](const Tensor& at) { return sum(found(at)); }, target); },
                     {"ill-conditioned"}));
  }
}

TEST_CASE("a free molecule relaxes in place, and turning it is not taken for a soft direction") {
  const auto morse = [](const Tensor& x, const Tensor& rest) {
    const Tensor own = eye(x.shape(0));
    const Tensor apart = sqrt(sum(square(unsqueeze(x, 0) - unsqueeze(x, 1)), 2) + own);
    return sum((1 - own) * (square(1 - exp(rest - apart)) - 1));
  };
  Rng rng(4);
  const Tensor corners = matrix({{0, 0, 0}, {1, 0, 0}, {0.5, 0.9, 0}, {0.5, 0.3, 0.8}});
  for (Index atoms = 2; atoms <= 4; ++atoms) {
    const Tensor near = slice(corners, 0, 0, atoms) + 0.1 * rng.normal({atoms, 3});
    for (const Tensor& start : {near, where(arange(3) < atoms - 1, near, 0)}) {  // along the axes
      const Tensor centre = mean(start, 0);
      const auto first_atom = [&](const Tensor& rest) {
        return sum(select(find_minimum(morse, start, rest) - centre, 0, 0));
      };
      CHECK(close(mean(find_minimum(morse, start, scalar(1.1)), 0), centre, 1e-5));
      CHECK(close(grad(first_atom, scalar(1.1)), first_atom(scalar(1.1)) / 1.1, 1e-5));
    }
  }
}

TEST_CASE("equations in very different units are all solved") {
  const auto equations = [](const Tensor& x, const Tensor& root) {
    return tensor({1e30, 1}) * (x * x - root * root + 0.1 * sum(x - root));
  };
  const Tensor root = tensor({1.3, 2.7});
  CHECK(close(find_root(equations, ones_like(root), root), root));
}

TEST_CASE("Newton's method stops soon after its steps become rounding") {
  // The second unknown is 0 but for noise, so beside its own size its steps never become small.
  Rng noise(1);
  const Map residual = [&](const Tensor& x) {
    return stack({square(select(x, 0, 0)) - 2, select(x, 0, 1) + 1e-17 * noise.normal({})});
  };
  int iterations = 0;
  const auto jacobian = [&](const Tensor& x) {
    ++iterations;
    return Operator{[x](const Tensor& v) { return tensor({2 * x.at({0}), 1}) * v; }};
  };
  CHECK(close(newton_root(residual, jacobian, tensor({1, 0}), {}), tensor({std::sqrt(2), 0})));
  CHECK(iterations < 15);
}
