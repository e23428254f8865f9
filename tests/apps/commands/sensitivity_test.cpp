// reel design and reel sensitivity, chained through files around a simulator.
#include <cmath>
#include <reel/apps/runs/inputs_file.hpp>
#include <reel/apps/table/table.hpp>
#include <reel/tests/apps/program.hpp>

namespace reel::testing {
namespace {

using Words = std::vector<std::string>;

// y = a + 2 b, so a has a fifth of the variance and c none.
struct Job {
  explicit Job(Words options, const std::string& more_inputs = "") {
    inputs = folder.write(
        "inputs.txt",
        "a ~ uniform(0, 1)\ntop = 1\nb ~ uniform(0, top)\nc ~ normal(0, 1)\n" + more_inputs);
    options.insert(options.begin(), {"design", inputs, "--no-report", "--out", folder.path("")});
    REQUIRE(run_reel(options).status == 0);
    const app::Table table = app::read_table(design);
    ids = table.numbers("id");
    a = table.numbers("a");
    y = a + 2 * table.numbers("b");
  }

  std::string results(const Tensor& with_ids, const Tensor& outputs) const {
    app::write_csv(folder.path("y.csv"), {"id", "y"}, Tensors{with_ids, outputs});
    return folder.path("y.csv");
  }
  ProgramResult analyse(Words more) const {
    more.insert(more.begin(), {"sensitivity", "--json", "--no-report", inputs, design});
    return run_reel(more);
  }

  TemporaryFolder folder;
  std::string inputs, design = folder.path("design.csv");
  Tensor ids, a, y;
};

double total(const ProgramResult& result, const std::string& input) {
  return result.number("outputs.y.inputs." + input + ".total");
}

}  // namespace

TEST_CASE("the inputs file takes formulas, and points at its faults") {
  const app::InputsFile file =
      app::parse_inputs("m = 50\r\n`wind speed` ~ LogNormal(log(m), 0.1) # m/s\n", "in.txt");
  CHECK(file.varied.at(0).name == "wind speed");
  CHECK(file.varied.at(0).centre == doctest::Approx(std::log(50)));
  const auto refuses = [](const char* text, std::initializer_list<std::string_view> phrases) {
    return fails_with([=] { app::parse_inputs(text, "in.txt"); }, phrases);
  };
  CHECK(refuses("x ~ unifrom(0, 1)", {"line 1, column 5", "'uniform'?"}));
  CHECK(refuses("\nx ~ uniform(2, 1)", {"line 2", "lower one first"}));
  CHECK(refuses("x ~ uniform(0,5, 1,5)", {"points for decimals"}));
  CHECK(refuses("x = uniform(0, 1)", {"write ~"}));
  CHECK(refuses("x ~ normal(0, 1)\nx = 2", {"twice"}));
  CHECK(refuses("x ~ normal(0, 1)\ny ~ normal(x, 1)", {"line 2"}));
  CHECK(refuses("id ~ normal(0, 1)", {"Rename"}));
  CHECK(refuses("x = 1", {"varies no input"}));
}

TEST_CASE("results are matched by id, and failed or missing runs cost their groups") {
  const Job job({"--method", "saltelli", "--runs", "1300"});
  CHECK(job.ids.size() == 1280);
  const ProgramResult clean = job.analyse({job.results(job.ids, job.y)});
  CHECK(clean.status == 0);
  CHECK(clean.text("outputs.y.method") == "saltelli");
  CHECK(total(clean, "a") == doctest::Approx(0.2).epsilon(0.01));
  CHECK(total(clean, "c") == 0);
  CHECK(total(job.analyse({job.results(flip(job.ids), flip(job.y))}), "a") == total(clean, "a"));

  const Tensor marked = where(job.ids == 8, NAN, where(job.ids == 22, -999, job.y));
  const ProgramResult damaged = job.analyse(
      {job.results(slice(job.ids, 0, 1, to_end), slice(marked, 0, 1, to_end)), "--failed=-999"});
  CHECK(damaged.status == 0);
  CHECK(damaged.number("outputs.y.failed_runs") == 3);
  CHECK(damaged.number("outputs.y.groups") == 253);
  CHECK(total(damaged, "a") == doctest::Approx(0.2).epsilon(0.02));

  const ProgramResult biased = job.analyse({job.results(job.ids, where(job.a > 0.9, NAN, job.y))});
  CHECK(biased.status == 1);
  CHECK(contains(biased.text("untrusted"), "high a"));
}

TEST_CASE("one table may hold everything, shuffled and with a row deleted") {
  const Job job({"--method", "saltelli", "--runs", "640"});
  const app::Table table = app::read_table(job.design);
  Tensors columns{job.y, job.ids, job.a, table.numbers("b"), table.numbers("c")};
  for (Tensor& column : columns) column = flip(slice(column, 0, 1, to_end));
  app::write_csv(job.design, {"y", "ID", "a", "b", "c"}, columns);
  const ProgramResult result = job.analyse({});
  CHECK(result.number("outputs.y.groups") == 127);
  CHECK(total(result, "b") == doctest::Approx(0.8).epsilon(0.03));
  CHECK(contains(result.text("warnings"), "missing"));

  // Making the design again does not lose those results.
  const std::string before = contents_of(job.design);
  run_reel({"design", job.inputs, "--no-report", "--out", job.folder.path("")});
  CHECK(contents_of(job.folder.path("design.earlier-1.csv")) == before);
}

TEST_CASE("the analysis suits the design, and Saltelli's is refused for any other") {
  const Job spread({"--method", "lhs", "--runs", "40"});
  const std::string results = spread.results(spread.ids, spread.y);
  CHECK(total(spread.analyse({results}), "a") == doctest::Approx(0.2));
  const ProgramResult misuse = spread.analyse({results, "--method", "saltelli"});
  CHECK(misuse.status == 2);
  CHECK(contains(misuse.text("error"), "not a saltelli design"));
  CHECK(spread.analyse({spread.results(spread.ids, sin(1e6 * spread.y))}).status == 1);

  const Job paths({"--method", "morris"});
  const ProgramResult morris = paths.analyse({paths.results(paths.ids, paths.y)});
  CHECK(morris.number("outputs.y.inputs.b.mu_star") == doctest::Approx(2));

  std::string idle;
  for (int i = 0; i < 30; ++i) idle += fmt::format("idle{} ~ uniform(0, 1)\n", i);
  const Job wide({"--method", "lhs", "--runs", "20"}, idle);
  const ProgramResult lasso = wide.analyse({wide.results(wide.ids, wide.y)});
  CHECK(lasso.text("outputs.y.ranking.0") == "b");
  CHECK(lasso.number("outputs.y.inputs.a.slope") == doctest::Approx(1).epsilon(0.02));
}

TEST_CASE("results that cannot be matched to their runs are refused") {
  const Job job({"--runs", "16"});
  const auto error = [&](const std::string& text) {
    const ProgramResult result = job.analyse({job.folder.write("bad.csv", text)});
    CHECK(result.status == 2);
    return result.text("error");
  };
  CHECK(contains(error("y\n1\n2\n"), "'id'"));
  CHECK(contains(error("id,y\n1,1\n17,2\n"), "no run 17"));
  CHECK(contains(error("id,y\n1,1\n1,2\n"), "line 3"));
  CHECK(contains(error("id,y\n1,1.5\n2,2.O\n3,2.5\n"), "line 3"));
  CHECK(contains(error("id,a,y\n1,7,1\n2,8,2\n"), "another design"));

  const std::string rerun = "id,A\n1,FAILED\n2,2\n3,timeout\n1,5\n";
  CHECK(job.analyse({job.folder.write("rerun.csv", rerun), "--target", "A"})
            .number("outputs.A.failed_runs") == 14);
}

TEST_CASE("the example ranks the beam's inputs, and draws its report") {
  const ProgramResult result =
      run_reel({"sensitivity", source_path("apps/examples/beam_inputs.txt"),
                source_path("apps/examples/beam_runs.csv"), "--json"});
  CHECK(result.status == 0);
  CHECK(result.number("outputs.frequency.failed_runs") == 1);
  CHECK(result.text("outputs.deflection.ranking.0") == "depth");
  CHECK(result.number("outputs.frequency.inputs.load.total") < 1e-6);
  CHECK_FALSE(contains(result.text("warnings"), "not drawn"));
}

}  // namespace reel::testing
