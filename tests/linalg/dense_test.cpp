#include <cmath>
#include <reel/engine/kernels/threads.hpp>
#include <reel/linalg/linalg.hpp>
#include <reel/tests/support/check_op.hpp>

using namespace reel;
using namespace reel::linalg;
using namespace reel::testing;

namespace {

Tensor noise(const Shape& shape, int seed = 1) { return Rng(seed).normal(shape); }

Tensor positive_definite(const Shape& shape) {
  const Tensor root = noise(shape);
  return matmul(root, transpose(root)) / shape[shape.rank() - 1] + eye(shape[shape.rank() - 1]);
}

Tensor rebuilt(const Tensor& u, const Tensor& values, const Tensor& v) {
  return matmul(u * unsqueeze(values, -2), transpose(v));
}

}  // namespace

TEST_CASE("Cholesky and the solves pass the op check, singly and in batches") {
  for (const Shape& shape : {Shape{3, 3}, Shape{2, 2, 2}}) {
    const auto all = [](const Tensors& x) {
      const Tensor factor = cholesky(x[0]);
      return Tensors{factor,
                     cholesky_with_jitter(x[0]).factor,
                     cholesky_solve(factor, x[1]),
                     cholesky_inverse(x[0]),
                     solve(x[0], x[1]),
                     inverse(x[0]),
                     determinant(x[0]),
                     solve_triangular(x[0], x[1], {.upper = true}),
                     solve_triangular(x[0], x[1], {.upper = true, .transposed = true})};
    };
    CHECK(check_op(all, {positive_definite(shape) + 0.1 * noise(shape, 3), noise({shape[1], 2})}));
  }
}

TEST_CASE("QR, least squares and the SVD pass the op check when tall, square and wide") {
  for (const Shape& shape : {Shape{4, 2}, Shape{2, 2, 2}, Shape{2, 4}}) {
    const auto all = [](const Tensors& x) {
      const auto [q, r] = qr(x[0]);
      const auto [u, values, v] = svd(x[0]);
      return Tensors{q,
                     r,
                     u,
                     values,
                     v,
                     least_squares(x[0], x[1]).solution,
                     pseudo_inverse(x[0]),
                     singular_values(x[0]),
                     truncated_svd(x[0], 1).u};
    };
    CHECK(check_op(all, {noise(shape, 2), noise({shape[shape.rank() - 2]})}));
  }
}

TEST_CASE("eigh and the parts of a matrix pass the op check") {
  const auto all = [](const Tensors& x) {
    const auto [values, vectors] = eigh(x[0]);
    return Tensors{values,
                   vectors,
                   eigenvalues(x[0]),
                   truncated_eigh(x[0], 2).vectors,
                   diagonal_matrix(diagonal(x[0])),
                   upper_triangle(x[0], 1),
                   trace(x[0])};
  };
  CHECK(check_op(all, {noise({2, 3, 3})}));
}

TEST_CASE("factors multiply back to the matrix at every size, on every target") {
  on_every_target([] {
    for (const Index n : {0, 1, 7, 10, 11, 33, 100, 203}) {
      CAPTURE(n);
      const Tensor a = positive_definite({n, n});
      const Tensor factor = cholesky(a);
      CHECK(close(matmul(factor, transpose(factor)), a));
      CHECK(close(upper_triangle(factor, 1), 0));
      CHECK(close(matmul(a, cholesky_inverse(factor)), eye(n)));
      const Tensor shuffled = gather(a, Rng(1).permutation(n));  // so that rows must be exchanged
      CHECK(close(matmul(shuffled, inverse(shuffled)), eye(n)));
      CHECK(close(pseudo_inverse(shuffled), inverse(shuffled)));
      for (const Index columns : {1, 3, 130}) {
        const Tensor b = noise({n, columns}, 5);
        CHECK(close(matmul(a, cholesky_solve(factor, b)), b));
        CHECK(close(matmul(shuffled, solve(shuffled, b)), b));
        CHECK(close(matmul(transpose(factor), solve_triangular(transpose(factor), b, {true})), b));
      }
      const Tensor single = cast(a, DType::float32);
      CHECK(close(matmul(a, cholesky_inverse(cholesky(single))), eye(n), 1e-4));
    }
  });
  const Tensor a = noise({40, 25});
  const auto [q, r] = qr(a);
  const auto [u, values, v] = svd(a);
  CHECK(close(matmul(q, r), a));
  CHECK(close(rebuilt(u, values, v), a));
  CHECK(close(matmul(pseudo_inverse(a), a), eye(25)));
  CHECK(close(truncated_eigh(matmul(transpose(a), a), 25).values, square(values)));
  CHECK(close(determinant(matrix({{0, 2}, {3, 1}})), -6));
}

TEST_CASE("large factors have the same bits on any number of threads") {
  const Tensor a = positive_definite({300, 300});
  const auto all = [&] {
    return inverse(a) + cholesky_inverse(cholesky(a)) + cholesky_solve(cholesky(a), a);
  };
  Tensor serial;
  with_threads(1, [&] { serial = all(); });
  with_threads(3, [&] { CHECK(same_bits(all(), serial)); });
}

TEST_CASE("the gradient of log det is symmetric, and the same by every route") {
  const Tensor a = matrix({{4, 1}, {1, 3}});
  const Tensor expected = matrix({{3, -1}, {-1, 4}}) / 11;
  CHECK(close(grad([](const Tensor& x) { return cholesky_log_determinant(cholesky(x)); }, a),
              expected));
  CHECK(close(grad(log_determinant, a), expected));
  CHECK(close(grad([](const Tensor& x) { return sum(log(eigh(x).values)); }, a), expected));
}

TEST_CASE("repeated values give the right gradient or an error, never a wrong one") {
  const auto frobenius = [](const Tensor& a) {
    const auto [u, values, v] = svd(a);
    return norm(rebuilt(u, values, v));
  };
  const Tensor repeats = diagonal_matrix(tensor({1, 1, 2, 3}));
  CHECK(close(grad(frobenius, repeats), repeats / std::sqrt(15)));
  CHECK(fails_with([&] { hessian(frobenius, repeats); }, {"no derivative"}));
  CHECK(close(grad([](const Tensor& a) { return sum(log(eigh(a).values)); }, 2 * eye(2)),
              eye(2) / 2));

  const auto corner = [](const Tensor& a, bool logarithm) {
    const auto [values, v] = eigh(a);
    return select(flatten(rebuilt(v, logarithm ? log(values) : values, v)), 0, 1);
  };
  CHECK(fails_with([&] { grad(corner, 2 * eye(2), false); }, {"no derivative"}));
  CHECK(fails_with([&] { grad(corner, eye(2), true); }, {"no derivative"}));

  const auto leading = [](const Tensor& a) { return truncated_svd(a, 1).v; };
  const Tensor rank_one = outer(tensor({1, 2, 3, 4}), tensor({3, 1, 2}));
  CHECK(check_gradient(leading, rank_one, {.order = 1}));
}

TEST_CASE("least squares finds the rank and the shortest solution, every time") {
  for (int repeat = 0; repeat < 100; ++repeat) {
    const auto [solution, rank] =
        least_squares(diagonal_matrix(tensor({0, 1, 1, 1, 1})), ones({5}));
    CHECK(rank.item() == 4);
    CHECK(close(solution, tensor({0, 1, 1, 1, 1})));
  }
  const auto deficient = [](const Tensors& x) {
    const Tensor a = matmul(x[0], x[1]);
    return Tensors{least_squares(a, x[2], 1e-5).solution, pseudo_inverse(a, 1e-5)};
  };
  CHECK(check_op(deficient, {noise({4, 2}), noise({2, 3}, 2), noise({4}, 3)}, {.order = 2}));
}

TEST_CASE("the randomised SVD recovers a matrix of low rank") {
  Rng rng(1);
  const Tensor a = matmul(noise({80, 4}), noise({4, 60}, 2));
  const auto [u, values, v] = randomized_svd(a, 4, rng);
  CHECK(close(rebuilt(u, values, v), a, 1e-10));
}

TEST_CASE("jitter is added only when needed, and reported") {
  CHECK(cholesky_with_jitter(eye(3)).jitter.item() == 0);
  const auto [factor, jitter] = cholesky_with_jitter(ones({3, 3}));
  CHECK(jitter.item() == doctest::Approx(1e-12).scale(0));
  CHECK(close(matmul(factor, transpose(factor)), 1 + jitter * eye(3), 1e-15));
  CHECK(fails_with([] { cholesky_with_jitter(matrix({{1, 2}, {2, 1}})); }, {"even with jitter"}));
}

TEST_CASE("bad input is a clear error") {
  for (const double bad : {double{NAN}, double{INFINITY}}) {
    const Tensor a = matrix({{1, 1, 1}, {1, 1, bad}, {1, 1, 1}});
    CHECK_THROWS_AS(svd(a), NumericalError);
    CHECK(fails_with([&] { svd(pad(a, 0, 100, 0)); }, {"finite", "element 305"}));
    CHECK_THROWS_AS(eigh(a), NumericalError);
    for (const Tensor& triangle : {transpose(a), diagonal_matrix(tensor({1, bad, 1}))}) {
      CHECK(fails_with([&] { solve_triangular(triangle, zeros({3})); }, {"finite"}));
    }
    CHECK(fails_with([&] { solve_triangular(eye(3), a); }, {"finite", "element 5"}));
    CHECK_THROWS_AS(qr(a), NumericalError);
    CHECK_THROWS_AS(least_squares(eye(3), a), NumericalError);
    CHECK(fails_with([&] { compile(cholesky)(a); }, {"cholesky", "finite", "element 5"}));
  }
  CHECK(fails_with([] { cholesky(matrix({{1, 2}, {2, 1}})); }, {"positive definite", "2 of 2"}));
  CHECK(fails_with([] { solve(ones({2, 2}), ones({2})); }, {"singular"}));
  CHECK(fails_with([] { solve_triangular(zeros({2, 2}), ones({2})); }, {"singular"}));
  CHECK(fails_with([] { solve(eye(2), ones({3})); }, {"solve", "[2, 2]", "[3]"}));
  CHECK(fails_with([] { cholesky(ones({2, 3})); }, {"square"}));
  CHECK(fails_with([] { truncated_svd(eye(2), 3); }, {"1 to 2"}));
  CHECK(close(solve(1e307 * eye(30), full({30}, 1e307)), 1));  // only its sum is not finite
  CHECK(log_determinant(ones({2, 2})).item() == -INFINITY);
}
