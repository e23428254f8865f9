#include <cmath>
#include <reel/engine/tape.hpp>
#include <reel/tests/support/testing.hpp>
#include <sstream>

namespace reel::testing {

TEST_CASE("a gradient is on the tape, so it can be differentiated") {
  Tape tape;
  const Tensor x = tape.watch(scalar(2.0));
  const Tensor slope = tape.gradient(x * sin(x), x);
  CHECK(close(slope, std::sin(2) + 2 * std::cos(2)));
  CHECK(close(tape.gradient(slope, x), 2 * std::cos(2) - 2 * std::sin(2)));
}

TEST_CASE("nested derivatives are not confused") {
  Tape outer;
  const Tensor x = outer.watch(scalar(1.0));
  Tape inner;
  const Tensor y = inner.watch(x);
  CHECK(close(outer.gradient(x * inner.gradient(x + y, y), x), 1));
}

TEST_CASE("a tensor from a closed tape is a constant") {
  Tensor old;
  {
    Tape tape;
    old = square(tape.watch(scalar(3.0)));
  }
  Tape tape;
  const Tensor x = tape.watch(scalar(2.0));
  CHECK(close(tape.gradient(old * x, x), 9));
  CHECK(fails_with([&] { tape.gradient(x, old); }, {"not watched", "tape.watch"}));
}

TEST_CASE("overwriting a variable does not change what was recorded") {
  Tape tape;
  const Tensor watched = tape.watch(scalar(3.0));
  Tensor x = watched;
  const Tensor y = x * x;
  x += 2;
  CHECK(close(tape.gradient(y, watched), 6));
}

TEST_CASE("a million-step graph is differentiated and freed without recursion") {
  Tape tape;
  const Tensor x = tape.watch(scalar(1.0));
  Tensor y = x;
  for (int i = 0; i < 1000000; ++i) y = y + 1e-6 * y;
  CHECK(close(tape.gradient(y, {x}, After::close)[0], 2.7182805, 1e-7));
}

TEST_CASE("a tape prints as a numbered list") {
  Tape tape;
  const Tensor x = tape.watch(scalar(2.0));
  const Tensor y = x * sin(x);
  const std::string text = (std::ostringstream() << tape).str();
  CHECK(text.find("%1 = sin(%0)") != std::string::npos);
  CHECK(text.find("%2 = multiply(%0, %1)") != std::string::npos);
}

}  // namespace reel::testing
