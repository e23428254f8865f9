#include <cmath>
#include <reel/apps/table/table.hpp>
#include <reel/engine/io/file.hpp>
#include <reel/engine/io/safetensors.hpp>
#include <reel/tests/apps/program.hpp>
#include <reel/tests/formats/versions.hpp>

namespace reel::testing {
namespace {

using Words = std::vector<std::string>;

const std::string new_rows = "x,z,metal\n0.5,0.2,tin\n1.25,-0.7,zinc\n2.5,0.9,tin\n";

std::string training_rows() {
  std::string csv = "x,z,metal,y,grade\n";
  for (int row = 0; row < 30; ++row) {
    const double x = row / 10.0;
    const double z = std::sin(row * row);
    const double y = 3 * std::exp(-x) + z / 2 + (row % 3 == 0 ? 1 : 0) + 0.1 * std::cos(7 * row);
    csv += fmt::format("{},{},{},{},{}\n", x, z, row % 3 == 0 ? "tin" : "zinc", y,
                       y > 1.2 ? "high" : "low");
  }
  return csv;
}

ProgramResult predict(const std::string& model, const TemporaryFolder& out) {
  return run_reel({"predict", model, "-", "--no-report", "--out", out.path("")}, new_rows);
}

// NAME.safetensors is the command's model, and NAME.csv is what `reel predict` made of it.
void check_model(const std::string& name, Words command) {
  const TemporaryFolder out;
  const auto answers_beside = [](const std::string& model) -> std::string {
    return std::filesystem::path(model).replace_extension("csv");
  };
  const auto write = [&](const std::string& path) {
    command.insert(command.begin() + 1, "-");
    command.insert(command.end(), {"--no-report", "--out", out.path("")});
    const ProgramResult fitted = run_reel(command, training_rows());
    REQUIRE_MESSAGE(fitted.status == 0, fitted.errors);
    write_file(path, read_file(out.path("model.safetensors")));
    REQUIRE(predict(path, out).status == 0);
    write_file(answers_beside(path), read_file(out.path("predictions.csv")));
  };
  in_every_version(name + ".safetensors", write, [&](const std::string& path) {
    const ProgramResult result = predict(path, out);
    REQUIRE_MESSAGE(result.status == 0, result.errors);
    const app::Table expected = app::read_table(answers_beside(path));
    const app::Table found = app::read_table(out.path("predictions.csv"));
    for (const std::string& column : expected.names()) {
      INFO(column);
      if (expected.is_text(column)) {
        CHECK(found.text(column) == expected.text(column));
      } else {  // the networks are float32
        CHECK(close(found.numbers(column), expected.numbers(column), 1e-5));
      }
    }
  });
}

}  // namespace

TEST_CASE("the commands' models of every version give the predictions that they gave") {
  check_model("formula", {"fit", "y = a * exp(-b * x) + c * (z - mean(z)) + d"});
  check_model("linear", {"regress", "--target", "y", "--exclude", "grade", "--method", "bayes",
                         "--basis", "polynomial", "--size", "2"});
  check_model("logistic", {"regress", "--target", "grade", "--exclude", "y"});
  check_model("gp", {"gp", "--target", "y", "--exclude", "grade", "--kernel", "matern52 + linear"});
  check_model("ensemble", {"train", "--target", "y", "--exclude", "grade", "--members", "2",
                           "--hidden", "4", "--epochs", "20"});
  check_model("pca", {"pca", "--exclude", "y", "--components", "1"});
  check_model("kmeans", {"cluster", "--exclude", "y", "--k", "2"});
  check_model("gmm", {"cluster", "--exclude", "y", "--k", "2", "--method", "gmm"});
}

TEST_CASE("a model of a later version is refused") {
  const TemporaryFolder out;
  for (const char* key : {"reel.format", "model_version"}) {
    Safetensors later = read_safetensors(source_path("tests/formats/1/linear.safetensors"));
    later.metadata.at(key) = "99";
    write_safetensors(out.path("later.safetensors"), later);
    const ProgramResult result = predict(out.path("later.safetensors"), out);
    CHECK(result.status == 2);
    CHECK(contains(result.errors, "version 99"));
  }
}

}  // namespace reel::testing
