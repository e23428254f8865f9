#include <algorithm>
#include <map>
#include <reel/engine/compile/disjoint_sets.hpp>
#include <reel/engine/compile/merged_ops.hpp>
#include <reel/engine/compile/row_axis.hpp>
#include <reel/engine/kernels/product.hpp>
#include <reel/engine/kernels/threads.hpp>
#include <reel/engine/ops/views.hpp>
#include <set>

namespace reel::compiler {
namespace {

// Joins each (value, axis) pair that a split cuts, as one number, and returns the first.
int join_axes_cut_by(const Step& step, const Split& split, DisjointSets& axes) {
  int first = -1;
  const auto join = [&](const Ids& values, const Ids& cuts) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (cuts[i] < 0) continue;
      const int axis = values[i] * Shape::max_rank + cuts[i];
      if (first < 0) first = axis;
      axes.join(first, axis);
    }
  };
  join(step.inputs, split.inputs);
  join(step.outputs, split.outputs);
  return first;
}

// The most sums over the rows on any one path. Each ends a region.
int sums_in_a_row(const Graph& graph, const Cuts& cuts) {
  Ids counts(graph.values.size());
  for (std::size_t s = 0; s < cuts.size(); ++s) {
    int count = 0;
    for (int input : graph.steps[s].inputs) count = std::max(count, counts[input]);
    if (cuts[s] && cuts[s]->outputs[0] == Split::summed) ++count;
    for (int output : graph.steps[s].outputs) counts[output] = count;
  }
  return std::ranges::max(counts);
}

}  // namespace

Index work_of(const Graph& graph, const Step& step) {
  if (step.as<ViewOp>()) return 0;
  const Index elements = graph.shape(step.outputs[0]).elements();
  if (const auto* fused = step.as<Fused>()) return 2 * elements * std::ssize(fused->body()->steps);
  if (step.as<SumOfProducts>()) {
    const Shape& left = graph.shape(step.inputs[0]);
    const Index depth = left[left.rank() - 1] * (std::ssize(step.inputs) / 2);
    return elements + elements * depth / kernels::multiply_adds_per_operation;
  }
  Index work = elements;
  for (int input : step.inputs) work += graph.shape(input).elements();
  return work;
}

Cuts find_row_axis(const Graph& graph, const std::vector<bool>& settled) {
  // Axes that some op cuts together are the same axis.
  DisjointSets axes(graph.values.size() * Shape::max_rank);
  std::vector<Splits> splits;
  std::vector<Ids> classes;  // for each step, the axis of each split
  for (const Step& step : graph.steps) {
    const bool open = !settled[step.outputs[0]];
    splits.push_back(open ? step.op->splits(graph.types(step.inputs), graph.types(step.outputs))
                          : Splits{});
    Ids& own = classes.emplace_back();
    own.reserve(splits.back().size());
    for (const Split& split : splits.back()) own.push_back(join_axes_cut_by(step, split, axes));
  }

  // A step with two splits on one axis, such as x x', needs all the rows at once.
  std::map<int, Index> work;
  for (std::size_t s = 0; s < graph.steps.size(); ++s) {
    for (int& axis : classes[s]) axis = axes.find(axis);
    for (int axis : classes[s]) {
      const Index length = graph.shape(axis / Shape::max_rank)[axis % Shape::max_rank];
      if (length < 2 || std::ranges::count(classes[s], axis) > 1) continue;
      const Index own = work_of(graph, graph.steps[s]);
      // In a near tie, an axis loses if its blocks would be few, or too large for the cache.
      const bool coarse = length < 64 || own / length > kernels::parallel_work;
      work[axis] += coarse ? own - own / 8 : own;
    }
  }

  // An axis that is summed over again and again, such as the width of a recurrent layer, gives many
  // small regions. It counts for less, once.
  for (std::set<int> examined;;) {
    const auto best =
        std::ranges::max_element(work, {}, [](const auto& entry) { return entry.second; });
    if (best == work.end() || best->second < kernels::parallel_work) return {};
    Cuts cuts(graph.steps.size());
    for (std::size_t s = 0; s < graph.steps.size(); ++s) {
      if (std::ranges::count(classes[s], best->first) != 1) continue;
      cuts[s] = splits[s][std::ranges::find(classes[s], best->first) - classes[s].begin()];
    }
    if (!examined.insert(best->first).second || sums_in_a_row(graph, cuts) < 8) return cuts;
    best->second /= 2;
  }
}

}  // namespace reel::compiler
