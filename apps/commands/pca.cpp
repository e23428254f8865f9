// reel pca: principal components, and probabilistic PCA.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <reel/apps/frame/command.hpp>
#include <reel/apps/models/results.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/latent/ppca.hpp>
#include <set>

namespace reel::app {
namespace {

constexpr Index components_printed = 6;

void show_variances(Session& session, const prob::PcaModel& pca) {
  const Tensor shares = pca.explained_variance_ratio();
  const Tensor totals = cumsum(shares);
  Rows rows;
  for (Index i = 0; i < shares.size(); ++i) {
    rows.push_back(
        {fmt::format("pc{}", i + 1), pca.variances.at({i}), shares.at({i}), totals.at({i})});
  }
  session.table("Components", {"component", "variance", "share", "so far"}, std::move(rows));
  session.set("explained_variance", pca.variances);
  session.set("explained_variance_ratio", shares);
  if (max(totals).item() >= 0.95) {
    session.figure("components_for_95", argmax(totals >= 0.95) + 1, "hold 95% of the variance");
  }
}

void show_loadings(Session& session, const prob::PcaModel& pca, const Strings& names) {
  Strings header{"column"};
  std::vector<CsvColumn> columns{names};
  for (Index i = 0; i < pca.axes.shape(1); ++i) {
    header.push_back(fmt::format("pc{}", i + 1));
    columns.emplace_back(select(pca.axes, 1, i));
  }
  write_csv(session.output_path("loadings.csv"), header, columns);
  header.resize(std::min<std::size_t>(header.size(), 1 + components_printed));
  Rows rows;
  for (Index input = 0; const std::string& name : names) {
    Values& row = rows.emplace_back(Values{name});
    for (Index i = 0; i + 1 < std::ssize(header); ++i) row.emplace_back(pca.axes.at({input, i}));
    ++input;
  }
  session.table("Leading loadings", std::move(header), std::move(rows));
}

// Coloured by the first text column that has a few labels, and none missing.
void plot_scores(Session& session, const Table& table, const Tensor& scores) {
  if (scores.shape(1) == 1) {
    session.report.plot("The first component", "pc1", "density").histogram(scores);
    return;
  }
  Plot& plot = session.report.plot("The first two components", "pc1", "pc2");
  const Strings names = table.names();
  const std::multiset<std::string> all(names.begin(), names.end());
  for (const std::string& name : names) {
    if (all.count(name) > 1 || !table.is_text(name)) continue;
    const Strings cells = table.text(name);
    const std::set<std::string> distinct(cells.begin(), cells.end());
    if (distinct.size() < 2 || distinct.size() > 8 || distinct.contains("")) continue;
    const Categories groups = table.categories(name);
    plot.classes(select(scores, 1, 0), select(scores, 1, 1), groups.codes, groups.labels);
    plot.caption(fmt::format("The colours show '{}', which had no part in the analysis.", name));
    return;
  }
  plot.points(select(scores, 1, 0), select(scores, 1, 1));
}

struct Pca : Command {
  InputOptions input;
  std::optional<Index> components;
  bool standardize = false;

  Options options() override {
    Options all = input.options();
    all.push_back(Option("--components", components, "How many to keep. Default: all").within(1));
    all.emplace_back("--standardize", standardize, "Give each column variance 1 first");
    return all;
  }

  void run(Session& session) override {
    const Inputs data = input.read(session);
    const prob::PcaModel pca = fit(prob::Pca{components.value_or(0), standardize}, data.x);
    const Strings names = names_of(data.columns);
    const Tensor spreads = standard_deviation(data.x, 0);
    if (!standardize && names.size() > 1 && (max(spreads) / norm(spreads)).item() > 0.95) {
      session.warn(fmt::format(
          "'{}' has over 90% of the variance. If the columns' units differ, give --standardize.",
          names[static_cast<Index>(argmax(spreads).item())]));
    }
    show_variances(session, pca);
    show_loadings(session, pca, names);

    const SavedModel model{.inputs = data.columns, .fitted = pca};
    const Outcome outcome = write_outcome(session, model, data.table, "scores.csv");
    if (session.wants_report()) {
      const Tensor totals = cumsum(pca.explained_variance_ratio());
      session.report.plot("Variance explained", "components", "share")
          .line(arange(totals.size() + 1), pad(totals, 0, 1, 0))
          .points(arange(totals.size()) + 1, totals)
          .colour(0)
          .y_range(0, 1.02);
      plot_scores(session, data.table, outcome.scores);
    }
    if (components && *components < std::min(data.x.shape(0) - 1, data.x.shape(1))) {
      const prob::PpcaModel ppca = fit(prob::Ppca{*components, standardize}, data.x);
      session.figure("noise_sd", std::sqrt(ppca.noise_variance), "of probabilistic PCA");
      session.figure("log_likelihood", mean(ppca.log_density(data.x)), "under it, mean per row");
      show_outliers(session, data, outcome.outlier_score, "the distance from the components kept");
    }
    save_model(session, model);
  }
};

const bool registered = add_command<Pca>({
    .name = "pca",
    .summary = "Principal components of a table",
    .example = "reel pca apps/examples/minerals.csv --standardize --components 2",
    .details = "Text columns are left out. With fewer components than columns, it also fits "
               "probabilistic PCA\nand scores each row as an outlier.",
});

}  // namespace
}  // namespace reel::app
