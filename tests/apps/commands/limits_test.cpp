// Past its stated limits, each reader refuses at once, within 4 GB of address space.
#include <algorithm>
#include <filesystem>
#include <reel/apps/report/text.hpp>
#include <reel/engine/kernels/sanitizer.hpp>
#include <reel/tests/apps/program.hpp>

namespace reel::testing {
namespace {

using Words = std::vector<std::string>;

// An @ stands for the number of the repeat.
std::string repeated(const std::string& text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += app::replace_all(text, "@", std::to_string(i));
  return all;
}

struct Limits {
  TemporaryFolder folder;
  std::string model = folder.write("good.model", "m ~ normal(0, 1); y ~ normal(m, 1)");

  // The word FILE stands for one with this text. With a size, a hole makes it that long.
  Verdict refuses(Words words, const std::string& text, const std::string& phrase,
                  std::uintmax_t size = 0) const {
    const std::string path = folder.write("file", text);
    if (size > 0) std::filesystem::resize_file(path, size);
    std::ranges::replace(words, "FILE", path);
    words.insert(words.begin(), {"prlimit", "--cpu=60", build_path("bin/reel")});
#ifndef REEL_ADDRESS_SANITIZER  // which reserves terabytes
    words.insert(words.begin() + 1, "--as=4096000000");
#endif
    words.insert(words.end(), {"--threads", "2", "--out", folder.path("out")});
    const app::ProcessResult result = app::Process(words).wait();
    if (result.status == 2 && contains(result.errors, phrase)) return {};
    return {fmt::format("status {}: {}", result.status, result.errors.substr(0, 300))};
  }
};

constexpr std::uintmax_t huge = std::uintmax_t{8} << 30;

TEST_CASE_FIXTURE(Limits, "a table past its limits") {
  const Words pca{"pca", "FILE"};
  CHECK(refuses(pca, repeated("1,", 100'001) + "1\n", "the limit is 100000"));
  CHECK(refuses(pca, "x,y\n" + repeated("1,2\n", 100'000), "limit of 8 MiB", 64 << 20));
  CHECK(refuses(pca, "x,y\n" + repeated("1,2\n", 100'000), "more than this machine", 256 * huge));
  CHECK(refuses(pca,
                "x,y\n" + repeated("1,2\n", 2000) + "3,\"" + repeated("a long remark\n", 700'000),
                "quote"));
  CHECK(refuses(pca, "", "not UTF-8", huge));
  CHECK(refuses({"regress", "FILE", "--target", "y", "--columns", "g"},
                "g,y\n" + repeated("g@,1.5\n", 1001), "limit for categories is 1000"));
}

TEST_CASE_FIXTURE(Limits, "a formula past its limits") {
  const auto fit = [&](const std::string& right, const std::string& phrase) {
    return refuses({"fit", "FILE", "y = " + right}, "x,y\n1,2\n3,4\n", phrase);
  };
  CHECK(fit(repeated("x+", 5000) + "a", "the limit is 10000"));
  CHECK(fit(repeated("(", 4000) + "a", "100 levels"));
  CHECK(fit(repeated("a^", 4000) + "x", "100 levels"));
  CHECK(fit(repeated("a@+", 201) + "x", "the limit is 200"));
}

TEST_CASE_FIXTURE(Limits, "a model file past its limits") {
  const Words sample{"sample", "FILE", "--prior"};
  CHECK(refuses(sample, "", "1 MiB", huge));
  CHECK(refuses(sample, repeated("a@ ~ normal(0, 1)\n", 2001), "2000 lines"));
  CHECK(refuses(sample, "a = " + repeated("-", 5000) + "1", "100 levels"));
  CHECK(refuses(sample, "a[100000, 100000] ~ normal(0, 1)", "1000000 elements"));
  CHECK(refuses(sample, "a[999999] ~ uniform(0, 1); b[2] ~ uniform(0, 1)", "1000000 elements"));
  std::string chain;  // each line is deep, and needs the next
  for (int i = 0; i < 100; ++i)
    chain += fmt::format("a{} = a{}{}\n", i, i + 1, repeated("+1", 4900));
  CHECK(refuses(sample, chain, "'a100' is not in the data"));
}

TEST_CASE_FIXTURE(Limits, "JSON data past its limits") {
  const Words sample{"sample", model, "--data", "FILE"};
  CHECK(refuses(sample, "{", "64 MiB", huge));
  CHECK(refuses(sample, "{\"y\": " + repeated("[", 100'000), "lists nest"));
  CHECK(refuses(sample, "{\"y\": [" + repeated("{},", 100'000), "an object cannot"));
  CHECK(refuses(sample, "{" + repeated("\"a@\": 1,", 10'001), "10000 names"));
}

TEST_CASE_FIXTURE(Limits, "a problem file past its limits") {
  const Words solve{"solve", "FILE"};
  CHECK(refuses(solve, "", "1 MiB", huge));
  CHECK(refuses(solve, "equations = " + repeated("[", 60'000), "nested"));
  CHECK(refuses(solve, repeated("a.", 5000) + "a = 1", "no setting 'a'"));
  CHECK(refuses(solve, repeated("a.", 100'000) + "a = 1", "5000 dots"));
  CHECK(refuses(solve, "equations = [" + repeated("'u_x = 0',", 101) + "]", "100 equations"));
  CHECK(refuses(solve, "equations = 'u_x = 0'\n[domain]\n" + repeated("x@ = [0, 1]\n", 11),
                "10 coordinates"));
}

TEST_CASE_FIXTURE(Limits, "a file of inputs past its limits") {
  const Words design{"design", "FILE"};
  CHECK(refuses(design, "", "1 MiB", huge));
  CHECK(refuses(design, repeated("a@ ~ uniform(0, 1)\n", 10'001), "10000 inputs"));
  CHECK(refuses(design, "a = " + repeated("(", 5000), "100 levels"));
}

}  // namespace
}  // namespace reel::testing
