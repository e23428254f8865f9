#include <cmath>
#include <limits>
#include <reel/engine/engine.hpp>
#include <reel/tests/support/check_op.hpp>

namespace reel::testing {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

struct Reducer {
  std::string name;
  Tensor (*op)(const Tensor&, const Axes&, Keep);
  double of_one_two_four;
};

}  // namespace

TEST_CASE("reductions over any axes") {
  const std::vector<Reducer> reducers = {
      {"sum", sum, 7},
      {"mean", mean, 7.0 / 3},
      {"prod", prod, 8},
      {"max", max, 4},
      {"min", min, 1},
      {"norm", norm, std::sqrt(21)},
      {"logsumexp", logsumexp, std::log(std::exp(1) + std::exp(2) + std::exp(4))},
      {"variance", [](In x, const Axes& axes, Keep keep) { return variance(x, axes, keep, 1); },
       7.0 / 3},
      {"standard_deviation",
       [](In x, const Axes& axes, Keep keep) { return standard_deviation(x, axes, keep); },
       std::sqrt(14) / 3},
  };
  Rng rng(1);
  for (const Reducer& reducer : reducers) {
    CAPTURE(reducer.name);
    CHECK(close(reducer.op(tensor({1, 2, 4}), {}, Keep::no), reducer.of_one_two_four));
    const auto over = [&](const Axes& axes, Keep keep) {
      return [&, axes, keep](const Tensors& x) { return Tensors{reducer.op(x[0], axes, keep)}; };
    };
    for (const Axes& axes : {Axes(), Axes(0), Axes(-1), Axes({0, 2})}) {
      CHECK(check_op(over(axes, Keep::no), {rng.normal({3, 2, 5})}));
    }
    CHECK(check_op(over(1, Keep::axes), {rng.normal({2, 19})}));
    CHECK(check_op(over(1, Keep::no), {rng.normal({0, 3})}));
  }
}

TEST_CASE("softmax") {
  const auto both = [](const Tensors& x) { return Tensors{softmax(x[0], 0), log_softmax(x[0])}; };
  CHECK(check_op(both, {Rng(1).normal({3, 5})}));
  CHECK(check_op(both, {zeros({0, 5})}));
  CHECK(close(softmax(tensor({1000, 1000, -infinity})), tensor({0.5, 0.5, 0})));
}

TEST_CASE("empty sums, any and all") {
  CHECK(close(sum(zeros({0, 3}), 0), zeros({3})));
  CHECK(close(prod(zeros({0})), 1));
  CHECK(close(any(matrix({{0, 0}, {0, 2}}), 1), tensor({0, 1})));
  CHECK(close(all(matrix({{1, 3}, {0, 2}}), 1), tensor({1, 0})));
}

TEST_CASE("long reductions of any layout equal a plain loop, on any number of threads") {
  Rng rng(2);
  for (const Shape& shape : {Shape{70001, 3}, Shape{3, 70001}, Shape{517, 301}}) {
    const Tensor x = rng.normal(shape);
    const std::vector<double> values = x.to_vector();
    std::vector<double> rows(shape[0]);
    std::vector<double> columns(shape[1]);
    for (Index i = 0; i < x.size(); ++i) {
      rows[i / shape[1]] += values[i];
      columns[i % shape[1]] += values[i];
    }
    on_every_target([&] {
      for (const Tensor& laid_out : {x, strided(x), transpose(dense(transpose(x)))}) {
        CHECK(close(sum(laid_out, 1), tensor(rows), 1e-10));
        CHECK(close(sum(laid_out, 0), tensor(columns), 1e-10));
        CHECK(close(max(laid_out, 1), select(sort(x), 1, -1), 0));
      }
    });
    Tensor serial;
    with_threads(1, [&] { serial = join({sum(x, 0), sum(x, 1), sum(x)}); });
    with_threads(6, [&] { CHECK(same_bits(join({sum(x, 0), sum(x, 1), sum(x)}), serial)); });
  }
}

TEST_CASE("short runs reduce alike in any layout and position, and a NaN wins") {
  Rng rng(3);
  for (const DType dtype : {DType::int64, DType::float32, DType::float64}) {
    for (const Index width : {2, 3, 7, 16, 33}) {
      const Tensor signs = 1 - 2 * rng.integers({37, width}, 2);
      const Tensor x = cast(signs * (1 + rng.integers({37, width}, 2)), dtype);
      Tensor total = select(x, 1, 0), product = total, least = total, most = total;
      for (Index j = 1; j < width; ++j) {
        total += select(x, 1, j);
        product *= select(x, 1, j);
        least = minimum(least, select(x, 1, j));
        most = maximum(most, select(x, 1, j));
      }
      on_every_target([&] {
        for (const Tensor& y : {x, strided(x), transpose(dense(transpose(x)))}) {
          CHECK(close(stack({sum(y, 1), prod(y, 1), min(y, 1), max(y, 1)}),
                      stack({total, product, least, most}), 0));
        }
        if (!is_floating(dtype)) return;
        const Tensor holed = where(eye(width) > 0, NAN, ones({width, width}, dtype));
        CHECK(close(stack({min(holed, 0), min(holed, 1), max(holed, 0), max(holed, 1)}), NAN));
        const Tensor sums = sum(dense(broadcast_to(rng.normal({width}, dtype), {37, width})), 1);
        CHECK(close(sums, sums.at({0}), 0));
      });
    }
  }
  CHECK(fails_with([] { min(zeros({0})); }, {"min", "smallest"}));
}

TEST_CASE("the derivatives of a product with zeros, and behind a `where`") {
  const auto product = [](In x) { return prod(x); };
  CHECK(close(grad(product, tensor({2, 0, 3})), tensor({0, 6, 0})));
  CHECK(close(hessian(product, tensor({0, 0, 3})), matrix({{0, 3, 0}, {3, 0, 0}, {0, 0, 0}})));
  const auto guarded = [](In x) { return sum(where(all(x > 0, 1), prod(log(x), 1), 0)); };
  CHECK(close(grad(guarded, matrix({{-1, 2}, {1, 0.5}})), matrix({{0, 0}, {std::log(0.5), 0}})));
}

TEST_CASE("float32 sums stay accurate past 2^24 terms") {
  const Tensor tall = ones({20000000, 2}, DType::float32);
  CHECK(close(mean(tall, 0), 1, 0));
  CHECK(close(mean(transpose(tall), 1), 1, 0));
  CHECK(close(mean(tall), 1, 0));
  const Tensor stored = dense(tall);
  CHECK(close(mean(stored, 0), 1, 0));
  CHECK(close(compile([](In x) { return mean(x * x, 0); })(stored), 1, 1e-6));
  CHECK(close(select(cumsum(select(stored, 1, 0)), 0, -1), 2e7, 0));
}

TEST_CASE("the norm at zero") {
  const Tensor origin = zeros({2});
  CHECK(close(grad([](In x) { return square(norm(x)); }, origin), 0));
  CHECK(close(grad([](In x) { return norm(x); }, origin), 0));
  const auto kernel = [](In x, In y) { return exp(-square(norm(x - y))); };
  const Tensor mixed = jacobian([&](In y) { return grad(kernel, origin, y); }, origin);
  CHECK((close(mixed, 2 * eye(2)) || std::isnan(mixed.at({0, 0}))));
}

TEST_CASE("float32 distances are exact where the points are") {
  const Tensor points = tensor({10000, 10001}, DType::float32);
  const auto distances = [](In x) { return norm(reshape(x, {2, 1, 1}) - reshape(x, {2, 1}), 2); };
  CHECK(close(distances(points), 1 - eye(2), 0));
  CHECK(close(compile(distances)(points), 1 - eye(2), 0));
}

TEST_CASE("logsumexp at infinity") {
  const auto total = [](In x) { return logsumexp(x); };
  CHECK(close(total(tensor({-infinity, -infinity})), -infinity));
  CHECK(close(grad(total, tensor({-infinity, -infinity})), 0));
  CHECK(close(total(tensor({-infinity, 1})), 1));
  CHECK(close(grad(total, tensor({-infinity, 1})), tensor({0, 1})));
  CHECK(close(total(tensor({1000, 1000})), 1000 + std::log(2)));
  CHECK(close(total(tensor({infinity, 1})), infinity));
}

}  // namespace reel::testing
