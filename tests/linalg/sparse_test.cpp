#include <reel/linalg/linalg.hpp>
#include <reel/tests/support/check_op.hpp>

using namespace reel;
using namespace reel::linalg;
using namespace reel::testing;

namespace {

SparseMatrix scattered(Index rows, Index columns, Index entries) {
  Rng rng(2);
  return {rng.integers({entries}, rows),
          rng.integers({entries}, columns),
          rng.normal({entries}),
          {rows, columns}};
}

}  // namespace

TEST_CASE("entries come in any order, and repeats add up") {
  const SparseMatrix a(indices({2, 0, 2, 0}), indices({1, 1, 1, 0}), tensor({1, 2, 3, 4}), {3, 2});
  CHECK(a.entries() == 3);
  CHECK(close(a.to_dense(), matrix({{4, 2}, {0, 0}, {0, 4}})));
  CHECK(close(a.transposed().to_dense(), transpose(a.to_dense())));
  CHECK(close(SparseMatrix::from_dense(a.to_dense()).values(), a.values()));
  CHECK(close(matmul(a, tensor({1, 10})), tensor({24, 0, 40})));
  CHECK(close(matmul(SparseMatrix::from_dense(zeros({2, 3})), ones({3, 4})), zeros({2, 4})));
}

TEST_CASE("the sparse product equals the dense one at every width") {
  const SparseMatrix a = scattered(300, 200, 1500);
  on_every_target([&] {
    for (const Index width : {1, 7, 16, 33, 64, 90}) {
      const Tensor b = Rng(3).normal({200, width});
      const Tensor c = matmul(a.to_dense(), b);
      const SparseMatrix single = a.with_values(cast(a.values(), DType::float32));
      CHECK(close(matmul(a, b), c));
      CHECK(close(matmul(single, cast(b, DType::float32)), c, 1e-5));
      CHECK(close(matmul(a.transposed(), c), matmul(transpose(a.to_dense()), c)));
    }
  });
}

TEST_CASE("the sparse product passes the op check, and its matrix is an argument of compile") {
  const SparseMatrix a = scattered(4, 3, 7);
  const Tensor b = Rng(1).normal({3, 2});
  const auto product = [&](const Tensors& x) {
    return Tensors{sin(a.with_values(x[0]).times(x[1]))};
  };
  CHECK(check_op(product, {a.values(), b}));
  const auto compiled =
      compile([](const SparseMatrix& m, const Tensor& x) { return matmul(m, x); });
  CHECK(close(compiled(a, b), matmul(a, b)));
}

TEST_CASE("positions outside a sparse matrix are refused") {
  CHECK(fails_with([] { SparseMatrix(indices({3}), indices({0}), tensor({1}), {3, 3}); },
                   {"0 to 2"}));
  CHECK(
      fails_with([] { SparseMatrix(tensor({1}), indices({0}), tensor({1}), {3, 3}); }, {"int64"}));
  SparseMatrix a = scattered(4, 3, 7);
  CHECK(fails_with([&] { matmul(a, ones({4, 2})); }, {"[4, 3]", "[4, 2]"}));
  for_each_leaf(a, [](Tensor& leaf) { leaf = leaf * 100; });
  CHECK(fails_with([&] { matmul(a, ones({3, 2})); }, {"damaged"}));
}
