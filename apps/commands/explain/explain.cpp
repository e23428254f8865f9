#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <reel/apps/commands/explain/slope_check.hpp>
#include <reel/apps/commands/explain/stepper.hpp>
#include <reel/apps/frame/command.hpp>
#include <reel/engine/explain/compile_trace.hpp>
#include <reel/engine/explain/tape_listing.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/transforms.hpp>
#include <sstream>

namespace reel::app {
namespace {

bool is_finite_number(const Tensor& scalar) { return std::isfinite(scalar.item()); }

template <class Printable>
std::string text_of(const Printable& printable) {
  return (std::ostringstream() << printable).str();
}

void show_tape(Session& session, const WorkedExample& example) {
  Rows rows;
  Strings lines;
  for (const auto& [label, operation, meaning, value] : example.tape) {
    rows.push_back({operation, value.item(), meaning});
    lines.push_back(operation);
  }
  session.table("The tape", {"operation", "value", "in the formula"}, std::move(rows));
  session.set("tape", lines);
}

void show_sweep(Session& session, const SweepTrace& sweep) {
  Rows rows;
  Strings rules;
  if (!sweep.seed.empty()) rows.push_back({"seed", sweep.seed, "1"});
  for (const SweepStep& step : sweep.steps) {
    rules.push_back(rule_of(step));
    rows.push_back({step.operation, rules.back(), working_of(step)});
  }
  session.table("The backward sweep", {"operation", "rule", "with numbers"}, std::move(rows));
  session.say(sweep.seed.empty() ? "No gradient flows from the result to the inputs."
                                 : "g0 is the gradient of %0: how much the result changes per "
                                   "unit change of %0.");
  if (std::ranges::any_of(rules, [](const auto& rule) { return rule.find("uses") != rule.npos; }))
    session.say("`uses` is 0 in the branch that a where did not choose, which keeps its NaN out.");
  session.set("sweep", rules);
}

// Names the step at which a result stopped being finite.
void trace_non_finite(Session& session, const WorkedExample& example) {
  if (!std::isfinite(example.value)) {
    const auto first =
        std::ranges::find_if_not(example.tape, is_finite_number, &WorkedExample::Line::value);
    session.warn(first == example.tape.end()
                     ? "The value is not finite."
                     : fmt::format("The value is not finite. The first such number on the tape is "
                                   "{}, which is {}.",
                                   first->operation, brief(first->value)));
  } else if (!std::ranges::all_of(example.sweep.gradients, is_finite_number)) {
    const auto first =
        std::ranges::find_if_not(example.sweep.steps, is_finite_number, &SweepStep::total);
    session.warn(fmt::format("The gradient is not finite. That starts in the rule of {}: {} = {}.",
                             first->operation, rule_of(*first), working_of(*first)));
  }
}

void show_check(Session& session, const Problem& problem, const WorkedExample& example) {
  Rows rows;
  std::vector<SlopeCheck> checks;
  for (std::size_t i = 0; i < problem.names.size() && !Session::interrupted(); ++i) {
    Tensors point = problem.point;
    const auto along = [&](double x) {
      point[i] = scalar(x);
      return problem(point).item();
    };
    const SlopeCheck& check = checks.emplace_back(
        check_slope(along, problem.point[i].item(), example.rounding, example.gradient[i]));
    const auto report_side = [&](const char* side, const OneSidedSlope& found) {
      const bool settled = found.outcome == OneSidedSlope::Outcome::settled;
      session.set({"check", problem.names[i], side}, settled ? Value(found.slope) : Value());
      return to_string(found);
    };
    rows.push_back({problem.names[i], example.gradient[i], report_side("left", check.left),
                    report_side("right", check.right), to_string(check.verdict)});
    session.set({"check", problem.names[i], "verdict"}, to_string(check.verdict));
  }
  session.table("Against finite differences",
                {"slope in", "tape", "from the left", "from the right", "verdict"}, rows);
  trace_non_finite(session, example);
  for (std::size_t i = 0; i < checks.size(); ++i) {
    const std::string note = fmt::format("In {}: {}", problem.names[i], checks[i].explanation);
    if (checks[i].verdict == SlopeCheck::Verdict::differs) {
      session.distrust(note);
    } else if (checks[i].verdict != SlopeCheck::Verdict::agrees) {
      session.warn(note);
    }
  }
}

void show_derivatives(Session& session, const Strings& names, const WorkedExample& example) {
  session.figure("value", example.value);
  Rows rows;
  for (std::size_t i = 0; i < names.size(); ++i) {
    session.figure({"gradient", names[i]}, example.gradient[i]);
    rows.push_back({names[i]});
    for (std::size_t j = 0; j < names.size(); ++j) {
      session.set({"hessian", names[i], names[j]}, example.hessian[i][j]);
      rows.back().emplace_back(example.hessian[i][j]);
    }
  }
  Strings header = names;
  header.insert(header.begin(), "");
  session.table("The Hessian, from sweeping the sweep (not checked)", header, rows);
  const auto all_finite = [](const std::vector<double>& numbers) {
    return std::ranges::all_of(numbers, [](double number) { return std::isfinite(number); });
  };
  if (all_finite(example.gradient) && !std::ranges::all_of(example.hessian, all_finite))
    session.warn("The Hessian is not finite: the chain rule, applied twice, meets inf or NaN.");
}

std::string purpose_of(const std::string& pass) {
  if (pass == "simplify") return "Dead steps are dropped, repeats merged and constants folded.";
  if (pass == "fuse")
    return "Element-wise steps are joined, so that memory is read once. A polynomial's letters "
           "stand for its operands, in order.";
  if (pass == "tile")
    return "Work on many rows (see --rows) is cut into blocks that stay in cache.";
  return "The forward pass and the sweep are recorded as one program. It returns the value, and "
         "then the gradient.";
}

// With several rows, each input is a column and the result is the mean, as with a loss.
void show_compiled(Session& session, const Problem& problem, Index rows, bool with_profile) {
  const auto loss = [&](const Tensors& x) { return rows > 1 ? mean(problem(x)) : problem(x); };
  const auto compiled = compile_closure([&](const Tensors& x) { return value_and_grad(loss, x); });
  Tensors inputs = problem.point;
  for (Tensor& input : inputs) input = rows > 1 ? broadcast_to(input, {rows}) : input;

  const CompileTrace trace = trace_compile(compiled, inputs);
  session.report.section("From tape to plan");
  Strings counts;
  for (const auto& [name, steps, graph] : trace.passes) {
    counts.push_back(fmt::format("{} after {}", steps, name));
    session.set({"compiled", "steps", name}, steps);
    session.report.text(fmt::format("Steps: {}. {}", counts.back(), purpose_of(name)));
    session.report.preformatted(graph);
  }
  session.set("compiled.arena_bytes", trace.plan.arena_bytes);
  session.report.text("The plan gives each value its place in memory, before anything runs.");
  session.report.preformatted(text_of(trace.plan));
  session.print(fmt::format("The value and gradient, compiled. Steps: {}.\n{}\n{}",
                            fmt::join(counts, ", "), trace.passes.back().graph,
                            text_of(trace.plan)));
  if (!with_profile) return;
  const Profile times = profile(compiled, inputs);
  session.set("compiled.seconds", times.seconds);
  for (const auto& [op, seconds] : times.seconds_by_op())
    session.set({"compiled", "seconds_by_op", op}, seconds);
  session.report.section("Where the time goes");
  session.report.preformatted(text_of(times));
  session.print(text_of(times));
}

struct Explain : Command {
  std::string formula;
  Strings at;
  Index rows = 1;
  bool with_profile = false;

  Options options() override {
    return {Option("FORMULA", formula, "Such as x*sin(y)").required(),
            Option("--at", at, "The point, such as x=1,y=pi/2").called("NAME=VALUE,..."),
            Option("--rows", rows, "Compile for the mean over this many points, to see tiling")
                .within(1, 100000),
            Option("--profile", with_profile, "Time each call of the compiled plan")};
  }

  void run(Session& session) override {
    const Problem problem = read_problem(formula, fmt::to_string(fmt::join(at, ",")));
    const WorkedExample example = work_out(problem);
    if (problem.names.empty()) {
      session.figure("value", example.value);
      return session.say("The formula has no variables, so nothing goes on the tape.");
    }
    const Strings used = problem.formula.names();
    for (const std::string& name : problem.names) {
      if (std::ranges::count(used, name) == 0) session.warn(name + " is not in the formula.");
    }
    session.report.section("Step by step");
    add_stepper(session.report, problem, example);
    session.report.section("All the steps");
    show_tape(session, example);
    show_sweep(session, example.sweep);
    show_check(session, problem, example);
    show_derivatives(session, problem.names, example);
    show_compiled(session, problem, rows, with_profile);
  }
};

const bool registered = add_command<Explain>({
    .name = "explain",
    .summary = "How a formula is differentiated, step by step",
    .example = "reel explain \"x*sin(y)\" --at x=1,y=2",
    .details = "A formula has numbers, names, + - * / ^, comparisons, pi and functions such as\n"
               "exp, log, sqrt, sin, tanh, abs, max(a, b) and where(test, a, b).",
});

}  // namespace
}  // namespace reel::app
