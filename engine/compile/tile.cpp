// Pass 3. In the forward and backward pass of most models, every step either treats each row on
// its own or sums over the rows. Such a region can run start to finish on one block of rows at a
// time: its intermediates never leave the cache, their memory does not grow with the rows, and
// threads meet only once.
//
// A value that needs all the rows, such as a mean, ends a stage; steps that use it start the next.
#include <algorithm>
#include <map>
#include <memory_resource>
#include <numeric>
#include <reel/engine/compile/merged_ops.hpp>
#include <reel/engine/compile/passes.hpp>
#include <reel/engine/compile/row_axis.hpp>
#include <reel/engine/compile/tiled.hpp>
#include <reel/engine/ops/view_rules.hpp>

namespace reel::compiler {
namespace {

constexpr int max_row_axes = 16;

// Where each step stands in relation to one row axis.
struct Stages {
  Stages(const Graph& graph, const Cuts& cuts)
      : producers(graph.producers()),
        axes(graph.values.size(), -1),
        of_step(graph.steps.size()),
        repeatable(graph.steps.size()),
        in_blocks(graph.values.size()) {
    for (std::size_t s = 0; s < graph.steps.size(); ++s) {
      const Step& step = graph.steps[s];
      const bool is_view = step.as<ViewOp>() != nullptr;
      bool reads_blocks = false;
      for (std::size_t i = 0; i < step.inputs.size(); ++i) {
        const int input = step.inputs[i];
        if (producers[input] < 0) continue;
        const bool streams = cuts[s] && axes[input] >= 0 && cuts[s]->inputs[i] == axes[input];
        of_step[s] = std::max(of_step[s],
                              of_step[producers[input]] + (in_blocks[input] && !streams ? 1 : 0));
        reads_blocks |= in_blocks[input] && streams;
      }
      if (!cuts[s]) continue;
      repeatable[s] = is_view || (step.as<Fused>() && !reads_blocks && step.inputs.size() <= 2);
      for (std::size_t i = 0; i < step.outputs.size(); ++i) {
        axes[step.outputs[i]] = cuts[s]->outputs[i];
        in_blocks[step.outputs[i]] = !is_view || reads_blocks;
      }
    }
  }

  Ids producers;
  Ids axes;  // the row axis of each value that a cut step makes
  Ids of_step;
  std::vector<bool> repeatable;  // cheaper to redo in a later stage than to store
  std::vector<bool> in_blocks;   // for each value: made by a region, or a view of one that is
};

// Copies the steps of one stage into a region of their own.
class RegionBuilder {
 public:
  RegionBuilder(const Graph& graph, const Cuts& cuts, const Stages& stages)
      : graph_(graph), cuts_(cuts), stages_(stages) {}

  void add(int s) {
    const Step& step = graph_.steps[s];
    const Split& cut = *cuts_[s];
    Step inner{step.op, {}, {}};
    for (std::size_t i = 0; i < step.inputs.size(); ++i)
      inner.inputs.push_back(fetch(step.inputs[i], cut.inputs[i]));
    for (std::size_t i = 0; i < step.outputs.size(); ++i)
      inner.outputs.push_back(declare(step.outputs[i], cut.outputs[i]));
    region_.body.steps.push_back(std::move(inner));
  }

  const Ids& inputs() const { return inputs_; }

  Region finish(const Ids& outputs) {
    for (int output : outputs)
      region_.body.outputs.push_back(ids_.at({output, stages_.axes[output]}));
    region_.body.drop_dead_steps();
    return std::move(region_);
  }

 private:
  int fetch(int value, int axis) {
    if (const auto found = ids_.find({value, axis}); found != ids_.end()) return found->second;
    if (axis >= 0 && stages_.axes[value] == axis && stages_.repeatable[stages_.producers[value]]) {
      add(stages_.producers[value]);
      return ids_.at({value, axis});
    }
    inputs_.push_back(value);
    return region_.body.inputs.emplace_back(declare(value, axis));
  }

  int declare(int value, int axis) {
    if (axis >= 0) region_.rows = std::gcd(region_.rows, graph_.shape(value)[axis]);
    return ids_[{value, axis}] = region_.add_value(graph_.values[value], axis);
  }

  const Graph& graph_;
  const Cuts& cuts_;
  const Stages& stages_;
  Region region_;
  Ids inputs_;
  std::pmr::monotonic_buffer_resource memory_;
  std::pmr::map<std::pair<int, int>, int> ids_{&memory_};  // by outer value and axis
};

// Row-major blocks want a transposed weight copied once, not once per block.
void copy_transposed_inputs(Graph& graph, const Stages& stages, const Region& region, Ids& inputs,
                            std::vector<Step>& steps) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const int producer = stages.producers[inputs[i]];
    if (region.axes[region.body.inputs[i]] >= 0 || producer < 0 ||
        !graph.steps[producer].as<Transpose>())
      continue;
    const Value value = graph.values[inputs[i]];
    steps.push_back({copy_op(), {inputs[i]}, {graph.add_value(value)}});
    inputs[i] = steps.back().outputs[0];
  }
}

// Every block writes a sum over the rows in full. If that moves much more memory than storing the
// operands would, as for a wide layer after a convolution, the step is better done afterwards.
bool is_better_whole(const Graph& graph, const Step& step, const Split& cut, Index blocks) {
  Index operands = 0;
  for (int input : step.inputs) operands += graph.shape(input).elements();
  return cut.outputs[0] == Split::summed &&
         blocks * graph.shape(step.outputs[0]).elements() > 3 * operands;
}

// Works from the last stage to the first, so that it is known which values are still wanted.
// Puts the new steps in `reversed`, and returns those that should not have been cut.
Ids tile_along(Graph& graph, const Cuts& cuts, std::vector<Step>& reversed) {
  Ids better_whole;
  const Stages stages(graph, cuts);
  std::vector<Ids> members(std::ranges::max(stages.of_step) + 1);
  for (int s = 0; s < std::ssize(graph.steps); ++s) members[stages.of_step[s]].push_back(s);
  std::vector<bool> wanted(graph.values.size());
  for (int output : graph.outputs) wanted[output] = true;

  reversed.clear();
  const auto is_wanted = [&](int value) { return bool{wanted[value]}; };
  const auto want = [&](const Ids& values) {
    for (int value : values) wanted[value] = true;
  };
  const auto keep = [&](const Ids& stage, const auto& chosen) {
    for (auto s = stage.rbegin(); s != stage.rend(); ++s) {
      const Step& step = graph.steps[*s];
      if (!chosen(*s) || std::ranges::none_of(step.outputs, is_wanted)) continue;
      want(step.inputs);
      reversed.push_back(step);
    }
  };
  const auto is_inside = [&](int s) { return cuts[s] && !graph.steps[s].as<ViewOp>(); };

  for (auto stage = members.rbegin(); stage != members.rend(); ++stage) {
    // Views of the region's results come after it, and the stage's other steps before it.
    const auto follows = [&](int s) {
      return !is_inside(s) && stages.in_blocks[graph.steps[s].outputs[0]];
    };
    const std::size_t later_steps = reversed.size();
    keep(*stage, follows);
    RegionBuilder builder(graph, cuts, stages);
    Step tiled;
    for (int s : *stage) {
      if (!is_inside(s)) continue;
      builder.add(s);
      std::ranges::copy_if(graph.steps[s].outputs, std::back_inserter(tiled.outputs), is_wanted);
    }
    tiled.inputs = builder.inputs();
    Region region = builder.finish(tiled.outputs);
    if (const auto blocking = choose_blocking(region)) {
      const Index blocks = region.rows / blocking->rows;
      std::ranges::copy_if(*stage, std::back_inserter(better_whole), [&](int s) {
        return is_inside(s) && is_better_whole(graph, graph.steps[s], *cuts[s], blocks);
      });
      want(tiled.inputs);
      std::vector<Step> copies;
      if (!blocking->rows_last) copy_transposed_inputs(graph, stages, region, tiled.inputs, copies);
      tiled.op = std::make_shared<Tiled>(std::move(region), *blocking);
      reversed.push_back(std::move(tiled));
      reversed.insert(reversed.end(), copies.begin(), copies.end());
      keep(*stage, [&](int s) { return !is_inside(s) && !follows(s); });
    } else {
      reversed.resize(later_steps);
      keep(*stage, [](int) { return true; });
    }
  }
  return better_whole;
}

}  // namespace

void tile(Graph& graph) {
  graph.drop_dead_steps();
  std::vector<bool> settled;
  for (int round = 0; round < max_row_axes; ++round) {
    settled.resize(graph.values.size());
    Cuts cuts = find_row_axis(graph, settled);
    if (cuts.empty()) return;
    for (std::size_t s = 0; s < cuts.size(); ++s) {
      if (cuts[s] && !graph.steps[s].as<ViewOp>()) settled[graph.steps[s].outputs[0]] = true;
    }
    std::vector<Step> reversed;
    const Ids better_whole = tile_along(graph, cuts, reversed);
    for (int s : better_whole) cuts[s].reset();
    if (!better_whole.empty()) tile_along(graph, cuts, reversed);
    std::ranges::reverse(reversed);
    graph.steps = std::move(reversed);
  }
}

}  // namespace reel::compiler
