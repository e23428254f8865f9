#include <cmath>
#include <reel/engine/jacobian.hpp>
#include <reel/prob/distributions/continuous.hpp>
#include <reel/prob/distributions/target.hpp>
#include <reel/tests/support/testing.hpp>

namespace reel::prob {
namespace {

using namespace testing;

// With two free numbers; a simplex's last element follows from the others.
void check_transform(const Constrained& parameter, const Tensor& value) {
  CHECK(close(parameter, value));
  const auto forward = [&](const Tensor& free) {
    return slice(parameter.support.constrain(free), 0, 0, 2);
  };
  const Tensor j = jacobian(forward, parameter.free);
  const double determinant = j.at({0, 0}) * j.at({1, 1}) - j.at({0, 1}) * j.at({1, 0});
  CHECK(close(parameter.log_jacobian(), std::log(std::abs(determinant))));
}

TEST_CASE("constraints give back their value, and carry the determinant of their Jacobian") {
  const Tensor pair = tensor({0.5, 2});
  check_transform(Positive(pair), pair);
  check_transform(Ordered(pair), pair);
  check_transform(Bounded(pair, -1, 3), pair);
  check_transform(Bounded(pair, -1, HUGE_VAL), pair);
  check_transform(Bounded(pair, -HUGE_VAL, tensor({1, 4})), pair);
  check_transform(Simplex(tensor({0.2, 0.7, 0.1})), tensor({0.2, 0.7, 0.1}));
}

TEST_CASE("a value outside its constraint is refused") {
  CHECK(fails_with([] { Positive(0.0); }, {"positive"}));
  CHECK(fails_with([] { Ordered(tensor({2, 1})); }, {"increasing"}));
  CHECK(fails_with([] { Simplex(tensor({0.5, 0.6})); }, {"sum of 1"}));
}

struct Group {
  Tensor effects;
  Frozen fixed;
};
struct Hierarchy {
  Tensor mu;
  Positive tau;
  Group group;
  Simplex weights;
};

TEST_CASE("a target names its coordinates and adds the Jacobians") {
  const Hierarchy start{scalar(1), 2.0, {zeros({1, 2}), ones({3})}, tensor({0.5, 0.5})};
  const auto log_joint = [](const Hierarchy& p) {
    return Normal(p.mu, p.tau).log_density(p.tau * 2);
  };
  const Target target = make_target(log_joint, start);
  CHECK(target.coordinates == std::vector<std::string>{"mu", "tau", "group.effects[1,1]",
                                                       "group.effects[1,2]", "weights[1]"});
  CHECK(close(join_values(target.quantities(target.start)), tensor({1, 2, 0, 0, 0.5, 0.5})));
  CHECK(close(target.log_density(target.start),
              log_joint(start) + std::log(2) + start.weights.log_jacobian()));
  const Target unsummed = make_target([](const Tensor& x) { return x; }, zeros({2}));
  CHECK(fails_with([&] { unsummed.log_density(unsummed.start); }, {"sum"}));
}

}  // namespace
}  // namespace reel::prob
