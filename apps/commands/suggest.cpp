// reel suggest: one round of Bayesian optimisation around the user's own simulator. It keeps no
// state, since the file of runs says all that is known.
#include <fmt/format.h>

#include <algorithm>
#include <reel/apps/frame/command.hpp>
#include <reel/apps/runs/best_so_far.hpp>
#include <reel/apps/runs/runs.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/optimization/optimizer.hpp>
#include <reel/prob/regression/design.hpp>

namespace reel::app {
namespace {

using prob::BayesianOptimizer;

constexpr Index most_slices = 12, slice_points = 80;

std::string listed(const Tensor& ids) {
  const std::vector<Index> first = slice(ids, 0, 0, 12).to_vector<Index>();
  return fmt::format("{} {}{}", ids.size() == 1 ? "id" : "ids", fmt::join(first, ", "),
                     ids.size() > 12 ? ", ..." : "");
}

// The model along each input, with the others held at the best run.
void plot_slices(Report& report, const BayesianOptimizer& optimizer, const Tensor& best,
                 const std::string& target) {
  const prob::Inputs& ranges = optimizer.ranges();
  const Index count = std::min(std::ssize(ranges), most_slices);
  Tensors lines;
  for (Index i = 0; i < count; ++i) {
    const Tensor values = unsqueeze(ranges[i].quantile(linspace(0, 1, slice_points)), 1);
    lines.push_back(where(arange(best.size()) == i, values, best));
  }
  const prob::Prediction model = optimizer.predict(concat(lines));
  const prob::Band band = model.model_band();
  report.section(count < best.size() ? fmt::format("The model along the first {} inputs", count)
                                     : "The model along each input");
  report.text("In each plot the other inputs are held at the best run.");
  for (Index i = 0; i < count; ++i) {
    const auto part = [&](const Tensor& all) { return split(all, 0, count)[i]; };
    const Tensor x = select(lines[i], 1, i);
    Plot& plot = report.plot("Along " + ranges[i].name, ranges[i].name, target)
                     .band(x, part(band.lower), part(band.upper), "95%")
                     .line(x, part(model.mean), "expected")
                     .vertical(best.at({i}), "best run");
    if (ranges[i].family == prob::Input::Family::log_uniform) plot.log_x();
  }
}

struct Suggest : Command {
  std::string inputs_path, target, acquisition = "ei";
  RunFiles files;
  std::optional<Index> count;
  std::vector<Index> running;
  prob::OptimizerOptions settings;

  Options options() override {
    return {Option("INPUTS", inputs_path, "The inputs and their ranges").input().required(),
            Option("RUNS", files.runs, "All runs so far; leave it out to start").input(),
            Option("RESULTS", files.results, "Their results by id, unless RUNS has them").input(),
            Option("--target", target, "The column to optimise, if there are several"),
            Option("--maximize", settings.maximize, "Seek the greatest result, and not the least"),
            Option("--count", count, "How many runs to propose. Default: 1, or a first design")
                .within(1, 256),
            Option("--running", running, "Runs that have no result yet, but have not failed")
                .called("IDS"),
            Option("--failed", files.failed, "Other marks of a failed run, such as -999"),
            Option("--noise", settings.noise_sd, "The sd of a result's noise. Default: learnt")
                .within(0),
            Option("--acquisition", acquisition,
                   "Expected improvement, confidence bound or Thompson sampling")
                .one_of({"ei", "bound", "thompson"})};
  }

  // Tells the optimiser of the runs, and returns the ids of those that are over.
  Tensor tell(Session& session, const Runs& runs, BayesianOptimizer& optimizer) const {
    const Tensor ids = tensor(runs.ids), y = flatten(runs.outputs);
    Tensor waits = zeros(ids.shape(), DType::boolean);
    for (const Index id : running) {
      if (std::ranges::count(runs.ids, id) == 0) fail("--running", "RUNS has no id {}.", id);
      waits = waits | ((ids == id) & is_nan(y));
    }
    for (Index i = 0; const prob::Input& range : optimizer.ranges()) {
      const Tensor x = select(runs.points, 1, i++);
      const Tensor unit = range.cdf(x);
      const Tensor impossible = gather(ids, prob::positions_where(!is_finite(unit)));
      if (impossible.size() > 0) {
        fail(files.runs, "'{}' is on a log scale, so it must be positive, but is not at {}.",
             range.name, listed(impossible));
      }
      const Tensor beyond = gather(ids, prob::positions_where(abs(unit - 0.5) > 0.501));
      if (beyond.size() == 0) continue;
      session.warn(
          fmt::format("'{}' is outside its range, {:g} to {:g}, at {}. Such runs are "
                      "used, but new ones stay inside.",
                      range.name, range.low, range.high, listed(beyond)));
    }
    const Tensor over = prob::positions_where(!waits);
    optimizer.tell(gather(runs.points, over), gather(y, over));
    optimizer.add_pending(gather(runs.points, prob::positions_where(waits)));

    const Tensor failed = gather(ids, prob::positions_where(is_nan(y) & !waits));
    session.figure("runs", ids.size());
    session.figure("failed_runs", failed.size(), failed.size() > 0 ? listed(failed) : "");
    session.set("failed_ids", failed);
    if (!running.empty()) session.figure("running", optimizer.pending().shape(0));
    return gather(ids, over);
  }

  void show_best(Session& session, const BayesianOptimizer& optimizer, const Tensor& ids) const {
    if (prob::successful_runs(optimizer.outputs()).size() == 0) {
      if (ids.size() > 0) session.warn("No run has succeeded. Is the simulator working?");
      return;
    }
    const prob::BestRun best = optimizer.best();
    session.figure("best.id", static_cast<Index>(ids.at({best.run})));
    for (Index i = 0; const prob::Input& range : optimizer.ranges()) {
      const double value = best.point.at({i++});
      const bool at_end = value == range.low || value == range.high;
      session.figure({"best", "inputs", range.name}, value,
                     at_end ? "at the end of its range" : "");
    }
    session.figure("best.observed", best.observed, target);
    const std::vector<double> record = best_so_far(optimizer.outputs(), settings.maximize);
    if (record.back() != best.observed) {
      session.say(
          fmt::format("One run reached {:g}, but the model puts that down to noise. If repeating a "
                      "run gives the same result, say --noise 0.",
                      record.back()));
    }
    session.report.plot("Progress", "id", target)
        .points(ids, optimizer.outputs(), "runs")
        .line(ids, record, "best so far");
    if (!optimizer.has_model()) return;
    session.figure("best.estimate", best.estimate, "without the noise");
    session.figure("best.sd", best.sd);
    session.figure("noise_sd", best.noise_sd);
    if (session.wants_report()) plot_slices(session.report, optimizer, best.point, target);
  }

  void show_next(Session& session, const BayesianOptimizer& optimizer, const Tensor& points,
                 Index first_id) const {
    Strings header = prob::names_of(optimizer.ranges());
    for (Index i = 0; const std::string& name : header) {
      session.set({"next", "inputs", name}, select(points, 1, i++));
    }
    session.set("next.ids", arange(points.shape(0)) + first_id);
    header.insert(header.begin(), "id");
    Tensor shown = points;
    if (optimizer.has_model()) {
      const prob::Prediction expected = optimizer.predict(points);
      const Tensor sd = sqrt(expected.model_variance);
      session.set("next.expected", expected.mean);
      session.set("next.sd", sd);
      header.insert(header.end(), {"expected " + target, "its sd"});
      shown = concat({points, stack({expected.mean, sd}, 1)}, 1);
    }
    Rows rows;
    for (Index row = 0; row < shown.shape(0); ++row) {
      Values& cells = rows.emplace_back(Values{first_id + row});
      for (const double value : select(shown, 0, row).to_vector()) cells.emplace_back(value);
    }
    session.table("Proposed runs", header, rows);
  }

  void run(Session& session) override {
    using enum prob::Acquisition;
    const InputsFile inputs = read_inputs(session, inputs_path);
    settings.seed = session.seed;
    if (acquisition != "ei")
      settings.acquisition = acquisition == "bound" ? confidence_bound : thompson;
    BayesianOptimizer optimizer(inputs.varied, settings);
    Tensor ids = zeros({0});
    Runs runs;
    if (!files.runs.empty()) {
      if (!target.empty()) files.targets = {target};
      runs = read_runs(session, inputs, files);
      if (runs.targets.size() > 1) {
        fail("--target", "is needed, to choose among {}.",
             fmt::to_string(fmt::join(runs.targets, ", ")));
      }
      target = runs.targets[0];
      session.figure("target", target,
                     settings.maximize ? "maximised" : "minimised; see --maximize");
      ids = tell(session, runs, optimizer);
    }

    const Index missing = optimizer.initial_runs() - (ids.size() + optimizer.pending().shape(0));
    const Index wanted = count.value_or(std::max<Index>(missing, 1));
    const Tensor points =
        optimizer.ask(wanted, [&](Index ready) { return Session::progress(ready, wanted); });
    const std::string path = write_runs(session, "next.csv", inputs, points, runs);
    session.set("next.file", path);
    session.set("from_model", optimizer.has_model());
    if (!optimizer.has_model()) {
      session.say(
          fmt::format("These runs spread over the ranges. The model takes over once {} are "
                      "done, and three of them have results that are not all equal.",
                      optimizer.initial_runs()));
    }
    show_next(session, optimizer, points, runs.next_id());
    show_best(session, optimizer, ids);
    session.print(fmt::format("Run the rows of {}, add them to your runs, and ask again.", path));
  }
};

const bool registered = add_command<Suggest>({
    .name = "suggest",
    .summary = "Propose the next runs of your simulator, to find its best inputs",
    .example = "reel suggest apps/examples/reactor.txt apps/examples/reactor_runs.csv --maximize "
               "--count 4",
    .details =
        "Each round writes next.csv, with new ids and the inputs to run. Run those, add the rows\n"
        "and their results to RUNS, and ask again. RUNS needs a column for each input. Its\n"
        "results may be in a file of their own, RESULTS, with the columns id and the target, in\n"
        "any order of rows. Start from `reel design`, from runs that you have, or with no "
        "RUNS.\n\n" +
        inputs_help() +
        "Only the ranges matter here. Log distributions are searched on a log scale, and where\n"
        "there is no bound the search ends 3.09 sd from the mean.\n\n" +
        failed_runs_help() + "Keep such rows: they tell the search where not to go.\n",
});

}  // namespace
}  // namespace reel::app
