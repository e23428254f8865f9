// Each job is long. Ctrl-C must end it with what has been reached.
#include <chrono>
#include <csignal>
#include <filesystem>
#include <reel/apps/table/table.hpp>
#include <reel/engine/random/rng.hpp>
#include <reel/tests/apps/program.hpp>
#include <thread>

namespace reel::testing {
namespace {

// It is pressed once the program has a handler for it, and then has had time to start its work.
ProgramResult interrupted(std::vector<std::string> words, const std::string& out) {
  using namespace std::chrono_literals;
  words.insert(words.begin(), build_path("bin/reel"));
  words.insert(words.end(), {"--json", "--out", out});
  app::Process process(words);
  const auto catches_interrupts = [&] {
    const std::string status = contents_of(fmt::format("/proc/{}/status", process.id()));
    const auto caught = std::stoull(status.substr(status.find("SigCgt:") + 7), nullptr, 16);
    return (caught >> (SIGINT - 1) & 1) != 0;
  };
  for (int tries = 0; tries < 3000 && !catches_interrupts(); ++tries)
    std::this_thread::sleep_for(10ms);
  std::this_thread::sleep_for(100ms);
  kill(process.id(), SIGINT);
  return {process.wait()};
}

TEST_CASE("Ctrl-C keeps what a demo has reached, and its report says so") {
  const TemporaryFolder out;
  const ProgramResult result = interrupted({"demo", "burgers", "--long"}, out.path(""));
  CHECK(result.status == 1);
  CHECK(contains(result.text("untrusted"), "Interrupted"));
  CHECK(result.number("metrics.relative_l2") > 0);
  CHECK(contains(contents_of(out.path("report.html")), "Interrupted"));
}

TEST_CASE("Ctrl-C keeps what a command has reached") {
  const TemporaryFolder folder;
  const std::string table = folder.path("table.csv"), examples = source_path("apps/examples/");
  const Tensor noise = Rng(1).normal({2500, 3});
  app::write_csv(table, {"x", "z", "y"}, split(noise, 1, 3));
  std::string waves = "y = c";
  for (int i = 0; i < 15; ++i) waves += fmt::format(" + a{0}*sin(w{0}*x + p{0})", i);

  using Job = std::pair<std::vector<std::string>, std::string>;  // and a file that it must leave
  for (auto [words, file] : std::vector<Job>{
           {{"fit", table, waves}, "model.safetensors"},
           {{"gp", table, "--target", "y", "--restarts", "1000"}, "model.safetensors"},
           {{"train", table, "--target", "y", "--epochs", "1000000"}, "model.safetensors"},
           {{"cluster", table, "--method", "gmm", "--k", "200"}, "clusters.csv"},
           {{"sample", examples + "kilns.model", "--data", examples + "kilns.csv", "--warmup", "10",
             "--draws", "500000"},
            "draws_1.csv"},
           {{"solve", examples + "quench.toml"}, "solution.csv"},
           {{"suggest", examples + "reactor.txt", examples + "reactor_runs.csv", "--count", "256"},
            "next.csv"}}) {
    const std::string name = words[0];
    INFO(name);
    words.emplace_back("--no-report");
    const ProgramResult result = interrupted(words, folder.path(name));
    CHECK(result.status == 1);
    CHECK(contains(result.text("untrusted"), "Interrupted"));
    CHECK(std::filesystem::exists(folder.path(name + '/' + file)));
  }
}

}  // namespace
}  // namespace reel::testing
