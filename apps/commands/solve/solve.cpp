// reel solve: a physics-informed network from typed equations.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <reel/apps/commands/solve/typed_problem.hpp>
#include <reel/apps/frame/command.hpp>
#include <reel/apps/physics/show.hpp>
#include <reel/apps/table/table.hpp>
#include <reel/engine/ops.hpp>
#include <reel/nn/physics/pinn/sampling.hpp>

namespace reel::app {
namespace {

Tensor points_in(const Table& table, const ProblemFile& file) {
  for (std::size_t axis = 0; axis < file.domain.size(); ++axis) {
    const nn::Interval& side = file.domain[axis];
    const double rounding = 1e-3 * (side.high - side.low);  // as when 2 pi is saved as 6.284
    const Tensor x = table.numbers(file.coordinates[axis]);
    const Tensor outside = maximum(side.low - x, x - side.high);
    if (max(outside).item() <= rounding) continue;
    const auto row = static_cast<Index>(argmax(outside).item());
    fail(table.where(row, file.coordinates[axis]), "{} lies outside the domain, [{}, {}].",
         x.at({row}), side.low, side.high);
  }
  return table.matrix(file.coordinates);
}

// One set for each field that the table has.
std::vector<nn::Measurements> measurements_in(const Table& table, const TypedProblem& typed) {
  const Tensor points = points_in(table, typed.file());
  std::vector<nn::Measurements> sets;
  for (Index k = 0; k < std::ssize(typed.fields()); ++k) {
    const std::string& field = typed.fields()[k];
    if (!table.has(field)) continue;
    // Letter case must not make the column of time t into that of a temperature T.
    const std::string& column = table.exact_name(field);
    const auto is_other = [&](const Strings& names) {
      return column != field && std::ranges::count(names, column) > 0;
    };
    if (is_other(typed.file().coordinates) || is_other(typed.fields())) continue;
    for (const std::string& coordinate : typed.file().coordinates) {
      if (table.exact_name(coordinate) == column)
        fail(table.source(), "needs a column for each of '{}' and '{}'.", coordinate, field);
    }
    sets.push_back({points, table.numbers(field), k, 1, "data for " + field});
  }
  if (sets.empty()) {
    fail(table.source(), "needs a column for a field, {}, beside the coordinates.",
         fmt::to_string(fmt::join(typed.fields(), " or ")));
  }
  return sets;
}

double relative_error(const nn::PinnSolution& solution, const std::vector<nn::Measurements>& sets) {
  const Tensor u = solution(sets[0].points);
  Tensors errors;
  Tensors values;
  for (const nn::Measurements& set : sets) {
    errors.push_back(select(u, 1, set.output) - set.values);
    values.push_back(set.values);
  }
  return (norm(concat(errors)) / norm(concat(values))).item();
}

// About 10,000 points, less those outside the region.
Tensor default_points(const nn::PinnProblem& problem) {
  const double root = std::pow(1e4, 1 / static_cast<double>(problem.domain.size()));
  const Index count = std::min<Index>(std::lround(root / 2) * 2 + 1, 1001);
  Tensors axes;
  for (const nn::Interval& side : problem.domain)
    axes.push_back(linspace(side.low, side.high, count));
  return nn::points_inside(problem, grid_points(axes));
}

// Over the first one or two coordinates, with time at its end and any others at their middle.
void plot_fields(Report& report, const TypedProblem& typed, const nn::PinnSolution& solution) {
  const nn::PinnProblem& problem = solution.problem;
  const Strings& names = typed.file().coordinates;
  const int time = names.size() > 2 ? nn::time_axis(problem).value_or(-1) : -1;
  Tensors axes;
  std::vector<int> shown;
  std::string slice;
  for (int axis = 0; axis < std::ssize(names); ++axis) {
    const nn::Interval& side = problem.domain[axis];
    if (shown.size() < 2 && axis != time) {
      shown.push_back(axis);
      axes.push_back(linspace(side.low, side.high, names.size() == 1 ? 501 : 121));
    } else {
      axes.push_back(tensor({axis == time ? side.high : (side.low + side.high) / 2}));
      slice += fmt::format(", {} = {:g}", names[axis], axes.back().item());
    }
  }
  const Tensor grid = grid_points(axes);
  const Tensor u = where(unsqueeze(nn::is_inside(problem, grid), 1), solution(grid), NAN);
  const Tensor& x = axes[shown[0]];
  for (Index k = 0; k < problem.outputs; ++k) {
    const std::string& field = typed.fields()[k];
    const std::string title = "Field " + field + slice;
    if (shown.size() == 2) {
      const Tensor& y = axes[shown[1]];
      Plot& map = report.plot(title, names[shown[0]], names[shown[1]]);
      map.heat_map(x, y, reshape(select(u, 1, k), {-1, x.size()}), field);
      const double aspect = ((max(x) - min(x)) / (max(y) - min(y))).item();
      if (problem.region && aspect > 0.2 && aspect < 5) map.equal_axes();  // a disc looks round
      continue;
    }
    Plot& plot = report.plot(title, names[0], field).line(x, select(u, 1, k), "solution");
    for (const nn::Measurements& data : problem.data) {
      if (data.output == k) plot.points(data.points, data.values, "data");
    }
  }
}

void show_unknowns(Session& session, const Strings& names, const nn::PinnSolution& solution) {
  for (std::size_t k = 0; k < names.size(); ++k) {
    const auto [value, sd] = solution.unknowns[k];
    session.figure({"unknown", names[k]}, value,
                   std::isinf(sd) ? "not determined" : fmt::format("± {:.2g}", sd));
    session.set({"unknown_sd", names[k]}, sd);
  }
}

// Counting alone would also flag sound problems, such as one in polar coordinates, which needs
// nothing at r = 0. Those amplify errors far less.
void check_conditions(Session& session, const TypedProblem& typed,
                      const nn::PinnSolution& solution) {
  const Strings names = typed.short_of_conditions(solution.problem);
  if (names.empty() || !solution.problem.data.empty()) return;
  const std::string text = fmt::format(
      "There are fewer conditions than derivatives in {}, so the solution may not be unique.",
      fmt::join(names, " and "));
  if (solution.amplification > 30) {
    session.distrust(text);
  } else {
    session.warn(text);
  }
}

struct Solve : Command {
  std::string path, reference, at;
  nn::PinnOptions settings;

  Options options() override {
    return {
        Option("PROBLEM", path, "The problem file, in TOML").input().required(),
        Option("--reference", reference, "A known solution, used only for scoring")
            .input()
            .called("DATA"),
        Option("--at", at, "The points for solution.csv, in place of a grid")
            .input()
            .called("DATA"),
        Option("--steps", settings.steps, "The most Gauss-Newton steps; 0 chooses").within(0),
        Option("--tolerance", settings.tolerance, "Stop at this relative residual").within(0),
        Option("--hidden", settings.hidden, "The widths of the hidden layers, such as 16,16,16,16"),
        Option("--points", settings.points, "Points for the equations; 0 chooses").within(0),
        Option("--fourier", settings.fourier_features, "Fourier features, for many waves")
            .within(0, 1000),
        Option("--waves", settings.fourier_waves,
               "About how many waves those have across the domain")
            .within(0),
    };
  }

  void run(Session& session) override {
    const TypedProblem typed(read_problem_file(path));
    const ProblemFile& file = typed.file();
    nn::PinnProblem problem = typed.problem();
    problem.unknown_names = file.unknowns;
    session.note_input(path, fmt::format("fields {} over {}", fmt::join(typed.fields(), ", "),
                                         fmt::join(file.coordinates, ", ")));
    if (!file.data.empty()) problem.data = measurements_in(session.read_table(file.data), typed);
    std::vector<nn::Measurements> known;
    if (!reference.empty()) known = measurements_in(session.read_table(reference), typed);
    const Tensor points =
        at.empty() ? default_points(problem) : points_in(session.read_table(at), file);

    nn::PinnSolution solution = train_pinn(session, problem, settings);
    double squares = 0;
    for (std::size_t i = 0; i < file.equations.size(); ++i) {
      solution.residuals[i].name = file.equations[i].text;
      squares +=
          std::pow(solution.residuals[i].rms, 2) / static_cast<double>(file.equations.size());
    }
    session.figure("residual", std::sqrt(squares),
                   "root mean square at fresh points, in the equations' own units");
    session.set("amplification", solution.amplification);
    if (!known.empty())
      session.figure("relative_l2", relative_error(solution, known), "against the reference");
    show_unknowns(session, file.unknowns, solution);

    Strings names = file.coordinates;
    names.insert(names.end(), typed.fields().begin(), typed.fields().end());
    write_csv(session.output_path("solution.csv"), names,
              split(concat({points, solution(points)}, 1), 1, std::ssize(names)));
    session.report.section("Solution");
    if (session.wants_report()) plot_fields(session.report, typed, solution);
    show_training(session, solution);
    check_conditions(session, typed, solution);
  }
};

const bool registered = add_command<Solve>({
    .name = "solve",
    .summary = "Solve typed differential equations with a physics-informed network",
    .example = "reel solve apps/examples/quench.toml",
    .details = R"(A problem file, in any units:

  equations = ["u_t + u*u_x = nu*u_xx"]
  conditions = ["u = -sin(pi*x) at t = 0", "u = 0 at x = -1", "u = 0 at x = 1"]
  [domain]
  x = [-1, 1]
  t = [0, 1]
  [constants]
  nu = "0.01/pi"

Fields are the names that carry derivatives, up to the fourth. Other conditions:
  "u_x + 2*u = 0 at x = 1"   "p = 0 at x = 0, y = 0"   "u periodic in x"
  "u = 0 on boundary"        "u_n = 1 on boundary"
Above [domain], region = "x^2 + y^2 < 1" keeps a part of the box, and data = "file.csv"
gives measured fields. [unknown] lists first guesses for coefficients to infer from them.)",
});

}  // namespace
}  // namespace reel::app
