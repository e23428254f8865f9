#include <algorithm>
#include <reel/apps/commands/sample/results.hpp>
#include <reel/apps/posterior/show.hpp>
#include <reel/engine/ops.hpp>

namespace reel::app {
namespace {

using enum ModelLine::Role;

constexpr Index most_plots = 6;  // of each kind
constexpr Index most_intervals = 200;

struct Interval {
  Tensor low, median, high;
};

// The central 90% along the first axis.
Interval interval_of(const Tensor& draws) {
  const Tensor sorted = sort(reshape(draws, {draws.shape(0), -1}), 0);
  const Index last = draws.shape(0) - 1;
  return {select(sorted, 0, last / 20), select(sorted, 0, last / 2),
          select(sorted, 0, last - last / 20)};
}

// Data that the model simulates, beside the real data. It shows a wrong shape or spread.
void plot_check(Report& report, const Model& model, const ModelLine& line,
                const prob::Posterior& posterior, Rng& rng) {
  const Index size = line.shape.elements();
  const Index stride = (size + 499) / 500;
  const auto some = [&](const Tensor& x) { return slice(flatten(x), 0, 0, to_end, stride); };
  const auto simulate = [&](const Tensor& free, Rng& own) {
    return some(line.distribution(model.at(free).scope)->sample(own, line.batch_shape()));
  };
  const Interval simulated = interval_of(
      posterior.predict_from_free(simulate, rng, std::clamp<Index>(4'000'000 / size, 41, 1001)));
  const Tensor observed = some(evaluate(line.left, model.scope));
  const Tensor order = argsort(simulated.median);
  const Tensor rank = arange(observed.size()) + 1;
  const double inside = mean((observed >= simulated.low) & (observed <= simulated.high)).item();
  report.plot("Check of " + line.name, "values, in order of their prediction", line.name)
      .band(rank, gather(simulated.low, order), gather(simulated.high, order), "90% of simulations")
      .line(rank, gather(simulated.median, order), "median")
      .points(rank, gather(observed, order), "observed")
      .caption(fmt::format("{:.0f}% of {} observed values are in the band.", 100 * inside,
                           observed.size()));
}

void plot_lists(Report& report, const prob::Posterior& posterior) {
  Index plotted = 0;
  for (const prob::Quantity& quantity : posterior.quantities) {
    const Tensor draws = posterior[quantity.name];
    if (draws.rank() == 1 || draws.size() > most_intervals * draws.shape(0)) continue;
    if (plotted == most_plots) return;
    if (plotted++ == 0) report.section("Lists");
    const Interval interval = interval_of(draws);
    const Tensor element = arange(interval.low.size()) + 1;
    report.plot("Elements of " + quantity.name, "element", quantity.name)
        .error_bars(element, (interval.low + interval.high) / 2, (interval.high - interval.low) / 2,
                    "90% interval");
  }
}

}  // namespace

void describe_model(Session& session, const Model& model) {
  Strings observed, parameters;
  for (const ModelLine& line : model.lines) {
    if (line.is(observation) && line.varies && !model.is_prior) observed.push_back(line.name);
    if (line.is(parameter))
      parameters.push_back(line.name + (line.shape.rank() > 0 ? to_string(line.shape) : ""));
  }
  session.say(
      fmt::format("Observed: {}. Parameters: {}.", in_words(observed), in_words(parameters)));
  session.set("observed", observed);
  for (const auto& [column, labels] : model.groups) {
    session.say(fmt::format("The groups of {}, from 1: {}.", column, in_words(labels)));
    session.set({"groups", column}, labels);
    Rows rows;
    for (const std::string& label : labels) rows.push_back({rows.size() + 1, label});
    session.report.table("Groups of " + column, {"element", column}, rows);
  }
  for (const std::string& note : model.notes) session.say(note);
  for (const std::string& warning : model.warnings) session.warn(warning);
}

prob::Posterior as_one_chain(const prob::Approximation& fit) {
  prob::Posterior chain;
  chain.free = unsqueeze(fit.free, 0);
  for (const auto& [name, value] : fit.quantities) {
    chain.quantities.push_back({name, unsqueeze(value, 0)});
  }
  chain.summaries = fit.summaries;
  chain.advice = fit.advice;
  return chain;
}

void show_results(Session& session, const prob::Posterior& posterior) {
  using prob::Summary;
  const std::initializer_list<std::pair<const char*, double Summary::*>> keys = {
      {"mean", &Summary::mean},         {"sd", &Summary::sd},
      {"q05", &Summary::q05},           {"median", &Summary::median},
      {"q95", &Summary::q95},           {"mcse_mean", &Summary::mcse_mean},
      {"mcse_sd", &Summary::mcse_sd},   {"ess_bulk", &Summary::ess_bulk},
      {"ess_tail", &Summary::ess_tail}, {"r_hat", &Summary::r_hat}};
  for (const Summary& summary : posterior.summaries) {
    for (const auto& [key, member] : keys) {
      session.set({"parameters", summary.name, key}, summary.*member);
    }
  }
  show_summary(session, posterior, "Summary");
  heed_advice(session, posterior);
}

void draw_results(Session& session, const Model& model, const prob::Posterior& posterior,
                  bool has_chains) {
  if (!session.wants_report() || posterior.length() == 0) return;
  Report& report = session.report;
  report.section(model.is_prior ? "The prior" : "The posterior");
  const Strings names = worth_plotting(posterior, most_plots);
  if (has_chains) {
    plot_traces(report, posterior, names);
  } else {
    plot_histograms(report, posterior, names);
  }
  plot_pairs(report, posterior, worth_plotting(posterior, 3));
  plot_lists(report, posterior);

  Rng rng(session.seed + 1);
  Index plotted = 0;
  for (const ModelLine& line : model.lines) {
    if (!line.is(observation) || !line.varies || plotted == most_plots) continue;
    if (plotted++ == 0) report.section("Does the model fit the data?");
    plot_check(report, model, line, posterior, rng);
  }
}

}  // namespace reel::app
