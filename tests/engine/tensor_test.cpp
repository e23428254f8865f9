#include <reel/engine/ops/creation.hpp>
#include <reel/tests/support/testing.hpp>

using namespace reel;

TEST_CASE("a view refuses to be read as another dtype") {
  const Tensor x = ones({3}, DType::float32);
  CHECK(x.view().as<float>()[0] == 1);
  CHECK_THROWS_WITH_AS(x.view().as<double>(), doctest::Contains("are float32"), Error);
  CHECK_THROWS_AS(x.view().as<Index>(), Error);
}
