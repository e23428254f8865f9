#include <reel/engine/random/rng.hpp>
#include <reel/prob/regression/distances.hpp>
#include <reel/tests/support/check_op.hpp>

using namespace reel;
using namespace reel::prob;
using namespace reel::testing;

TEST_CASE("squared distances match their definition") {
  Rng rng(1);
  const auto distances = [](const Tensors& in) { return Tensors{squared_distances(in[0], in[1])}; };
  CHECK(check_op(distances, {rng.normal({5, 3}), rng.normal({4, 3})}));
  on_every_target([&] {
    for (const Index rows : {1, 31, 70}) {
      const Tensor a = rng.normal({7, 11}), b = rng.normal({rows, 11});
      CHECK(close(squared_distances(a, b), sum(square(unsqueeze(a, 1) - b), 2)));
    }
    const Tensor far = matrix({{10000}, {10001}}, DType::float32);
    CHECK(same_bits(squared_distances(far, far), matrix({{0, 1}, {1, 0}}, DType::float32)));
  });
}
