#include <reel/apps/frame/option.hpp>
#include <reel/tests/support/testing.hpp>

namespace reel::testing {

using app::Option;

TEST_CASE("numbers are read as people type them") {
  Index count = 0;
  const Option option = Option("--steps", count, "").within(1);
  for (const auto& [text, value] : {std::pair{"010", 10}, {"1e5", 100000}, {" +7", 7}}) {
    option.assign({text});
    CHECK(count == value);
  }
  for (const char* text : {"", "2.5", "12abc", "1,000", "nan", "1e30", "0"}) {
    CHECK(fails_with([&] { option.assign({text}); }, {"--steps", text}));
  }
}

TEST_CASE("a list replaces its default, and may come in parts") {
  app::Strings columns{"all"};
  const Option option("--columns", columns, "");
  CHECK(option.default_description() == "all");
  option.assign({"a, b c", "d"});
  CHECK((columns == app::Strings{"a", "b c", "d"}));
}

TEST_CASE("assignments keep their order, and a name counts once") {
  app::Assignments start;
  const Option option("--start", start, "");
  option.assign({"b2=1e-4, b1 = -500"});
  CHECK((start == app::Assignments{{"b2", 1e-4}, {"b1", -500}}));
  CHECK(fails_with([&] { option.assign({"a=1", "a=2"}); }, {"\"a\" more than once"}));
  CHECK(fails_with([&] { option.assign({"a=1,5"}); }, {"NAME=NUMBER", "\"5\""}));
}

TEST_CASE("a wrong choice is answered with the right ones") {
  std::string method = "ols";
  const Option option = Option("--method", method, "").one_of({"ols", "ridge"});
  CHECK(fails_with([&] { option.assign({"rigde"}); }, {"ols, ridge", "rigde"}));
}

}  // namespace reel::testing
