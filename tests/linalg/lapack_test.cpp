// Where LAPACK, OpenBLAS and FFTW do not look after their caller.
#include <cmath>
#include <reel/linalg/kernels/lapack.hpp>
#include <reel/linalg/linalg.hpp>
#include <reel/tests/support/testing.hpp>

using namespace reel;
using namespace reel::linalg;
using namespace reel::testing;

TEST_CASE("a workspace that 32 bits cannot count is refused before any work") {
  float number = 1;
  const auto sized = [&](Index rows, Index columns) {
    return Matrix<float>{&number, rows, columns, 0, 0};
  };
  const Matrix<float> large = sized(32767, 32767);
  const Matrix<float> medium = sized(24000, 24000);
  const Matrix<float> wide = sized(2, 100'000'000);
  using Routines = Lapack<float>;
  CHECK(fails_with([&] { Routines::eigh(large, &number, large); }, {"32 bits"}));
  CHECK(fails_with([&] { Routines::svd(medium, medium, &number, medium); }, {"32 bits"}));
  CHECK(fails_with([&] { Routines::qr(wide, sized(2, 2), wide); }, {"32 bits"}));
  CHECK(fails_with([&] { Routines::least_squares(sized(2, 2), wide, 0, wide); }, {"32 bits"}));
}

TEST_CASE("an LU factorisation that leaves the range of its dtype is an error") {
  const Tensor tiny = cast(1e-40 * matrix({{2, 1}, {1, 2}}), DType::float32);
  CHECK(fails_with([&] { log_determinant(tiny); }, {"log_determinant", "Rescale"}));
  const Tensor huge = 1e308 * matrix({{1, 1}, {-1, 1}});
  CHECK(fails_with([&] { solve(huge, tensor({1e308, 0})); }, {"solve", "Rescale"}));
}

TEST_CASE("float32 least squares keeps its rank and accuracy on many rows") {
  const Tensor t = linspace(0, 1, 100'000, DType::float32);
  const Tensor coefficients = tensor({1, 2, 3, 4}, DType::float32);
  const Tensor cubic = stack({ones_like(t), t, t * t, t * t * t}, 1);
  CHECK(close(least_squares(cubic, matmul(cubic, coefficients)).solution, coefficients, 1e-4));
  const Tensor dependent = stack({t, t * t, 0.1 * t + 0.7 * t * t}, 1);
  CHECK(least_squares(dependent, t).rank.item() == 2);
}

TEST_CASE("empty matrices, batches and right sides give empty or zero results") {
  for (const Shape& shape : {Shape{0, 0}, Shape{0, 3}, Shape{3, 0}}) {
    const Tensor a = zeros(shape);
    CHECK(same_bits(least_squares(a, ones({shape[0]})).solution, zeros({shape[1]})));
    CHECK(svd(a).v.shape() == Shape{shape[1], 0});
    CHECK(qr(a).q.shape() == Shape{shape[0], 0});
  }
  CHECK(determinant(zeros({0, 0})).item() == 1);
  CHECK(eigh(zeros({0, 2, 2})).values.shape() == Shape{0, 2});
  CHECK(least_squares(eye(2), zeros({2, 0})).solution.shape() == Shape{2, 0});
  CHECK(rfft(zeros({0, 4})).shape() == Shape{0, 3, 2});
}
