#include <reel/engine/explain/sweep_trace.hpp>
#include <reel/engine/explain/tape_listing.hpp>
#include <reel/engine/ops/elementwise.hpp>
#include <reel/tests/support/testing.hpp>
#include <sstream>

using namespace reel;
using namespace reel::testing;

namespace {

std::string rules_of(const SweepTrace& trace) {
  std::string text = trace.seed;
  for (const SweepStep& step : trace.steps) text += "; " + rule_of(step);
  return text;
}

struct Cube {
  static constexpr std::string_view name = "cube";
  static double value(double x) { return x * x * x; }
  static Tensor slope(const Tensor& x, const Tensor& /*y*/) { return 3 * square(x); }
};

}  // namespace

TEST_CASE("a trace gives each rule, and leaves the tape as it was") {
  Tape tape;
  const Tensor x = tape.watch(scalar(2.0));
  const Tensor y = x * sin(x);
  const std::string before = (std::ostringstream() << tape).str();
  const SweepTrace trace = trace_sweep(tape, y, {x});
  CHECK(rules_of(trace) == "g2 = 1; g0 = g2 * %1; g1 = g2 * %0; g0 += g1 * cos(%0)");
  CHECK(working_of(trace.steps.back()) == "2 * cos(2) = -0.832294, so g0 = 0.0770038");
  CHECK((std::ostringstream() << tape).str() == before);
  CHECK(same_bits(trace.gradients[0], tape.gradient(y, x)));
  CHECK(close(tape.gradient(trace.gradients[0] * x, x), trace.gradients[0]));  // a constant
}

TEST_CASE("the rule of a user's op is read from what it records") {
  Tape tape;
  const Tensor x = tape.watch(scalar(2.0));
  CHECK(rules_of(trace_sweep(tape, elementwise<Cube>(x), {x})) ==
        "g1 = 1; g0 = g1 * (3 * square(%0))");
}

TEST_CASE("a trace shows broadcasting being undone, and a where's mask") {
  Tape tape;
  const Tensor bias = tape.watch(tensor({1, 2}));
  const SweepTrace trace = trace_sweep(tape, sum(ones({3, 2}) + bias), {bias});
  CHECK(trace.steps.back().rule.find("sum") != std::string::npos);
  CHECK(close(trace.gradients[0], 3));

  const Tensor x = tape.watch(scalar(-1.0));
  const SweepTrace masked = trace_sweep(tape, where(x > 0, sqrt(x), x), {x});
  CHECK(masked.steps.back().rule.starts_with("where(0 < uses, "));
  CHECK(close(masked.gradients[0], 1));
}

TEST_CASE("a result that does not depend on the inputs has no steps") {
  Tape tape;
  const Tensor x = tape.watch(scalar(1.5));
  const SweepTrace trace = trace_sweep(tape, floor(x), {x});
  CHECK(rules_of(trace).empty());
  CHECK(close(trace.gradients[0], 0));
  CHECK(fails_with([&] { trace_sweep(tape, x, {scalar(1)}); }, {"not watched"}));
  CHECK(tape.recording().nodes.size() == 2);
}

TEST_CASE("a tape is drawn with an arrow for each use") {
  Tape tape;
  const Tensor x = tape.watch(scalar(2.0));
  const Tensor y = 3 * x * sin(x);
  const Diagram diagram = diagram_of(tape);
  CHECK(diagram.nodes.size() == 4);
  CHECK(diagram.edges.size() == 4);
  CHECK(to_dot(diagram).find("2 -> 3") != std::string::npos);
}
