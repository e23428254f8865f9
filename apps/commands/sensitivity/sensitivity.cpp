// reel sensitivity: recognises the design in the user's runs, and analyses each output to suit it.
#include <cmath>
#include <reel/apps/commands/sensitivity/analyses.hpp>
#include <reel/apps/frame/command.hpp>
#include <reel/apps/runs/index_plot.hpp>
#include <reel/apps/runs/runs.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/sensitivity/morris.hpp>

namespace reel::app {
namespace {

using namespace prob;

// The rows that make up groups of `size` runs which `fits` accepts, or undefined. Where rows have
// been deleted, the ids tell which groups are still whole.
Tensor grouped_rows(const Runs& runs, Index size, bool (*fits)(const Tensor&)) {
  const Index count = std::ssize(runs.ids);
  if (count >= 2 * size && fits(runs.points)) return arange(count);
  std::vector<Index> rows;
  for (Index row = 0; row + size <= count; ++row) {
    if ((runs.ids[row] - 1) % size != 0 || runs.ids[row + size - 1] != runs.ids[row] + size - 1)
      continue;
    for (Index i = 0; i < size; ++i) rows.push_back(row + i);
  }
  const bool found = std::ssize(rows) >= 2 * size && fits(gather(runs.points, tensor(rows)));
  return found ? tensor(rows) : Tensor{};
}

struct Layout {
  std::string design;  // "saltelli", "morris" or empty
  Tensor rows;
};

Layout layout_of(const Runs& runs) {
  const Index inputs = runs.points.shape(1);
  const auto is_saltelli = [](const Tensor& points) { return saltelli_fault(points) < 0; };
  if (const Tensor rows = grouped_rows(runs, inputs + 2, is_saltelli); rows.defined())
    return {"saltelli", rows};
  if (const Tensor rows = grouped_rows(runs, inputs + 1, is_morris_design); rows.defined())
    return {"morris", rows};
  return {};
}

// The input at one end of which the failures gather, beyond chance, or nothing.
std::string place_of_failures(const Study& study, const Tensor& failed) {
  const Tensor unit = to_unit_cube(study.inputs, study.points);
  const Tensor shifts = mean(gather(unit, failed), 0) - mean(unit, 0);
  const auto worst = static_cast<Index>(argmax(abs(shifts)).item());
  const double shift = shifts.at({worst});
  if (!(std::abs(shift) > std::max(0.15, 1 / std::sqrt(failed.size())))) return "";
  return (shift > 0 ? "high " : "low ") + study.inputs[worst].name;
}

void report_failures(const Study& study, const std::vector<Index>& ids) {
  Session& session = study.session;
  const Tensor failed = successful_runs(where(is_nan(study.outputs), 0.0, NAN));
  const Index count = failed.size(), runs = study.outputs.size();
  session.figure({"outputs", study.target, "failed_runs"}, count);
  if (count == 0) return;
  Strings header = names_of(study.inputs);
  header.insert(header.begin(), "id");
  Rows rows;
  for (const Index run : failed.to_vector<Index>()) {
    rows.push_back({ids[run]});
    for (const double x : select(study.points, 0, run).to_vector()) rows.back().emplace_back(x);
  }
  session.report.table("Failed runs of " + study.target, header, rows);

  const std::string place = place_of_failures(study, failed);
  const std::string message = fmt::format(
      "{} of {} runs have no {}{}; the first has id {}. The figures come from the rest.", count,
      runs, study.target, place.empty() ? "" : ", mostly at " + place, to_string(rows[0][0]));
  // Runs at the end of the design have just not been made yet, which biases nothing.
  const Tensor succeeded = successful_runs(study.outputs);
  const double made = count < runs ? succeeded.at({runs - count - 1}) + 1 : 1;
  const double lost = 1 - static_cast<double>(succeeded.size()) / made;
  if (lost > (place.empty() ? 0.2 : 0.05)) {
    session.distrust(message + " So many may bias them: rerun these, or narrow the inputs.");
  } else {
    session.warn(message);
  }
}

void plot_leaders(const Study& study, const Tensor& importance) {
  const Index shown = std::min<Index>(study.outputs.size(), 2000);
  std::vector<Index> leaders = leading(importance).to_vector<Index>();
  leaders.resize(std::min<std::size_t>(leaders.size(), 4));
  study.session.report.grid(2);
  for (const Index i : leaders) {
    const Input& input = study.inputs[i];
    Plot& plot = study.session.report.plot(study.target + " against " + input.name, input.name,
                                           study.target);
    plot.points(slice(select(study.points, 1, i), 0, 0, shown), slice(study.outputs, 0, 0, shown));
    if (input.family == Input::Family::log_uniform) plot.log_x();
    if (shown < study.outputs.size()) plot.caption("The first 2,000 runs.");
  }
}

struct Sensitivity : Command {
  std::string inputs_path, method = "auto";
  RunFiles files;

  Options options() override {
    return {
        Option("INPUTS", inputs_path, "The inputs' distributions").input().required(),
        Option("RUNS", files.runs, "A table with a column for each input").input().required(),
        Option("RESULTS", files.results, "A table of ids and outputs, unless RUNS has them")
            .input(),
        Option("--target", files.targets, "The outputs. Default: every other column of numbers"),
        Option("--method", method, "How to analyse them")
            .one_of({"auto", "saltelli", "morris", "surrogate", "lasso"}),
        Option("--failed", files.failed, "Other marks of a failed run, as in --failed=-999")};
  }

  Tensor analyse(Study study, const Layout& layout) const {
    const Tensor succeeded = without_failures(study.target, study.points, study.outputs, 2).outputs;
    if (max(succeeded).item() == min(succeeded).item()) return {};
    const Index inputs = std::ssize(study.inputs);
    if (method == layout.design || (method == "auto" && !layout.design.empty() && inputs > 1)) {
      study.points = gather(study.points, layout.rows);
      study.outputs = gather(study.outputs, layout.rows);
      return layout.design == "saltelli" ? by_saltelli(study) : by_morris(study);
    }
    if (!layout.design.empty() && inputs > 1) {
      study.session.warn(
          fmt::format("The runs of a {} design resemble one another, so held-out "
                      "runs flatter a fit to them.",
                      layout.design));
    }
    const bool has_few = succeeded.size() < std::max<Index>(10, 3 * inputs);
    return method == "lasso" || (method == "auto" && has_few) ? by_lasso(study)
                                                              : by_surrogate(study);
  }

  void run(Session& session) override {
    const InputsFile inputs = read_inputs(session, inputs_path);
    const Runs runs = read_runs(session, inputs, files);
    const Layout layout = layout_of(runs);
    if ((method == "saltelli" || method == "morris") && method != layout.design) {
      fail(files.runs,
           "is not a {0} design with its ids. Make one with reel design --method {0}, or use "
           "--method surrogate.",
           method);
    }
    session.figure("rows", runs.ids.size());
    if (layout.rows.defined() && layout.rows.size() < std::ssize(runs.ids)) {
      session.warn(
          fmt::format("Rows of the {} design are missing, which leaves {} others unusable.",
                      layout.design, std::ssize(runs.ids) - layout.rows.size()));
    }
    for (Index column = 0; const std::string& target : runs.targets) {
      if (!Session::progress(column, std::ssize(runs.targets), target)) break;
      const Study study{session, inputs.varied, target, runs.points,
                        select(runs.outputs, 1, column++)};
      session.report.section(target);
      try {
        const Tensor importance = analyse(study, layout);
        if (importance.defined()) {
          plot_leaders(study, importance);
        } else {
          session.warn(fmt::format("{} is the same in every run, so no input matters.", target));
        }
      } catch (const NumericalError& error) {  // the other outputs may be fine
        session.distrust(error.what());
      }
      report_failures(study, runs.ids);
    }
  }
};

const bool registered = add_command<Sensitivity>({
    .name = "sensitivity",
    .summary = "Which inputs of your simulator matter",
    .example = "reel sensitivity apps/examples/beam_inputs.txt apps/examples/beam_runs.csv",
    .details =
        inputs_help() +
        "\nRUNS is the design.csv of `reel design`, or runs of your own. Add the outputs to it as\n"
        "columns, or put them in RESULTS with each run's id, in any order.\n" +
        failed_runs_help() +
        "Such runs, and those that RESULTS lacks, are counted, listed and left out.\n\n"
        "The method follows from the runs:\n"
        "  saltelli   Sobol indices with bootstrap intervals, from a saltelli design\n"
        "  morris     Elementary effects, from a morris design\n"
        "  surrogate  Sobol indices through a cross-validated surrogate, from any other runs\n"
        "  lasso      The main linear effects, from under three runs for each input",
});

}  // namespace
}  // namespace reel::app
