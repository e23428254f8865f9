// Pass 1. Each step is emitted again through a few rewriting rules, into a builder that merges
// repeats. Derivative code is full of what they remove: transposes of transposes, products with a
// seed of ones, and whole sweeps whose results nobody reads.
#include <algorithm>
#include <reel/engine/compile/builder.hpp>
#include <reel/engine/compile/passes.hpp>
#include <reel/engine/ops/arithmetic_rules.hpp>
#include <reel/engine/ops/creation.hpp>
#include <reel/engine/ops/view_rules.hpp>
#include <utility>

namespace reel::compiler {
namespace {

class Simplifier {
 public:
  explicit Simplifier(Graph& graph) : graph_(graph) {}

  Ids emit(const OpPointer& op, Ids inputs, const Types& types) {
    const Step step{op, std::move(inputs), {}};
    if (step.as<Identity>()) return step.inputs;
    for (const auto rule : {&Simplifier::fold_views, &Simplifier::fold_constants,
                            &Simplifier::drop_neutral, &Simplifier::shrink_broadcasts}) {
      if (Ids rewritten = (this->*rule)(step, types); !rewritten.empty()) return rewritten;
    }
    Ids outputs = builder_.add(op, step.inputs, types);
    if (step.as<ShapedView>()) views_.emplace(outputs[0], step);
    return outputs;
  }

 private:
  // The step that made `value`, if it is a view of that kind.
  template <class Kind>
  const Step* made_by(int value) const {
    const auto found = views_.find(value);
    return found != views_.end() && found->second.as<Kind>() ? &found->second : nullptr;
  }

  // What a value repeats, if it is a broadcast; otherwise the value itself.
  int core_of(int value) const {
    const Step* broadcast = made_by<Broadcast>(value);
    return broadcast ? broadcast->inputs[0] : value;
  }

  template <class Kind>
  int view_as(int value, Shape shape) {
    return emit(std::make_shared<Kind>(shape), {value},
                {{graph_.values[value].type.dtype, shape}})[0];
  }

  // Two views of one kind make one, or none. A broadcast is made to keep its rank.
  Ids fold_views(const Step& step, const Types& types) {
    if (!step.as<ShapedView>()) return {};
    const int input = step.inputs[0];
    const Shape& shape = types[0].shape;
    if (const auto* outer = step.as<Transpose>()) {
      if (std::ranges::is_sorted(outer->setting())) return {input};
      const Step* inner = made_by<Transpose>(input);
      if (!inner) return {};
      const Shape order = permuted(inner->as<Transpose>()->setting(), outer->setting());
      return emit(std::make_shared<Transpose>(order), inner->inputs, types);
    }
    if (graph_.shape(input) == shape) return {input};
    const Step* inner = step.as<Reshape>() ? made_by<Reshape>(input) : made_by<Broadcast>(input);
    if (inner) return emit(step.op, inner->inputs, types);
    if (step.as<Reshape>() || graph_.shape(input).rank() == shape.rank()) return {};
    Shape raised = graph_.shape(input);
    while (raised.rank() < shape.rank()) raised = raised.inserted(0, 1);
    return emit(step.op, {view_as<Reshape>(input, raised)}, types);
  }

  // What no input changes is computed now, unless storing it would take much more memory.
  Ids fold_constants(const Step& step, const Types& types) {
    if (step.as<Broadcast>()) return {};
    Tensors inputs;
    Index affordable = 4096;
    for (int input : step.inputs) {
      if (!graph_.values[input].constant.defined()) return {};
      inputs.push_back(graph_.values[input].constant);
      affordable += inputs.back().size();
    }
    const auto too_large = [&](const Type& type) { return type.shape.elements() > affordable; };
    if (std::ranges::any_of(types, too_large)) return {};
    Ids outputs;
    for (const Tensor& output : step.op->evaluate(inputs, types))
      outputs.push_back(builder_.constant(output));
    return outputs;
  }

  // x * 1 and x + 0. Not x * 0, which must pass a NaN on.
  Ids drop_neutral(const Step& step, const Types& types) {
    const bool is_product = step.as<Elementwise<Multiply>>() != nullptr;
    if (!is_product && !step.as<Elementwise<Add>>()) return {};
    for (int side : {0, 1}) {
      if (graph_.number(step.inputs[side]) != (is_product ? 1.0 : 0.0)) continue;
      return {view_as<Broadcast>(step.inputs[1 - side], types[0].shape)};
    }
    return {};
  }

  // If every row of the inputs is the same, so is every row of the result: compute just one. A sum
  // over such rows is a multiple of it.
  Ids shrink_broadcasts(const Step& step, const Types& types) {
    if (std::ranges::all_of(step.inputs, [&](int input) { return core_of(input) == input; }))
      return {};
    Ids cores;
    for (int input : step.inputs) cores.push_back(core_of(input));
    if (step.as<ElementwiseOp>()) {  // it broadcasts by itself
      Type small{types[0].dtype, {}};
      for (int core : cores)
        small.shape = broadcast_shapes("simplify", small.shape, graph_.shape(core));
      return {view_as<Broadcast>(emit(step.op, cores, {small})[0], types[0].shape)};
    }
    for (const Split& split : step.op->splits(graph_.types(step.inputs), types)) {
      if (const Index rows = repeated_rows(step, types, split); rows > 1)
        return emit_one_row(step, types, split, rows);
    }
    return {};
  }

  // How many rows the split cuts, if they are all the same; otherwise 0.
  Index repeated_rows(const Step& step, const Types& types, const Split& split) const {
    Index rows = -1;
    const auto count = [&](Index length) { rows = rows < 0 || rows == length ? length : 0; };
    for (std::size_t i = 0; i < types.size(); ++i) {
      if (split.outputs[i] != Split::summed) {
        count(types[i].shape[split.outputs[i]]);
      } else if (!is_floating(types[i].dtype)) {
        return 0;
      }
    }
    for (std::size_t i = 0; i < step.inputs.size(); ++i) {
      const int axis = split.inputs[i];
      if (axis == Split::whole) continue;
      if (graph_.shape(core_of(step.inputs[i]))[axis] != 1) return 0;
      count(graph_.shape(step.inputs[i])[axis]);
    }
    return rows;
  }

  Ids emit_one_row(const Step& step, const Types& types, const Split& split, Index rows) {
    Ids inputs = step.inputs;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (split.inputs[i] == Split::whole) continue;
      inputs[i] =
          view_as<Broadcast>(core_of(inputs[i]), graph_.shape(inputs[i]).with(split.inputs[i], 1));
    }
    Types small = types;
    for (std::size_t i = 0; i < small.size(); ++i) {
      if (split.outputs[i] != Split::summed) small[i].shape[split.outputs[i]] = 1;
    }
    Ids outputs = step.as<Reshape>() ? Ids{view_as<Reshape>(inputs[0], small[0].shape)}
                                     : emit(step.op, inputs, small);
    for (std::size_t i = 0; i < small.size(); ++i) {
      if (split.outputs[i] == Split::summed) {
        const int count = builder_.constant(scalar(static_cast<double>(rows), types[i].dtype));
        outputs[i] = emit(the_op<Elementwise<Multiply>>(), {outputs[i], count}, {types[i]})[0];
      }
      outputs[i] = view_as<Broadcast>(outputs[i], types[i].shape);
    }
    return outputs;
  }

  Graph& graph_;
  Builder builder_{graph_};
  std::unordered_map<int, Step> views_;
};

}  // namespace

void simplify(Graph& graph) {
  graph.drop_dead_steps();
  const std::vector<Step> steps = std::exchange(graph.steps, {});
  const int first_new = static_cast<int>(graph.values.size());
  graph.values.reserve(2 * graph.values.size() + steps.size() / 2);
  Simplifier simplifier(graph);
  Ids renamed(graph.values.size(), -1);
  const auto rename = [&](Ids ids) {
    for (int& id : ids) id = renamed[id] < 0 ? id : renamed[id];
    return ids;
  };
  for (const Step& step : steps) {
    const Ids outputs = simplifier.emit(step.op, rename(step.inputs), graph.types(step.outputs));
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      renamed[step.outputs[i]] = outputs[i];
      int& label = graph.values[outputs[i]].label;  // a new value is printed as the one it replaces
      if (label >= first_new) label = graph.values[step.outputs[i]].label;
    }
  }
  graph.outputs = rename(graph.outputs);
  graph.drop_dead_steps();
}

}  // namespace reel::compiler
