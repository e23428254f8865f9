#include <reel/apps/table/table.hpp>
#include <reel/prob/gp/gaussian_process.hpp>
#include <reel/tests/apps/program.hpp>

namespace reel::testing {
namespace {

// The mean test RMSE and log likelihood of a default fit over a table's 20 standard splits.
Tensor split_scores(const app::Table& table, const app::Table& splits) {
  const Tensor all = table.matrix(table.names());
  const Tensor x = slice(all, 1, 0, -1);
  const Tensor y = select(all, 1, -1);
  Tensors scores;
  for (int split = 0; split < 20; ++split) {
    const Tensor is_test = scatter_add(cast(splits.numbers("split") == split, DType::int64),
                                       cast(splits.numbers("row"), DType::int64), table.rows());
    const Tensor order = argsort(is_test);
    const Index cut = table.rows() - static_cast<Index>(sum(is_test).item());
    const Tensor train = slice(order, 0, 0, cut);
    const Tensor test = slice(order, 0, cut, to_end);
    const auto model = fit(prob::GaussianProcess{}, gather(x, train), gather(y, train));
    const prob::Scores found = score(model.predict(gather(x, test)), gather(y, test));
    scores.push_back(tensor({found.rmse, found.log_likelihood}));
  }
  MESSAGE(table.source() << ": " << to_string(mean(stack(scores), 0)) << ", standard errors "
                         << to_string(sqrt(variance(stack(scores), 0) / 19)));
  return mean(stack(scores), 0);
}

}  // namespace

TEST_SUITE("slow") {
  TEST_CASE("the GP demos find the period and the noise, and the bound meets the exact value") {
    const ProgramResult seasonal =
        run_reel({"demo", "gp", "--seed", "101", "--json", "--no-report"});
    CHECK(close(scalar(seasonal.number("metrics.period")), 1, 0.005));
    CHECK(close(scalar(seasonal.number("metrics.noise_sd")), 0.3, 0.04));
    const ProgramResult sparse =
        run_reel({"demo", "sparse-gp", "--seed", "101", "--json", "--no-report"});
    CHECK(sparse.number("metrics.function_rmse") < 0.01);
    CHECK(close(scalar(sparse.number("metrics.bound_gap")), 0, 1e-6));
  }

  TEST_CASE("a default GP is near the published dropout networks on the standard splits") {
    for (const auto& [name, rmse] :
         {std::pair{"yacht", 0.67}, {"energy", 0.54}, {"concrete", 4.82}}) {
      const auto table = reference_data(fmt::format("tables/{}.csv", name));
      const auto splits = reference_data(fmt::format("tables/{}_test_rows.csv", name));
      if (!table || !splits) continue;
      CHECK(split_scores(app::read_table(*table), app::read_table(*splits)).at({0}) < 1.15 * rmse);
    }
  }
}

}  // namespace reel::testing
