#include <reel/prob/regression/ensemble.hpp>
#include <reel/tests/support/testing.hpp>

using namespace reel;
using namespace reel::prob;
using namespace reel::testing;

TEST_CASE("an ensemble predicts a constant exactly, however small it is") {
  const Tensor x = linspace(0, 1, 20);
  const EnsembleModel model = fit(NetworkEnsemble{.members = 2, .epochs = 3}, x, full({20}, 5e-9));
  CHECK(close(model.predict(x).mean * 1e9, 5));
  CHECK(close(model.predict(x).sd(), 0));
}

TEST_CASE("an ensemble refuses labels that are not its classes") {
  const Tensor x = linspace(0, 1, 20);
  for (const Tensor& y : {x, round(2 * x), -round(x)}) {
    CHECK(fails_with([&] { fit(NetworkEnsemble{.classes = 2}, x, y); }, {"from 0 to 1"}));
  }
}
