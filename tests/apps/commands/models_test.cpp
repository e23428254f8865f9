// fit, regress, gp, train, predict, pca and cluster, as a user runs them.
#include <cmath>
#include <reel/apps/table/table.hpp>
#include <reel/engine/io/safetensors.hpp>
#include <reel/engine/random/rng.hpp>
#include <reel/tests/apps/program.hpp>

namespace reel::testing {
namespace {

using app::Strings;

std::string example(const std::string& name) {
  return source_path("apps/examples/" + name + ".csv");
}

ProgramResult run(Strings words, const std::string& input = "") {
  words.insert(words.end(), {"--json", "--no-report"});
  return run_reel(words, input);
}

Verdict refuses(const Strings& words, const std::string& input, const std::string& phrase) {
  const ProgramResult result = run(words, input);
  if (result.status == 2 && contains(result.errors, phrase)) return {};
  return {result.output + result.errors};
}

// Within three of its own standard errors.
bool finds(const ProgramResult& result, const std::string& key, double truth) {
  return std::abs(result.number(key + ".value") - truth) < 3 * result.number(key + ".sd");
}

std::string table_of(const Strings& names, const Tensors& columns) {
  const TemporaryFolder folder;
  app::write_csv(folder.path("table.csv"), names, columns);
  return contents_of(folder.path("table.csv"));
}

// Each row is {RMSE, log likelihood, coverage} on one of a table's 20 standard splits.
Tensor split_scores(const std::string& command, const app::Table& table, const app::Table& splits) {
  const TemporaryFolder folder;
  const auto write = [&](const std::string& file, const Tensor& rows) {
    const Tensor part = gather(table.matrix(table.names()), rows);
    return folder.write(file, table_of(table.names(), split(part, 1, part.shape(1))));
  };
  Tensors scores;
  for (int number = 0; number < 20; ++number) {
    const Tensor is_test = scatter_add(cast(splits.numbers("split") == number, DType::int64),
                                       cast(splits.numbers("row"), DType::int64), table.rows());
    const Tensor order = argsort(is_test);
    const Index cut = table.rows() - static_cast<Index>(sum(is_test).item());
    const ProgramResult result =
        run({command, write("train.csv", slice(order, 0, 0, cut)), "--target", table.names().back(),
             "--test", write("test.csv", slice(order, 0, cut, to_end)), "--threads", "1"});
    CHECK(result.status == 0);
    scores.push_back(tensor({result.number("test.rmse"), result.number("test.log_likelihood"),
                             result.number("test.coverage95")}));
  }
  return stack(scores);
}

}  // namespace

TEST_CASE("a saved model of every kind predicts the same bits in a new process") {
  const std::string houses = example("houses"), welds = example("welds");
  const std::string minerals = example("minerals");
  for (Strings words : std::vector<Strings>{
           {"fit", example("cooling"), "log(temperature) = a + b*exp(-minutes/c)"},
           {"regress", houses, "--target", "price"},
           {"regress", houses, "--target", "price", "--method", "lasso", "--basis", "radial",
            "--size", "6"},
           {"regress", houses, "--target", "price", "--method", "bayes", "--basis", "chebyshev"},
           {"regress", welds, "--target", "quality"},
           {"gp", houses, "--target", "price", "--kernel", "linear + rbf", "--restarts", "0"},
           {"gp", example("cooling"), "--target", "temperature", "--inducing", "8"},
           {"train", welds, "--target", "current", "--epochs", "20"},
           {"train", welds, "--target", "quality", "--epochs", "20"},
           {"pca", minerals, "--components", "2", "--standardize"},
           {"cluster", minerals},
           {"cluster", minerals, "--method", "gmm"}}) {
    INFO(words[0], " ", words.back());
    const TemporaryFolder folder;
    const std::string file = words[0] == "pca"       ? "scores.csv"
                             : words[0] == "cluster" ? "clusters.csv"
                                                     : "fitted.csv";
    words.insert(words.end(), {"--out", folder.path("")});
    const ProgramResult fitted = run(words);
    REQUIRE(fitted.status == 0);
    const ProgramResult predicted =
        run({"predict", fitted.text("model"), words[1], "--out", folder.path("")});
    CHECK(predicted.has("predictions"));
    CHECK(contents_of(folder.path("predictions.csv")) == contents_of(folder.path(file)));
  }
}

TEST_CASE("predict matches columns by name, and says what does not fit") {
  const TemporaryFolder folder;
  const std::string model = run({"regress", "-", "--target", "y", "--out", folder.path("")},
                                "x,kind,same,y\n1,a,7,3\n2,b,7,15\n3,a,7,7\n4,b,7,19\n5,a,7,11\n")
                                .text("model");
  const ProgramResult result = run({"predict", model, "-"}, "note,KIND,X\nfar,b,50\nnear,a,2\n");
  CHECK(close(result.numbers("predictions"), tensor({111, 5}), 1e-10));
  CHECK(contains(result.text("warnings"), "'x' is well outside 1 to 5"));
  CHECK(refuses({"predict", model, "-"}, "x,kind\n1,c\n", "line 2, column 2"));
  CHECK(refuses({"predict", model, "-"}, "x\n1\n", "no column 'kind'"));
  CHECK(refuses({"predict", example("houses"), "-"}, "x\n1\n", "MODEL is"));

  Safetensors later = read_safetensors(model);
  later.metadata["model_version"] = "2";
  write_safetensors(model, later);
  CHECK(refuses({"predict", model, "-"}, "x,kind\n1,a\n", "of version 2"));
}

TEST_CASE("missing values are refused or reported, and useless columns are left out") {
  const std::string table =
      "id,name,x,same,empty,y\n1,p,1,5,,2\n2,q,,5,,4\n3,r,3,5,,6\n4,s,4,5,,8\n";
  for (Strings words : std::vector<Strings>{
           {"regress", "-", "--target", "y"}, {"pca", "-"}, {"fit", "-", "y = a*x"}}) {
    CHECK(refuses(words, table, "line 3, column 3"));
    CHECK(refuses(words, table, "--drop-missing"));
    words.emplace_back("--drop-missing");
    CHECK(run(words, table).number("rows") == 3);
  }
  const ProgramResult result = run({"regress", "-", "--target", "y", "--drop-missing"}, table);
  CHECK(close(result.numbers("coefficients.x.value"), 2));
  for (const char* name : {"id", "name", "same", "empty"}) {
    CHECK(result.has(std::string("left_out.") + name));
  }
  CHECK(refuses({"regress", "-", "--target", "y"}, "x,y\n1.5,2\n2.5,4\n3.O,6\n4.5,7\n", "line 4"));
  CHECK(refuses({"regress", example("houses"), "--target", "price", "--method", "logistic"}, "",
                "too many for classes"));
}

TEST_CASE("labels that look alike are one, and those that may be typos are refused") {
  const auto table = [](const std::string& label) {
    return "x,town,y\n1,Bad Tölz,3\n2,Ulm,15\n3,Bad Tölz,7\n4,Ulm,19\n5,Bad Tölz,11\n6," + label +
           ",13.5\n";
  };
  const Strings words{"regress", "-", "--target", "y"};
  const std::string clean = run(words, table("Bad Tölz")).text("coefficients");
  for (const char* same :
       {"Bad To\u0308lz", "Bad\u00a0Tölz", "Bad  Tölz\u3000", "Ｂａｄ Ｔölz", "\u200bBad Tölz"}) {
    CHECK(run(words, table(same)).text("coefficients") == clean);
  }
  CHECK(refuses(words, table("BAD TÖLZ"), "line 7, column 2 ('town'): 'BAD TÖLZ' (1 row) differs"));
  CHECK(refuses(words, table("Bad Tlöz"), "only by one letter"));
  CHECK(run(words, table("Ulf")).status == 0);  // short names are close by chance
  CHECK(run({"regress", "-", "--target", "y", "--keep-labels"}, table("ulm"))
            .has("coefficients.town=ulm"));
}

TEST_CASE("a basis leaves a category's indicators as they are") {
  for (const char* basis : {"polynomial", "chebyshev", "fourier"}) {
    const ProgramResult result =
        run({"regress", example("houses"), "--target", "price", "--basis", basis, "--size", "2"});
    CHECK(result.text("undetermined") == "[]");
  }
  const ProgramResult exact =
      run({"regress", "-", "--target", "y", "--basis", "polynomial", "--size", "2"},
          "x,g,y\n1,a,1\n2,a,4\n3,a,9\n4,a,16\n1,b,6\n2,b,9\n3,b,14\n1,c,3\n2,c,8\n3,c,15\n");
  CHECK(close(exact.numbers("coefficients.x^2.value"), 1, 1e-9));
  CHECK(close(exact.numbers("coefficients.g=b.value"), 5, 1e-9));
  CHECK(close(exact.numbers("coefficients.x*g=c.value"), 2, 1e-9));
}

TEST_CASE("fit finds waves and not their aliases, and says when the residuals have a pattern") {
  const Tensor t = 0.002 * arange(300);
  const Tensor y = 7 + sin(700 * t + 1) + 0.4 * cos(95 * t) + 0.2 * Rng(3).normal({300});
  const std::string table = table_of({"t", "y"}, {t, y});
  const ProgramResult both = run({"fit", "-", "y = c + a*sin(w*t + p) + b*cos(t/T)"}, table);
  CHECK(both.status == 0);
  CHECK(finds(both, "parameters.w", 700));
  CHECK(finds(both, "parameters.T", 1.0 / 95));
  CHECK(!contains(both.output, "pattern"));
  CHECK(contains(run({"fit", "-", "y = c + a*sin(w*t + p)"}, table).output, "pattern along 't'"));
}

TEST_CASE("fit needs no start, in any units") {
  const Tensor x = linspace(4e-7, 7e-7, 120);
  const Tensor y = 900 + 5000 * exp(-square((x - 5.9e-7) / 8e-9) / 2) + 50 * Rng(1).normal({120});
  const ProgramResult result = run({"fit", "-", "y = floor + height*exp(-((x - place)/width)^2/2)"},
                                   table_of({"x", "y"}, {x, y}));
  CHECK(finds(result, "parameters.place", 5.9e-7));
  CHECK(finds(result, "parameters.width", 8e-9));
}

TEST_CASE("fit tells columns from parameters, weights rows, and names what is undetermined") {
  const std::string table = "t,y,error\n1,2,1\n2,4,1\n3,9,1e8\n";
  const ProgramResult weighted = run({"fit", "-", "Y = t/T", "--sigma", "error"}, table);
  CHECK(close(weighted.numbers("parameters.T.value"), 0.5, 1e-8));
  CHECK(close(weighted.numbers("parameters.T.sd"), 0.25 / std::sqrt(5), 1e-8));

  const ProgramResult product = run({"fit", "-", "y = a*b*t + c"}, table);
  CHECK(product.status == 1);
  CHECK(product.text("undetermined") == R"(["a","b"])");
  CHECK(refuses({"fit", "-", "log(y - 3) = a*t"}, table, "line 2"));
  CHECK(refuses({"fit", "-", "y = a*t", "--start", "b=1"}, table, "'b' is not a parameter"));

  const TemporaryFolder folder;  // the mean stays that of the training rows
  const ProgramResult centred =
      run({"fit", "-", "y = a + b*(t - mean(t))", "--out", folder.path("")}, table);
  CHECK(close(run({"predict", centred.text("model"), "-"}, "t\n4\n").numbers("predictions"), 12,
              1e-9));
}

TEST_CASE("the examples give back what they were simulated from") {
  const ProgramResult houses = run({"regress", example("houses"), "--target", "price"});
  CHECK(finds(houses, "coefficients.area", 2.1));
  CHECK(finds(houses, "coefficients.district=suburb", -60));

  const ProgramResult river = run({"gp", example("river"), "--target", "flow"});
  CHECK(river.text("kernel") == "periodic + matern52");
  CHECK(close(river.numbers("noise_sd"), 2, 0.1));

  const ProgramResult rocks = run({"cluster", example("minerals"), "--method", "gmm"});
  CHECK(rocks.number("k") == 3);
  CHECK(argmax(rocks.numbers("outlier_scores")).item() == 56);
}

TEST_CASE("train's error bars follow the noise, in the target's units") {
  Rng rng(2);
  const auto draw = [&](Index rows) {
    const Tensor x = rng.uniform({rows}, 0, 6);
    return table_of({"x", "y"},
                    {1e6 + x, 1000 * (sin(x) + (0.05 + 0.05 * x) * rng.normal({rows}))});
  };
  const TemporaryFolder folder;
  const ProgramResult result = run({"train", "-", "--target", "y", "--epochs", "60", "--test",
                                    folder.write("new.csv", draw(1000)), "--out", folder.path("")},
                                   draw(1000));
  CHECK(result.number("test.rmse") < 240);  // the noise alone gives 218
  CHECK(close(result.numbers("test.coverage95"), 0.95, 0.015));
  const Tensor sd =
      run({"predict", result.text("model"), "-"}, "x\n1000001\n1000005\n").numbers("sd");
  CHECK(close(sd, tensor({100, 300}), 0.25));
}

TEST_SUITE("slow") {
  TEST_CASE("the better of gp and train beats the published RMSE on the standard splits") {
    for (const auto& [name, published] :
         {std::pair{"yacht", 0.67}, {"energy", 0.54}, {"concrete", 4.82}}) {
      const auto table = reference_data(fmt::format("tables/{}.csv", name));
      const auto splits = reference_data(fmt::format("tables/{}_test_rows.csv", name));
      if (!table || !splits) continue;
      double rmse = HUGE_VAL;
      for (const std::string command : {"gp", "train"}) {
        if (rmse < published) break;
        const Tensor scores =
            split_scores(command, app::read_table(*table), app::read_table(*splits));
        MESSAGE(*table << ", " << command << ": " << to_string(mean(scores, 0))
                       << ", standard errors " << to_string(sqrt(variance(scores, 0) / 19)));
        rmse = mean(scores, 0).at({0});
      }
      CHECK(rmse < published);
    }
  }
}

}  // namespace reel::testing
