#include <fmt/format.h>

#include <algorithm>
#include <reel/engine/compile/graph.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/kernels/copy.hpp>
#include <reel/engine/kernels/never_throws.hpp>
#include <reel/engine/ops/elementwise.hpp>
#include <reel/engine/ops/view_rules.hpp>

namespace reel::compiler {
namespace {

std::string labels_of(const Graph& graph, const Ids& values) {
  std::vector<std::string> labels;
  for (int value : values) labels.push_back(label_of(graph, value));
  return fmt::format("{}", fmt::join(labels, ", "));
}

// The steps inside a fused one have its shape, so `with_types` is off for them.
std::string list_steps(const Graph& graph, const std::string& indent, bool with_types) {
  std::string text;
  for (const Step& step : graph.steps) {
    const std::string line = indent + to_string(graph, step);
    const auto* merged = step.as<MergedOp>();
    const Graph* body = merged ? merged->body() : nullptr;
    const bool has_one_shape = !body || step.op->name() == "fused";
    const std::string type = to_string(graph.values[step.outputs[0]].type);
    text += with_types && has_one_shape ? fmt::format("{:<56} {}\n", line, type) : line + "\n";
    if (body) text += list_steps(*body, indent + "    ", !has_one_shape);
  }
  return text;
}

}  // namespace

int Graph::add_value(const Type& type) {
  return add_value(Value{.type = type, .label = static_cast<int>(values.size())});
}

int Graph::add_value(const Value& value) {
  values.push_back(value);
  return static_cast<int>(values.size()) - 1;
}

Types Graph::types(const Ids& ids) const {
  Types found;
  found.reserve(ids.size());
  for (int id : ids) found.push_back(values[id].type);
  return found;
}

std::vector<View> Graph::dense_views(const Ids& ids) const {
  std::vector<View> views;
  for (int id : ids) views.push_back(dense_view(values[id].type, nullptr));
  return views;
}

std::optional<double> Graph::number(int value) const {
  const Tensor& constant = values[value].constant;
  if (!constant.defined() || constant.size() != 1 || !is_floating(constant.dtype())) return {};
  const View& view = constant.contents().view;  // `item` would count as a rule reading it
  return kernels::to_doubles(view)[0];
}

Ids Graph::producers() const {
  Ids found(values.size(), -1);
  for (int s = 0; s < std::ssize(steps); ++s) {
    for (int output : steps[s].outputs) found[output] = s;
  }
  return found;
}

Ids Graph::use_counts() const {
  Ids counts(values.size());
  for (int output : outputs) ++counts[output];
  for (const Step& step : steps) {
    for (int input : step.inputs) ++counts[input];
  }
  return counts;
}

void Graph::drop_dead_steps() {
  std::vector<bool> live(values.size());
  for (int output : outputs) live[output] = true;
  const auto is_dead = [&](const Step& step) {
    return std::ranges::none_of(step.outputs, [&](int output) { return bool{live[output]}; });
  };
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    if (is_dead(*step)) continue;
    for (int input : step->inputs) live[input] = true;
  }
  std::erase_if(steps, is_dead);
  for (std::size_t value = 0; value < values.size(); ++value) {
    if (!live[value]) values[value].constant = {};
  }
}

Types MergedOp::shape_rule(const Tensors& /*inputs*/) const {
  fail(name(), "runs only in a plan.");
}
void MergedOp::run(Views /*inputs*/, Views /*outputs*/) const {
  fail(name(), "runs only in a plan.");
}
Tensors MergedOp::backward(const Backward& /*step*/) const { fail(name(), "runs only in a plan."); }

bool MergedOp::may_throw() const {
  return body() && std::ranges::any_of(body()->steps, compiler::may_throw);
}

// Only if no step of the body reads the input once the output is written, or keeps a view of it.
bool MergedOp::can_overwrite(int input, int output) const {
  if (!body()) return false;
  const int read = body()->inputs[input];
  const int written = body()->outputs[output];
  bool is_written = false;
  for (const Step& step : body()->steps) {
    const auto out = std::ranges::find(step.outputs, written) - step.outputs.begin();
    const bool writes = out < std::ssize(step.outputs);
    for (int in = 0; in < std::ssize(step.inputs); ++in) {
      if (step.inputs[in] != read) continue;
      if (is_written || step.as<ViewOp>()) return false;
      const auto* inner = step.as<kernels::Bindable>();
      if (writes && !step.as<ElementwiseOp>() &&
          !(inner && inner->can_overwrite(in, static_cast<int>(out))))
        return false;
    }
    is_written |= writes;
  }
  return true;
}

bool may_throw(const Step& step) {
  if (const auto* bindable = step.as<kernels::Bindable>()) return bindable->may_throw();
  return !step.as<ViewOp>() && !step.as<ElementwiseOp>() && !step.as<kernels::NeverThrows>() &&
         step.op != copy_op();
}

std::string label_of(const Graph& graph, int value) {
  if (const auto number = graph.number(value)) return fmt::format("{:.6g}", *number);
  return fmt::format("%{}", graph.values[value].label);
}

std::string to_string(const Graph& graph, const Step& step) {
  return fmt::format("{} = {}({})", labels_of(graph, step.outputs), to_string(*step.op),
                     labels_of(graph, step.inputs));
}

std::string to_string(const Graph& graph) {
  std::string text;
  for (int input : graph.inputs) {
    text += fmt::format("{:<56} {}\n", label_of(graph, input) + " = input",
                        to_string(graph.values[input].type));
  }
  return text + list_steps(graph, "", true) + "return " + labels_of(graph, graph.outputs) + "\n";
}

}  // namespace reel::compiler
