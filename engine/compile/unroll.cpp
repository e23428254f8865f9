// Pass 2, for small tensors. Steps on a few float64 numbers, as in a prior or the right side of an
// ODE, are written out element by element, and neighbouring ones become a single scalar program.
#include <algorithm>
#include <reel/engine/compile/passes.hpp>
#include <reel/engine/compile/scalar_builder.hpp>
#include <reel/engine/kernels/axes.hpp>
#include <reel/engine/kernels/copy.hpp>
#include <reel/engine/ops/arithmetic_rules.hpp>
#include <reel/engine/ops/creation.hpp>
#include <reel/engine/ops/matmul.hpp>
#include <reel/engine/ops/moves_and_adds.hpp>
#include <reel/engine/ops/views.hpp>
#include <unordered_map>

namespace reel::compiler {
namespace {

constexpr Index max_elements = 20;  // about where a vector loop catches up

class Unrolled final : public MergedOp {
 public:
  Unrolled(Graph body, kernels::ScalarProgram program)
      : body_(std::move(body)), program_(std::move(program)) {}
  std::string_view name() const override { return "unrolled"; }
  const Graph* body() const override { return &body_; }
  kernels::BoundKernel bind(Views inputs, Views outputs) const override {
    return program_.bind(inputs, outputs);
  }
  // It reads all its inputs first.
  bool can_overwrite(int /*input*/, int /*output*/) const override { return true; }
  bool may_throw() const override { return false; }

 private:
  Graph body_;
  kernels::ScalarProgram program_;
};

bool is_small(const Graph& graph, const Step& step) {
  const bool only_moves = step.as<ViewOp>() || step.as<MovesAndAdds>();
  const auto fits = [&](int id) {
    const auto& [dtype, shape] = graph.values[id].type;
    const bool is_known_position =
        only_moves && id != step.inputs[0] && graph.values[id].constant.defined();
    return shape.elements() > 0 && shape.elements() <= max_elements &&
           (dtype == DType::float64 || is_known_position);
  };
  if (!std::ranges::all_of(step.inputs, fits) || !std::ranges::all_of(step.outputs, fits)) {
    return false;
  }
  if (step.as<Matmul>()) return graph.shape(step.outputs[0]).rank() == 2;
  return only_moves || (step.as<ElementwiseOp>() &&
                        step.inputs.size() <= kernels::ScalarProgram::Call::max_inputs);
}

// One step gains nothing, and a short element-wise chain of one shape fuses into one anyway.
bool is_worth_unrolling(const Graph& graph, const std::vector<Step>& steps) {
  const auto computes = [](const Step& step) { return !step.as<ViewOp>(); };
  const auto fuses = [&](const Step& step) {
    return step.as<ElementwiseOp>() &&
           graph.shape(step.outputs[0]) == graph.shape(steps[0].outputs[0]);
  };
  return std::ranges::count_if(steps, computes) > 1 &&
         (steps.size() > 12 || !std::ranges::all_of(steps, fuses));
}

// Translates the steps of a graph in which all are small.
class Lowering {
 public:
  explicit Lowering(const Graph& graph) : graph_(graph), elements_(graph.values.size()) {}

  kernels::ScalarProgram run() {
    for (const int input : graph_.inputs) {
      for (Index i = 0; i < graph_.shape(input).elements(); ++i) {
        elements_[input].push_back(builder_.input());
      }
    }
    for (std::size_t id = 0; id < graph_.values.size(); ++id) {
      const Tensor& constant = graph_.values[id].constant;
      if (!constant.defined() || constant.dtype() != DType::float64) continue;
      for (const double x : kernels::to_doubles(constant.contents().view))
        elements_[id].push_back(builder_.constant(x));
    }
    for (const Step& step : graph_.steps) {
      elements_[step.outputs[0]] = step.as<ElementwiseOp>() ? elementwise(step)
                                   : step.as<Matmul>()      ? product(step)
                                                            : moved(step);
    }
    Scalars results;
    for (const int output : graph_.outputs) {
      results.insert(results.end(), elements_[output].begin(), elements_[output].end());
    }
    return builder_.finish(results);
  }

 private:
  Scalars broadcast(int value, const Shape& shape) const {
    const Shape strides =
        kernels::broadcast_strides(dense_view(graph_.values[value].type, nullptr), shape);
    Scalars elements;
    for (Index i = 0; i < shape.elements(); ++i) {
      elements.push_back(elements_[value][kernels::offset_of(i, shape, strides, shape.rank())]);
    }
    return elements;
  }

  Scalars elementwise(const Step& step) {
    std::vector<Scalars> inputs;
    for (const int input : step.inputs) {
      inputs.push_back(broadcast(input, graph_.shape(step.outputs[0])));
    }
    Scalars a = inputs.front();
    Scalars b = inputs.back();
    const bool negates = step.as<Elementwise<Negate>>() != nullptr;
    const bool subtracts = step.as<Elementwise<Subtract>>() != nullptr;
    if (negates || subtracts) {
      for (Scalar& x : b) x = builder_.multiply(x, builder_.constant(-1));
    }
    if (negates) return b;
    const bool adds = subtracts || step.as<Elementwise<Add>>();
    if (!adds && !step.as<Elementwise<Multiply>>() && !step.as<Elementwise<Square>>()) {
      return builder_.call(step.as<ElementwiseOp>()->loop(DType::float64, DType::float64), inputs);
    }
    for (std::size_t i = 0; i < a.size(); ++i) {
      a[i] = adds ? builder_.add(a[i], b[i]) : builder_.multiply(a[i], b[i]);
    }
    return a;
  }

  Scalars product(const Step& step) {
    const Scalars& a = elements_[step.inputs[0]];
    const Scalars& b = elements_[step.inputs[1]];
    const Index inner = graph_.shape(step.inputs[1])[0];
    const Index columns = graph_.shape(step.inputs[1])[1];
    Scalars results;
    for (Index i = 0; i < graph_.shape(step.outputs[0]).elements(); ++i) {
      Scalars terms;
      for (Index k = 0; k < inner; ++k) {
        terms.push_back(
            builder_.multiply(a[i / columns * inner + k], b[k * columns + i % columns]));
      }
      results.push_back(builder_.sum(terms));
    }
    return results;
  }

  // The op itself tells where each element goes: it is run with that element 1 and the rest 0.
  Scalars moved(const Step& step) {
    Tensors probes;
    for (const int input : step.inputs) {
      const Value& value = graph_.values[input];
      const Tensor empty =
          tensor(std::vector<double>(value.type.shape.elements()), value.type.shape);
      probes.push_back(value.type.dtype == DType::float64 ? empty : dense(value.constant));
    }
    const Types types = graph_.types(step.outputs);
    std::vector<Scalars> terms(types[0].shape.elements());
    for (std::size_t i = 0; i < probes.size(); ++i) {
      for (Index position = 0; const Scalar& element : elements_[step.inputs[i]]) {
        double& entry = probes[i].contents().view.as<double>()[position++];
        entry = 1;
        const std::vector<double> counts =
            kernels::to_doubles(step.op->evaluate(probes, types)[0].contents().view);
        entry = 0;
        for (std::size_t j = 0; j < counts.size(); ++j) {
          terms[j].insert(terms[j].end(), static_cast<std::size_t>(counts[j]), element);
        }
      }
    }
    Scalars results;
    for (const Scalars& own : terms) results.push_back(builder_.sum(own));
    return results;
  }

  const Graph& graph_;
  ScalarBuilder builder_;
  std::vector<Scalars> elements_;  // of each value, in row-major order
};

// One step in place of `steps`. Only what is also used elsewhere is stored.
Step unrolled(const Graph& graph, const std::vector<Step>& steps, const Ids& uses) {
  Graph body;
  Step merged;
  std::unordered_map<int, int> inner_ids;
  for (Step step : steps) {
    for (int& input : step.inputs) {
      const auto [entry, is_new] = inner_ids.try_emplace(input, 0);
      if (is_new) entry->second = body.add_value(graph.values[input]);
      if (is_new && !graph.values[input].constant.defined()) {
        merged.inputs.push_back(input);
        body.inputs.push_back(entry->second);
      }
      input = entry->second;
    }
    const int result = step.outputs[0];
    step.outputs = {inner_ids[result] = body.add_value(graph.values[result])};
    body.steps.push_back(std::move(step));
  }
  const Ids inner_uses = body.use_counts();
  for (const Step& step : steps) {
    const int result = step.outputs[0];
    if (uses[result] == inner_uses[inner_ids[result]]) continue;
    merged.outputs.push_back(result);
    body.outputs.push_back(inner_ids[result]);
  }
  kernels::ScalarProgram program = Lowering(body).run();
  merged.op = std::make_shared<Unrolled>(std::move(body), std::move(program));
  return merged;
}

}  // namespace

// Small steps take the even stages and the others the odd ones, each as early as it can. So the
// small steps of one stage never wait for each other through anything else.
void unroll(Graph& graph) {
  graph.drop_dead_steps();
  Ids stage_of_value(graph.values.size());
  std::vector<std::vector<Step>> stages;
  for (const Step& step : graph.steps) {
    int stage = 0;
    for (const int input : step.inputs) stage = std::max(stage, stage_of_value[input]);
    if ((stage % 2 == 0) != is_small(graph, step)) ++stage;
    for (const int output : step.outputs) stage_of_value[output] = stage;
    if (stage >= std::ssize(stages)) stages.resize(stage + 1);
    stages[stage].push_back(step);
  }
  const Ids uses = graph.use_counts();
  std::vector<Step> steps;
  for (std::size_t stage = 0; stage < stages.size(); ++stage) {
    if (stage % 2 == 0 && is_worth_unrolling(graph, stages[stage])) {
      steps.push_back(unrolled(graph, stages[stage], uses));
    } else {
      steps.insert(steps.end(), stages[stage].begin(), stages[stage].end());
    }
  }
  const auto is_unrolled = [](const Step& step) { return step.as<Unrolled>() != nullptr; };
  if (std::ranges::any_of(steps, is_unrolled)) graph.steps = std::move(steps);
}

}  // namespace reel::compiler
