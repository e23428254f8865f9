#include <algorithm>
#include <cmath>
#include <numeric>
#include <reel/engine/random/rng.hpp>
#include <reel/tests/support/check_op.hpp>

namespace reel::testing {
namespace {

// Along the last axis, by the standard library.
template <class T>
Tensor stable_order(const Tensor& x) {
  const std::vector<T> values = x.to_vector<T>();
  const Index length = x.shape(-1);
  const auto precedes = [](T a, T b) { return a < b || (!std::isnan(a) && std::isnan(b)); };
  std::vector<Index> order(values.size());
  for (Index start = 0; start < x.size(); start += length) {
    const auto line = order.begin() + start;
    std::iota(line, line + length, 0);
    std::sort(line, line + length, [&](Index i, Index j) {
      const T a = values[start + i], b = values[start + j];
      return precedes(a, b) || (!precedes(b, a) && i < j);
    });
  }
  return tensor(order, x.shape());
}

// Spread out, tied, nearly tied, in order, in reverse, all alike, and the special values.
Tensors hard_inputs(const Shape& shape, Rng& rng) {
  const Tensor ramp = reshape(arange(shape.elements()), shape);
  const Tensor few = rng.integers(shape, 6);
  const Tensor special = gather(tensor({NAN, -NAN, HUGE_VAL, -HUGE_VAL, 0.0, -0.0}), few);
  const Index most = std::numeric_limits<Index>::max();
  return {rng.normal(shape),
          rng.normal(shape, DType::float32),
          few - 3,
          few > 2,
          1 + 1e-14 * rng.normal(shape),
          -1 - 1e-14 * rng.normal(shape),
          ramp,
          -0.5 * ramp,
          ones(shape),
          special,
          cast(special, DType::float32),
          gather(indices({most, most - 1, -most - 1, -most, 0, -1}), few)};
}

}  // namespace

TEST_CASE("sort and argsort equal a stable sort, at every length and along either axis") {
  Rng rng(1);
  std::vector<Shape> shapes = {{19, 130}, {2, 3001}, {1, 20000}, {700, 7}, {0, 3}, {3, 0}};
  for (Index length = 1; length < 52; ++length)
    shapes.push_back({length % 2 == 0 ? 17 : 1, length});
  for (const Shape& shape : shapes) {
    CAPTURE(to_string(shape));
    for (const Tensor& x : hard_inputs(shape, rng)) {
      const Tensor order =
          is_floating(x.dtype()) ? stable_order<double>(x) : stable_order<Index>(x);
      const Tensor sorted = gather_along(x, order, 1);
      const auto is_sorted = [&](const Tensor& y) {
        return all((y == sorted) | (is_nan(y) & is_nan(sorted))).item() == 1;
      };
      on_every_target([&] {
        CHECK(all((argsort(x) == order) & (transpose(argsort(transpose(x), 0)) == order)).item() ==
              1);
        CHECK((is_sorted(sort(x)) && is_sorted(transpose(sort(transpose(x), 0)))));
      });
    }
  }
}

TEST_CASE("argmin finds the first of equal minima, or the first NaN") {
  on_every_target([] {
    const Tensor x = Rng(2).integers({37, 21}, 5);
    for (const Tensor& y : {x, x / 2, cast(x, DType::float32)}) {
      for (const int axis : {0, 1})
        CHECK(close(argmin(y, axis), select(argsort(y, axis), axis, 0)));
    }
    CHECK(close(argmin(tensor({1, NAN, 0, NAN})), 1));
  });
  CHECK(fails_with([] { argmin(zeros({0})); }, {"argmin", "smallest"}));
}

TEST_CASE("flip, gather and scatter_add agree at every width") {
  Rng rng(3);
  for (const Index width : {1, 2, 3, 7, 16, 31, 130, 5000}) {
    for (const DType dtype : {DType::boolean, DType::int64, DType::float32, DType::float64}) {
      const Tensor x = cast(rng.integers({2, 9, width}, 3), dtype);
      on_every_target([&] {
        for (const int axis : {0, 1, 2}) {
          const Tensor backwards = x.shape(axis) - 1 - arange(x.shape(axis));
          CHECK(close(flip(x, axis), gather(x, backwards, axis), 0));
          CHECK(close(flip(strided(x), axis), scatter_add(x, backwards, x.shape(axis), axis), 0));
        }
      });
    }
  }
}

}  // namespace reel::testing
