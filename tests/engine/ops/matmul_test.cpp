#include <reel/engine/engine.hpp>
#include <reel/tests/support/check_op.hpp>

namespace reel::testing {
namespace {

Tensor by_definition(const Tensor& a, const Tensor& b) {
  return sum(unsqueeze(cast(a, DType::float64), -1) * unsqueeze(b, -3), -2);
}

Tensor column_major(const Tensor& x) { return transpose(dense(transpose(x))); }

}  // namespace

TEST_CASE("products of vectors, matrices and batches") {
  const std::vector<std::pair<Shape, Shape>> shapes = {{{3}, {3}},
                                                       {{2, 3}, {3}},
                                                       {{3}, {3, 4}},
                                                       {{2, 3}, {3, 4}},
                                                       {{2, 2, 3}, {3, 4}},
                                                       {{2, 3}, {2, 3, 4}},
                                                       {{2, 1, 2, 3}, {3, 3, 2}},
                                                       {{0, 3}, {3, 2}},
                                                       {{2, 0}, {0, 2}},
                                                       {{0, 2, 3}, {0, 3, 2}}};
  Rng rng(1);
  for (const auto& [left, right] : shapes) {
    CAPTURE(to_string(left) + to_string(right));
    const auto product = [](const Tensors& x) { return Tensors{sin(matmul(x[0], x[1]))}; };
    CHECK(check_op(product, {rng.normal(left), rng.normal(right)}));
  }
  CHECK(close(dot(tensor({1, 2}), tensor({3, 4})), 11));
  CHECK(close(outer(tensor({1, 2}), tensor({3, 4})), matrix({{3, 4}, {6, 8}})));
}

TEST_CASE("products of seeded sizes and layouts equal their definition") {
  const std::vector<Index> sides = {1, 2, 3, 7, 16, 20, 33, 49, 64, 130, 300};
  on_every_target([&] {
    Rng rng(2);
    const auto pick = [&](Index bound) { return rng.integers({}, bound).to_vector<Index>()[0]; };
    const auto operand = [&](const Shape& shape, DType dtype) {
      const Tensor x = rng.normal(shape, dtype);
      return Tensors{x, column_major(x), strided(x),
                     broadcast_to(slice(x, -1, 0, 1), shape)}[pick(7) / 2];
    };
    for (int trial = 0; trial < 150; ++trial) {
      const DType dtype = trial % 2 == 0 ? DType::float32 : DType::float64;
      const Index depth = trial % 25 == 0 ? 5000 : sides[pick(11)];
      const Index most = depth > 300 ? 7 : 11;
      const Tensor a = operand({sides[pick(most)], depth}, dtype);
      const Tensor b = operand({depth, sides[pick(most)]}, dtype);
      CAPTURE(to_string(a.type()) + to_string(b.type()));
      CHECK(close(matmul(a, b), by_definition(a, b), dtype == DType::float32 ? 1e-3 : 1e-11));
    }
  });
}

TEST_CASE("a product large enough for OpenBLAS") {
  Rng rng(3);
  const Tensor a = rng.normal({801, 610});
  const Tensor b = rng.normal({610, 650});
  const Tensor probe = rng.normal({650});
  for (const Tensor& left : {a, column_major(a)}) {
    CHECK(close(matmul(matmul(left, b), probe), matmul(a, matmul(b, probe)), 1e-10));
  }
}

TEST_CASE("the bits of a product do not depend on the number of threads") {
  Rng rng(4);
  const std::vector<Shape> sizes = {
      {200, 56, 444}, {20, 30000, 20}, {1, 900, 900}, {700, 620, 640}};
  for (const Shape& size : sizes) {
    const Tensor a = rng.normal({size[0], size[1]}, DType::float32);
    const Tensor b = rng.normal({size[1], size[2]}, DType::float32);
    for (const Tensor& right : {b, column_major(b)}) {
      Tensor serial;
      with_threads(1, [&] { serial = matmul(a, right); });
      with_threads(6, [&] { CHECK(same_bits(matmul(a, right), serial)); });
    }
  }
}

}  // namespace reel::testing
