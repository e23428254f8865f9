#include <cmath>
#include <reel/tests/apps/program.hpp>

namespace reel::testing {
namespace {

std::function<double(const std::string&)> metrics_of(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"demo", "--json", "--no-report"});
  return [result = run_reel(arguments)](const std::string& key) {
    return result.number("metrics." + key);
  };
}

TEST_CASE("weight decay gives the MAP estimate, and a molecule's energy ignores its numbering") {
  CHECK(metrics_of({"likelihood", "--quick"})("map_error") < 1e-8);
  CHECK(metrics_of({"gcn", "--quick"})("permutation_error") <= 1e-12);
}

TEST_CASE("gcn keeps the test labels out of training, and points at a bad cell") {
  const TemporaryFolder folder;
  const auto run_with = [&](const std::string& last_label, const std::string& edges) {
    folder.write("labels.csv",
                 "node,label,split\n0,a,train\n1,b,train\n2,a,val\n3,b,val\n" + last_label);
    folder.write("features.csv", "node,feature\n0,0\n1,1\n2,0\n3,1\n4,0\n");
    folder.write("edges.csv", "source,target\n" + edges);
    return run_reel({"demo", "gcn", "--quick", "--json", "--no-report", "--data", folder.path("")});
  };
  CHECK(run_with("4,a,test\n", "0,4\n").number("metrics.accuracy") == 1);
  CHECK(run_with("4,b,test\n", "0,4\n").number("metrics.accuracy") == 0);
  CHECK(contains(run_with("4,a,test\n", "0,4\n1,5\n").text("error"), "line 3"));
  CHECK(contains(run_with("3,a,test\n", "0,4\n").text("error"), "more than one row"));
  CHECK(contains(run_with("4,a,none\n", "0,4\n").text("error"), "'test'"));
}

TEST_SUITE("slow") {
  TEST_CASE("likelihood recovers the noise level") {
    const auto metric = metrics_of({"likelihood"});
    CHECK(std::abs(metric("noise_sd") - 0.2) < 0.01);
    CHECK(std::abs(metric("coverage95") - 0.95) < 0.02);
  }

  TEST_CASE("activations shows the factors that theory gives, and dead ReLU units") {
    const auto metric = metrics_of({"activations"});
    CHECK(std::abs(metric("relu_factor") - 1) < 0.03);
    CHECK(std::abs(metric("relu_glorot_factor") - std::sqrt(0.5)) < 0.03);
    CHECK(metric("relu_dead") > 0.2);
    CHECK(metric("leaky_relu_dead") == 0);
  }

  TEST_CASE("larger steps and smaller batches end in flatter minima") {
    const auto metric = metrics_of({"optimizers"});
    CHECK(metric("large_step_sharpness") < metric("small_step_sharpness") / 2);
    CHECK(metric("small_batch_sharpness") < metric("full_batch_sharpness"));
    CHECK(metric("lbfgs_loss") < metric("full_batch_loss"));
  }

  TEST_CASE("every remedy for overfitting beats none") {
    const auto metric = metrics_of({"regularization"});
    for (const std::string name : {"l2", "l1", "dropout", "early_stopping", "ensemble"}) {
      CHECK(metric(name + "_rmse") < metric("none_rmse"));
    }
  }

  TEST_CASE("the real MNIST-1D is classified as well as published") {
    const auto folder = reference_data("mnist1d");
    if (!folder) return;
    const auto metric = metrics_of({"mnist1d", "--data", *folder, "--seed", "101"});
    CHECK(metric("mlp_accuracy") >= 0.66);
    CHECK(metric("cnn_accuracy") >= 0.94);
    CHECK(metric("resnet_accuracy") >= 0.97);
  }

  TEST_CASE("Cora is classified as well as published") {
    const auto folder = reference_data("cora");
    if (folder) CHECK(metrics_of({"gcn", "--data", *folder, "--seed", "101"})("accuracy") >= 0.81);
  }
}

}  // namespace
}  // namespace reel::testing
