#include <algorithm>
#include <array>
#include <ostream>
#include <reel/engine/backward.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/explain/sweep_trace.hpp>
#include <reel/engine/explain/tape_listing.hpp>
#include <reel/engine/ops/creation.hpp>

namespace reel {
namespace {

std::string gradient_label(const Tensor& value) {
  return fmt::format("g{}", value.contents().origin.value);
}

// How tightly a piece of text holds together.
enum Binding : std::uint8_t { as_comparison, as_sum, as_product, as_atom };

struct Infix {
  std::string_view op;
  std::string_view symbol;
  Binding binding;
};
constexpr std::array<Infix, 8> infixes{{{"add", "+", as_sum},
                                        {"subtract", "-", as_sum},
                                        {"multiply", "*", as_product},
                                        {"divide", "/", as_product},
                                        {"less", "<", as_comparison},
                                        {"less_equal", "<=", as_comparison},
                                        {"equal", "==", as_comparison},
                                        {"not_equal", "!=", as_comparison}}};

// Writes what a rule recorded as one expression in the gradients it was given and forward values.
struct RuleWriter {
  std::string write(const Tensor& value, int least = as_comparison) {
    if (const auto known = name_of(value)) {
      return known->starts_with('-') && least > as_product ? '(' + *known + ')' : *known;
    }
    if (--ops_left < 0) return "...";
    const Node& node = recording.nodes[value.contents().origin.node];
    const auto* infix = std::ranges::find(infixes, node.op->name(), &Infix::op);
    std::string text;
    Binding binding = as_atom;
    if (infix != infixes.end() && node.inputs.size() == 2) {
      binding = infix->binding;
      text = write(node.inputs[0], std::max(binding, as_sum));
      text += fmt::format(" {} {}", infix->symbol, write(node.inputs[1], binding + 1));
    } else if (node.op->name() == "negate") {
      binding = as_product;
      text = '-' + write(node.inputs[0], as_atom);
    } else {
      for (const Tensor& input : node.inputs) text += (text.empty() ? "" : ", ") + write(input);
      text = fmt::format("{}({})", to_string(*node.op), text);
    }
    return binding < least ? '(' + text + ')' : text;
  }

  // Nothing for a value that the rule itself made.
  std::optional<std::string> name_of(const Tensor& value) const {
    if (!recording.holds(value)) return brief(value);
    const Index node = value.contents().origin.node;
    if (node >= first_of_rule) return {};
    if (with_numbers) return brief(value);
    for (std::size_t i = 0; i < step.outputs.size(); ++i) {
      const Tensor& given = step.gradients[i];
      if (given.defined() && &given.contents() == &value.contents())
        return gradient_label(step.outputs[i]);
    }
    return node < first_of_sweep ? label_of(recording, value) : "uses";  // a mask: see mask.hpp
  }

  const Recording& recording;
  const Backward& step;
  Index first_of_sweep;
  Index first_of_rule;
  bool with_numbers;
  int ops_left = 40;  // a long rule, such as an ODE's, is cut short
};

// Takes whatever is recorded during its life off the tape again.
class Rewind {
 public:
  explicit Rewind(Recording& recording)
      : recording_(recording), nodes_(recording.nodes.size()), values_(recording.values) {}
  Rewind(const Rewind&) = delete;
  Rewind& operator=(const Rewind&) = delete;
  ~Rewind() {
    for (; recording_.nodes.size() > nodes_; recording_.nodes.pop_back()) {
      for (const Tensor& output : recording_.nodes.back().outputs) output.contents().origin = {};
    }
    recording_.values = values_;
  }

 private:
  Recording& recording_;
  std::size_t nodes_;
  Index values_;
};

}  // namespace

SweepTrace trace_sweep(Tape& tape, const Tensor& y, const Tensors& xs) {
  Recording& recording = tape.recording();
  if (recording.recorder) {
    fail<NotRecordable>("trace_sweep", "needs numbers, and `compile` is only recording.");
  }
  if (y.size() != 1 || !is_floating(y.dtype())) {
    fail("trace_sweep", "needs a result that is one float, got {}. Sum it.", y.type());
  }
  const Rewind rewind(recording);
  const Index first_of_sweep = std::ssize(recording.nodes);
  const Tensor seed = tape.watch(ones_like(y));  // so that every use of a gradient is recorded

  SweepTrace trace;
  if (Dependence(recording, xs).contains(y)) trace.seed = gradient_label(y) + " = 1";
  Index first_of_rule = 0;
  Index end_of_last_step = std::ssize(recording.nodes);
  const auto observe = [&](const Backward& step, const Tensor& input, const Tensor& part,
                           const Tensor& total) {
    const Index node = step.output().contents().origin.node;
    if (trace.steps.empty() || trace.steps.back().node != node) first_of_rule = end_of_last_step;
    end_of_last_step = std::ssize(recording.nodes);
    const auto text = [&](bool with_numbers) {
      return RuleWriter{recording, step, first_of_sweep, first_of_rule, with_numbers}.write(part);
    };
    trace.steps.push_back({.node = node,
                           .receiver = input.contents().origin.node,
                           .operation = to_string(recording, recording.nodes[node]),
                           .gradient = gradient_label(input),
                           .adds = &total.contents() != &part.contents(),
                           .rule = text(false),
                           .numbers = text(true),
                           .part = part,
                           .total = total});
  };
  trace.gradients = sweep(recording, {y}, {seed}, xs, false, observe);
  for (std::size_t i = 0; i < xs.size(); ++i) {
    if (!trace.gradients[i].defined()) trace.gradients[i] = zeros_like(xs[i]);
  }
  return trace;
}

std::string rule_of(const SweepStep& step) {
  return fmt::format("{} {} {}", step.gradient, step.adds ? "+=" : "=", step.rule);
}

std::string working_of(const SweepStep& step) {
  std::string text = brief(step.part);
  if (step.numbers != text) text = step.numbers + " = " + text;
  return step.adds ? fmt::format("{}, so {} = {}", text, step.gradient, brief(step.total)) : text;
}

std::ostream& operator<<(std::ostream& stream, const SweepTrace& trace) {
  if (trace.seed.empty()) return stream << "No gradient flows from the result to the inputs.\n";
  stream << fmt::format("{:<28} {}\n", "seed", trace.seed);
  Index last = -1;
  for (const SweepStep& step : trace.steps) {
    stream << fmt::format("{:<28} {:<32} {}\n", step.node == last ? "" : step.operation,
                          rule_of(step), working_of(step));
    last = step.node;
  }
  return stream;
}

}  // namespace reel
