// Pass 2. Element-wise steps of one shape become a single step, which reads its inputs once.
//
// A step's level is the longest path to it, not counting links between such steps. Steps of one
// level cannot wait on each other through anything else, so grouping them never makes a cycle.
// Sorting by level also interleaves the sweeps of a derivative layer by layer, while each layer's
// values are still in cache.
#include <algorithm>
#include <map>
#include <reel/engine/compile/disjoint_sets.hpp>
#include <reel/engine/compile/merged_ops.hpp>
#include <reel/engine/compile/passes.hpp>
#include <reel/engine/kernels/strips.hpp>
#include <reel/engine/ops/elementwise.hpp>
#include <reel/engine/ops/views.hpp>

namespace reel::compiler {
namespace {

constexpr std::size_t max_group_steps = 48;

bool is_fusible(const Step& step) { return step.as<ElementwiseOp>() || step.as<Polynomial>(); }

bool is_full(const Graph& graph, const Step& step, int input) {
  return graph.shape(input) == graph.shape(step.outputs[0]);
}

// Other steps sit at even levels. A view costs nothing, and takes the odd level after its input.
Ids levels_of(const Graph& graph) {
  const Ids producers = graph.producers();
  Ids levels(graph.steps.size());
  for (int s = 0; s < std::ssize(graph.steps); ++s) {
    const Step& step = graph.steps[s];
    const bool fusible = is_fusible(step);
    const bool is_view = step.as<ViewOp>() != nullptr;
    levels[s] = is_view ? 1 : 2;
    for (int input : step.inputs) {
      const int before = producers[input];
      if (before < 0) continue;
      const bool linked = fusible && is_full(graph, step, input) && is_fusible(graph.steps[before]);
      levels[s] =
          std::max(levels[s], linked ? levels[before] : (levels[before] | 1) + (is_view ? 0 : 1));
    }
  }
  return levels;
}

// A function of one value that is stored anyway, such as the slope of a ReLU, waits for its only
// reader, and then needs no memory of its own.
void delay_slopes(const Graph& graph, const Ids& uses, Ids& levels) {
  const Ids producers = graph.producers();
  std::vector<bool> is_stored(graph.values.size());
  for (const Step& step : graph.steps) {
    for (int input : step.inputs) is_stored[input] = is_stored[input] || !is_fusible(step);
  }
  for (int s = 0; s < std::ssize(graph.steps); ++s) {
    const Step& reader = graph.steps[s];
    for (int value : reader.inputs) {
      if (producers[value] < 0 || uses[value] > 1 || !is_fusible(reader)) continue;
      const Step& step = graph.steps[producers[value]];
      if (is_fusible(step) && !step.inputs.empty() && is_full(graph, reader, value) &&
          std::ranges::count(step.inputs, step.inputs[0]) == std::ssize(step.inputs) &&
          is_stored[step.inputs[0]])
        levels[producers[value]] = levels[s];
    }
  }
}

// Steps of one level belong together if they share a whole value.
DisjointSets groups_of(const Graph& graph, const Ids& levels) {
  DisjointSets groups(graph.steps.size());
  std::map<std::pair<int, int>, int> first_toucher;  // by value and level
  for (int s = 0; s < std::ssize(graph.steps); ++s) {
    const Step& step = graph.steps[s];
    if (!is_fusible(step)) continue;
    first_toucher[{step.outputs[0], levels[s]}] = s;
    for (int input : step.inputs) {
      if (is_full(graph, step, input))
        groups.join(s, first_toucher.try_emplace({input, levels[s]}, s).first->second);
    }
  }
  return groups;
}

// Collects steps into the body of one Fused op.
class Group {
 public:
  bool has_room_for(const Step& step) const {
    return body_.steps.size() < max_group_steps &&
           body_.values.size() + step.inputs.size() < kernels::Strips::max_slots;
  }

  void add(const Graph& graph, const Step& step) {
    const auto inner_id = [&](int value, bool is_input) {
      const auto id = static_cast<int>(std::ranges::find(outer_ids_, value) - outer_ids_.begin());
      if (id < std::ssize(outer_ids_)) return id;
      outer_ids_.push_back(value);
      if (is_input) body_.inputs.push_back(id);
      return body_.add_value(graph.values[value]);
    };
    Step inner{step.op, {}, {}};
    for (int input : step.inputs) inner.inputs.push_back(inner_id(input, true));
    inner.outputs = {inner_id(step.outputs[0], false)};
    body_.steps.push_back(std::move(inner));
  }

  // Only what is also used outside the group is stored.
  void finish(const Ids& uses, std::vector<Step>& steps) {
    if (body_.steps.empty()) return;
    const Ids inner_uses = body_.use_counts();
    Step fused;
    for (int input : body_.inputs) fused.inputs.push_back(outer_ids_[input]);
    for (const Step& step : body_.steps) {
      const int result = step.outputs[0];
      if (uses[outer_ids_[result]] == inner_uses[result]) continue;
      body_.outputs.push_back(result);
      fused.outputs.push_back(outer_ids_[result]);
    }
    fused.op = std::make_shared<Fused>(std::move(body_));
    steps.push_back(std::move(fused));
    *this = {};
  }

 private:
  Graph body_;
  Ids outer_ids_;
};

}  // namespace

void fuse(Graph& graph) {
  share_multiples(graph);
  factor(graph);
  unroll(graph);
  merge_sums(graph);
  merge_products(graph);
  merge_arithmetic(graph);

  const Ids uses = graph.use_counts();
  Ids levels = levels_of(graph);
  delay_slopes(graph, uses, levels);
  DisjointSets groups = groups_of(graph, levels);
  Ids order(graph.steps.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int s) { return std::pair{levels[s], groups.find(s)}; });

  std::vector<Step> steps;
  Group group;
  for (int current = -1; int s : order) {
    const Step& step = graph.steps[s];
    if (groups.find(s) != current || !group.has_room_for(step)) group.finish(uses, steps);
    current = groups.find(s);
    if (is_fusible(step)) {
      group.add(graph, step);
    } else {
      steps.push_back(std::move(graph.steps[s]));
    }
  }
  group.finish(uses, steps);
  graph.steps = std::move(steps);
  merge_round_trips(graph);
}

}  // namespace reel::compiler
