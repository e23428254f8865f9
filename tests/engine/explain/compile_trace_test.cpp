#include <algorithm>
#include <reel/engine/explain/compile_trace.hpp>
#include <reel/engine/random/rng.hpp>
#include <reel/engine/transforms.hpp>
#include <reel/tests/support/testing.hpp>
#include <sstream>

using namespace reel;
using namespace reel::testing;

namespace {

Tensor descend(Tensor& weights, const Tensor& batch) {
  const auto loss = [&](const Tensor& w) {
    return mean(square(matmul(tanh(matmul(tanh(matmul(batch, w)), w)), w)));
  };
  const auto [value, gradient] = value_and_grad(loss, weights);
  weights -= 0.1 * gradient;
  return value;
}

}  // namespace

TEST_CASE("the passes, the plan and the profile reach inside a tiled region") {
  Rng rng(0);
  const Tensor weights = rng.normal({16, 16});
  const Tensor before = weights + 0;
  const Tensor batch = rng.normal({10007, 16});  // a prime, so the last block is shorter
  const auto step = compile(descend);

  const CompileTrace trace = trace_compile(step, weights, batch);
  REQUIRE(trace.passes.size() == 4);
  CHECK(trace.passes.back().name == "tile");
  CHECK(trace.passes.back().steps < trace.passes.front().steps);
  const auto region = std::ranges::find(trace.plan.calls, "tiled", &PlannedCall::op);
  REQUIRE((region != trace.plan.calls.end()));
  CHECK(region->inside.size() >= 2);
  CHECK(region->block_arena_bytes < batch.type().bytes());
  CHECK((std::ostringstream() << trace).str().find("Each block") != std::string::npos);

  for (int threads : {1, 2}) {
    with_threads(threads, [&] {
      const Profile times = profile(step, weights, batch);
      REQUIRE(times.calls.size() == trace.plan.calls.size());
      const PlannedCall& timed = times.calls[region - trace.plan.calls.begin()];
      CHECK(timed.inside.size() >= region->inside.size());
      double inside = 0;
      for (const PlannedCall& call : timed.inside) {
        CHECK(call.seconds > 0);
        inside += call.seconds;
      }
      CHECK(inside <= threads * timed.seconds);  // the inner clocks run within the outer one
      CHECK((std::ostringstream() << times).str().find("tanh") != std::string::npos);
    });
  }
  CHECK(same_bits(weights, before));
  CHECK(step.recordings() == 0);
}

TEST_CASE("a pass that is switched off is not listed") {
  const auto step = compile(descend, {.fuse = false, .tile = false});
  CHECK(trace_compile(step, ones({2, 2}), ones({3, 2})).passes.size() == 2);
}
