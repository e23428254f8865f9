// reel design: the runs that the user's simulator should make.
#include <bit>
#include <reel/apps/frame/command.hpp>
#include <reel/apps/runs/runs.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/sensitivity/morris.hpp>
#include <reel/prob/sensitivity/sobol.hpp>

namespace reel::app {
namespace {

using namespace prob;

void show_coverage(Session& session, const Inputs& inputs, const Tensor& points) {
  const Tensor lowest = min(points, 0), highest = max(points, 0);
  Rows rows;
  for (Index i = 0; const Input& input : inputs) {
    rows.push_back({input.name, to_string(input), lowest.at({i}), highest.at({i})});
    ++i;
  }
  session.table("Ranges", {"input", "distribution", "lowest", "highest"}, rows);

  const Tensor shown = slice(points, 0, 0, std::min<Index>(points.shape(0), 1024));
  for (Index i = 0; i < std::min<Index>(points.shape(1), 8); i += 2) {
    const Index j = (i + 1) % points.shape(1);
    const Input &across = inputs[i], &up = inputs[j];
    Plot& plot = session.report.plot(up.name + " against " + across.name, across.name, up.name);
    plot.points(select(shown, 1, i), select(shown, 1, j));
    if (across.family == Input::Family::log_uniform) plot.log_x();
    if (up.family == Input::Family::log_uniform) plot.log_y();
    if (shown.size() < points.size()) plot.caption("The first 1,024 runs.");
  }
}

struct WriteDesign : Command {
  std::string inputs_path, method = "sobol";
  std::optional<Index> runs;
  Index levels = 4;

  Options options() override {
    return {Option("INPUTS", inputs_path, "The inputs' distributions").input().required(),
            Option("--method", method, "How to place the runs")
                .one_of({"sobol", "lhs", "random", "saltelli", "morris"}),
            Option("--runs", runs, "The most runs that you can afford").within(1),
            Option("--levels", levels, "Of the grid for morris; even").within(2, 1000)};
  }

  Index whole_groups(Index size, Index usual) const {
    if (runs && *runs < 2 * size)
      fail("--runs", "{} needs at least {} runs for these inputs, got {}.", method, 2 * size,
           *runs);
    return runs ? *runs / size : usual;
  }

  Tensor make(const Inputs& inputs, Rng& rng) const {
    const Index count = std::ssize(inputs);
    if (method == "saltelli") {
      const auto groups = std::bit_floor(static_cast<std::size_t>(whole_groups(count + 2, 1024)));
      return saltelli_design(inputs, static_cast<Index>(groups), rng);
    }
    if (method == "morris")
      return morris_design(inputs, rng, {whole_groups(count + 1, 20), levels});
    const auto usual = std::bit_ceil(std::clamp<std::size_t>(20 * inputs.size(), 128, 1024));
    const Index rows = runs.value_or(static_cast<Index>(usual));
    if (method == "lhs") return latin_hypercube(inputs, rows, rng);
    return method == "sobol" ? sobol_design(inputs, rows, rng) : random_design(inputs, rows, rng);
  }

  // It reports no `figure`, whose results.csv could replace the user's own beside the design.
  void run(Session& session) override {
    const InputsFile inputs = read_inputs(session, inputs_path);
    Rng rng(session.seed);
    const Tensor points = make(inputs.varied, rng);
    const std::string path = write_runs(session, "design.csv", inputs, points);
    session.set("method", method);
    session.set("runs", points.shape(0));
    show_coverage(session, inputs.varied, points);
    session.print("");
    session.say(fmt::format("Wrote {} runs of a {} design to {}.", points.shape(0), method, path));
    session.say("Run your simulator on each row, and write each id and its results to a table.");
    session.say("Then give the inputs file, the design and that table to `reel sensitivity`.");
  }
};

const bool registered = add_command<WriteDesign>({
    .name = "design",
    .summary = "Where to run your own simulator",
    .example = "reel design apps/examples/beam_inputs.txt --runs 128",
    .details =
        inputs_help() +
        "\nIt writes design.csv, with an id and a column for each input. Run your simulator on "
        "each\n"
        "row, and give the results to `reel sensitivity` or `reel suggest`.\n\n"
        "  sobol     Even coverage, to be analysed through a surrogate. 128 to 1,024 runs by "
        "default\n"
        "  lhs       A Latin hypercube. With fewer runs than inputs, the lasso finds the main "
        "ones\n"
        "  random    Independent draws\n"
        "  saltelli  Sobol indices with no surrogate, for a fast or rough simulator. It takes\n"
        "            (inputs + 2) times a power of two, by default 1,024\n"
        "  morris    A rough ranking from (inputs + 1) times some trajectories, by default 20\n\n"
        "With the same seed, a longer sobol or saltelli design begins with the shorter one.",
});

}  // namespace
}  // namespace reel::app
