// The exchanges themselves, and ranks that go wrong.
#include <csignal>
#include <reel/engine/compile/compile.hpp>
#include <reel/engine/io/file.hpp>
#include <reel/engine/kernels/threads.hpp>
#include <reel/engine/ranks/jobs.hpp>
#include <reel/engine/ranks/link.hpp>
#include <reel/engine/transforms.hpp>
#include <reel/tests/ranks/mpirun.hpp>
#include <reel/tests/support/files.hpp>

namespace reel::testing {
namespace {

struct Mixed {
  Tensor single, counts, absent;
  std::vector<std::string> words;
  std::optional<double> number;
  Tensor (*function)(const Tensor&) = tanh;
};

Mixed mixed(Index i) {
  return {.single = transpose(cast(i * matrix({{1, 2}, {3, 4}}), DType::float32)),
          .counts = indices({i, 7}),
          .words = std::vector<std::string>(i, "word"),
          .number = i % 2 == 1 ? std::optional(0.1) : std::nullopt};
}

void check_sums() {
  const auto sum_once = [](const Mixed& own) { return sum_over_ranks(own); };
  const auto compiled = compile(sum_once);
  for (const Mixed& sums : {sum_once(mixed(this_rank() + 1)), compiled(mixed(this_rank() + 1))}) {
    CHECK(same_bits(sums.single, mixed(3).single));
    CHECK(same_bits(sums.counts, indices({3, 14})));
  }
  CHECK(Link::current()->sums == 2);
  const Index nanoseconds = 1'700'000'003'999'999'999;  // which no float64 holds
  CHECK(sum_over_ranks(indices({nanoseconds + this_rank(), -1})).to_vector<Index>() ==
        std::vector<Index>{2 * nanoseconds + 1, -2});
  const Mixed own = mixed(this_rank() + 1);
  CHECK(same_bits(alone([&] { return compiled(own); }).counts, own.counts));
  CHECK(fails_with([] { grad([](const Tensor& x) { return sum_over_ranks(x); }, scalar(1)); },
                   {"no derivative"}));
  CHECK_FALSE(is_true_on_all_ranks(this_rank() == 0));
}

void check_jobs() {
  std::vector<Index> ran;
  const auto results = map_over_ranks(5, [&](Index i) {
    CHECK(rank_count() == 1);
    ran.push_back(i);
    return mixed(i);
  });
  CHECK(ran == (this_rank() == 0 ? std::vector<Index>{0, 2, 4} : std::vector<Index>{1, 3}));
  for (Index i = 0; i < 5; ++i) {
    CHECK(same_bits(results[i].single, mixed(i).single));
    CHECK(same_bits(results[i].counts, mixed(i).counts));
    CHECK_FALSE(results[i].absent.defined());
    CHECK(results[i].words == mixed(i).words);
    CHECK(results[i].number == mixed(i).number);
  }
  const auto failing = [](Index i) {
    if (i == 3) fail<NumericalError>("job", "3 failed");
    return i;
  };
  CHECK_THROWS_WITH_AS(map_over_ranks(4, failing), "job: 3 failed", NumericalError);
  CHECK(fails_with([] { map_over_ranks(2, [](Index) { return Mixed{.function = sin}; }); },
                   {"cannot send a function"}));
  kernels::parallel_for(4, [](Index /*task*/) { CHECK(rank_count() == 1); });
}

void check_files() {
  const TemporaryFolder own;
  const std::string path = map_over_ranks(1, [&](Index) { return own.path("file"); })[0];
  write_file(path, std::to_string(this_rank()));
  CHECK(read_file(path) == "0");
  CHECK(fails_with([&] { write_file(path + "/below", ""); }, {"cannot write"}));
}

// Ended by Reel or by mpirun, and not by its timeout.
void check_ends_with(const std::string& phrase, const std::function<void()>& body) {
  if (const auto result = run_on_ranks(2, body)) {
    CHECK(result->status != 0);
    CHECK_MESSAGE(result->errors.find(phrase) != std::string::npos, result->errors);
  }
}

}  // namespace

TEST_CASE("without mpirun there is one rank") {
  const Ranks ranks;
  CHECK(rank_count() == 1);
  CHECK(map_over_ranks(3, [](Index i) { return i * i; }) == std::vector<Index>{0, 1, 4});
  CHECK(same_bits(sum_over_ranks(spread_rows(tensor({1, 2}))), tensor({1, 2})));
}

TEST_CASE("two ranks share sums and jobs and files") {
  check_on_ranks(2, [] {
    check_sums();
    check_jobs();
    check_files();
  });
}

TEST_CASE("an exception on one rank ends a rank that waits") {
  check_ends_with("\"an exception\"", [] {
    if (this_rank() == 1) fail("test", "on one rank");
    sum_over_ranks(scalar(1));
  });
}

TEST_CASE("an interrupt of one rank ends a rank that waits") {
  check_ends_with("signal 2", [] {
    static_cast<void>(std::signal(SIGINT, SIG_DFL));
    if (this_rank() == 1) static_cast<void>(std::raise(SIGINT));
    sum_over_ranks(scalar(1));
  });
}

TEST_CASE("ranks with different data are stopped") {
  check_ends_with("has other data", [] { require_same_on_ranks("test", {scalar(this_rank())}); });
}

}  // namespace reel::testing
