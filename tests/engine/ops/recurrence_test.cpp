#include <reel/engine/ops/recurrence.hpp>
#include <reel/engine/random/rng.hpp>
#include <reel/tests/support/check_op.hpp>

namespace reel {
namespace {

using namespace testing;

TEST_CASE("a linear recurrence equals its loop") {
  Rng rng(1);
  const Tensor a = rng.normal({5, 2});
  const Tensor b = rng.normal({5, 2});
  Tensors rows{select(b, 0, 0)};
  for (Index t = 1; t < 5; ++t) rows.push_back(select(a, 0, t) * rows.back() + select(b, 0, t));
  CHECK(close(linear_recurrence(a, b), stack(rows)));
  CHECK(close(linear_recurrence(2, indices({1, 0, 1})), tensor({1, 2, 5})));
  CHECK(close(linear_recurrence(2, tensor({7})), tensor({7})));

  const auto function = [](const Tensors& in) { return Tensors{linear_recurrence(in[0], in[1])}; };
  CHECK(check_op(function, {a, b}));
  CHECK(check_op(function, {scalar(0.7), rng.normal({4})}));
}

}  // namespace
}  // namespace reel
