// Views, joins, indexing and order.
#include <limits>
#include <reel/engine/engine.hpp>
#include <reel/tests/support/check_op.hpp>

namespace reel::testing {

TEST_CASE("ops that move elements") {
  const std::vector<std::pair<std::string, Tensor (*)(In)>> ops = {
      {"reshape", [](In x) { return reshape(x, {x.shape(0) * 2, 6}); }},
      {"flatten", [](In x) { return flatten(transpose(x)); }},
      {"squeeze", [](In x) { return squeeze(unsqueeze(x, 1), 1); }},
      {"permute", [](In x) { return permute(x, {2, 0, 1}); }},
      {"broadcast_to",
       [](In x) { return broadcast_to(unsqueeze(x, 1), x.shape().inserted(1, 2)); }},
      {"slice", [](In x) { return slice(x, 2, 1, to_end, 2); }},
      {"select", [](In x) { return select(x, 1, -1); }},
      {"split", [](In x) { return split(x, 2, 2)[1]; }},
      {"dense", [](In x) { return dense(transpose(x)); }},
      {"concat", [](In x) { return concat({x, 2 * x, slice(x, 1, 0, 0)}, 1); }},
      {"stack", [](In x) { return stack({x, 2 * x}, -1); }},
      {"pad", [](In x) { return pad(x, 2, 1, 2); }},
      {"flip", [](In x) { return flip(x, 1); }},
      {"gather", [](In x) { return gather(x, indices({2, 0, 2, -1}), 1); }},
      {"scatter_add", [](In x) { return scatter_add(x, indices({1, 1, 4}), 5, 1); }},
      {"gather_along", [](In x) { return gather_along(x, unsqueeze(argmax(x), -1), 2); }},
      {"sort", [](In x) { return sort(x, 1); }},
      {"cumsum", [](In x) { return cumsum(x, 1) + cumsum(x, 2) + cumsum(x, 0); }},
  };
  Rng rng(1);
  for (const auto& entry : ops) {
    CAPTURE(entry.first);
    const auto function = [&](const Tensors& x) { return Tensors{sin(entry.second(x[0]))}; };
    for (Index rows : {2, 1, 0}) CHECK(check_op(function, {rng.normal({rows, 3, 4})}));
  }
}

TEST_CASE("elements go where they should") {
  const Tensor x = matrix({{0, 1, 2}, {3, 4, 5}});
  CHECK(close(reshape(transpose(x), {-1}), tensor({0, 3, 1, 4, 2, 5})));
  CHECK(close(slice(x, 1, -3, 3, 2), matrix({{0, 2}, {3, 5}})));
  CHECK(close(concat({x, select(x, 0, 0) * ones({1, 1})}),
              matrix({{0, 1, 2}, {3, 4, 5}, {0, 1, 2}})));
  CHECK(close(stack({tensor({1, 2}), tensor({3, 4})}, 1), matrix({{1, 3}, {2, 4}})));
  CHECK(close(pad(tensor({1, 2}), 0, 1, 2), tensor({0, 1, 2, 0, 0})));
  CHECK(close(gather(x, indices({2, 0}), 1), matrix({{2, 0}, {5, 3}})));
  CHECK(close(scatter_add(x, indices({1, 1}), 2), matrix({{0, 0, 0}, {3, 5, 7}})));
  CHECK(close(one_hot(indices({1, 0}), 2), matrix({{0, 1}, {1, 0}})));
  CHECK(close(cumsum(x), matrix({{0, 1, 3}, {3, 7, 12}})));
  CHECK(close(argsort(tensor({2, 1, 2, 0})), tensor({3, 1, 0, 2})));
  CHECK(close(argmin(x, 0), zeros({3})));
}

TEST_CASE("large copies between layouts") {
  on_every_target([] {
    for (DType dtype : {DType::boolean, DType::int64, DType::float32, DType::float64}) {
      const Tensor x = cast(Rng(1).integers({3, 130, 171}, 5), dtype);
      const Tensor moved = dense(permute(x, {2, 0, 1}));
      CHECK(moved.at({170, 2, 77}) == x.at({2, 77, 170}));
      CHECK(same_bits(permute(moved, {1, 2, 0}), x));
    }
  });
}

TEST_CASE("an element that is gathered twice gets both gradients") {
  const auto twice = [](In x) { return gather(x, indices({0, 0})); };
  CHECK(close(vjp(twice, tensor({7}), tensor({0.2, 0.3})).derivative, 0.5));
}

TEST_CASE("a NaN counts as the largest value") {
  const Tensor x = tensor({3, std::numeric_limits<double>::quiet_NaN(), 1, 5});
  CHECK(close(argmax(x), 1));
  CHECK(close(argsort(x), tensor({2, 0, 3, 1})));
  on_every_target([&] { CHECK(close(is_nan(max(x)) & is_nan(min(x)), 1)); });
}

TEST_CASE("argmax finds the first of equal maxima, along any axis") {
  on_every_target([] {
    for (DType dtype : {DType::boolean, DType::int64, DType::float32, DType::float64}) {
      const Tensor x = cast(-Rng(1).integers({37, 5, 21}, 9), dtype);
      for (int axis : {0, 1, 2}) {
        CHECK(close(argmax(x, axis), select(argsort(-x, axis), axis, 0)));
        CHECK(close(argmax(x - 1, axis), argmax(x, axis)));
      }
    }
    const Tensor nan = zeros({3, 1}) / tensor({1, 0});
    CHECK(close(argmax(concat({ones({2, 2}), nan}), 0), tensor({0, 2})));
  });
}

TEST_CASE("tensors print like nested lists") {
  CHECK(to_string(matrix({{1, 2.5}, {-3, 4}})) == "[[  1, 2.5],\n [ -3,   4]]");
  CHECK(to_string(arange(1000)) == "[0, 1, 2, ..., 997, 998, 999] int64[1000]");
}

TEST_CASE("misuse names the op, the shapes and the likely fix") {
  const Tensor x = zeros({64, 10});
  const Tensor y = zeros({64, 3});
  CHECK(fails_with([&] { matmul(x, y); }, {"matmul", "[64, 10] and [64, 3]", "transpose"}));
  CHECK(fails_with([&] { x + y; }, {"add", "[64, 10] and [64, 3]", "reshape"}));
  CHECK(fails_with([&] { concat({x, y}); }, {"concat", "[64, 10] and [64, 3]", "axis"}));
  CHECK(fails_with([&] { stack({x, y}); }, {"stack", "concat"}));
  CHECK(fails_with([&] { reshape(x, {7, -1}); }, {"reshape", "640", "[7, -1]"}));
  CHECK(fails_with([&] { sum(x, 2); }, {"sum", "axis 2"}));
  CHECK(fails_with([&] { where(x, x, x); }, {"where", "comparison"}));
  CHECK(fails_with([&] { gather(x, indices({64})); }, {"gather", "index 64", "length 64"}));
  CHECK(fails_with([&] { gather(x, tensor({1})); }, {"gather", "int64", "cast"}));
  CHECK(fails_with([&] { x.item(); }, {"item", "[64, 10]", "to_vector"}));
  CHECK(fails_with([&] { max(zeros({0})); }, {"max", "empty"}));
  CHECK(fails_with([&] { sin(Tensor{}); }, {"undefined"}));
  CHECK(fails_with([&] { zeros({1000000, 1}) + zeros({1000000}); }, {"GB", "broadcast"}));
  CHECK(fails_with([&] { grad([](In at) { return at; }, x); }, {"[64, 10]", "Sum it"}));
}

}  // namespace reel::testing
