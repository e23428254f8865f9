// Pass 2. The gradient of a regression is X' f(X b), where X is the data and f works row by row.
// Two products spend their time fetching X twice, so they and f become one step that reads it once.
// This is tiling for the first-level cache, whose blocks are too small for pass 3's general means.
#include <algorithm>
#include <reel/engine/compile/merged_ops.hpp>
#include <reel/engine/compile/passes.hpp>
#include <reel/engine/compile/round_trip.hpp>
#include <reel/engine/kernels/machine.hpp>
#include <reel/engine/ops/view_rules.hpp>
#include <reel/engine/ops/views.hpp>

namespace reel::compiler {
namespace {

// A smaller X stays in the first-level cache anyway. A narrower one costs less than f does.
constexpr Index least_bytes = Index{48} * 1024;
constexpr Index least_columns = 8;

// A step that is `matrix` times `vector`, however it is written.
struct ByConstant {
  Tensor matrix;
  int vector = -1;
};

ByConstant as_product_by_constant(const Graph& graph, const Step& step) {
  if (!step.as<SumOfProducts>() || step.inputs.size() != 2) return {};
  const Shape& result = graph.shape(step.outputs[0]);
  for (const int side : {0, 1}) {
    const Tensor& constant = graph.values[step.inputs[side]].constant;
    if (!constant.defined() || result.rank() != 2 || result[1 - side] != 1) continue;
    return {side == 0 ? constant : transpose(constant), step.inputs[1 - side]};
  }
  return {};
}

bool is_worth_a_trip(const Tensor& x) {
  const Index bytes = x.type().bytes();  // beyond the second-level cache, pass 3 brings in threads
  return x.shape(1) >= least_columns && x.shape(1) <= kernels::RoundTrip::max_columns &&
         bytes >= least_bytes && bytes <= kernels::level2_cache_bytes();
}

bool is_same_memory(const Tensor& a, const Tensor& b) {
  const View& left = a.contents().view;
  const View& right = b.contents().view;
  return left.data == right.data && left.shape == right.shape && left.strides == right.strides;
}

// Merges the steps from `out`, which is X b, to `back`, which multiplies by X'.
class Trip {
 public:
  Trip(Graph& graph, int out, int back)
      : graph_(graph),
        out_(out),
        back_(back),
        inner_ids_(graph.values.size(), -1),
        follows_(graph.values.size()),
        is_between_(graph.steps.size()) {}

  // Changes nothing, and returns false, unless everything between them works row by row.
  bool merge(const ByConstant& outward, int factors) {
    region_.rows = outward.matrix.shape(0);
    mark_steps(factors);
    const int products = graph_.steps[out_].outputs[0];
    if (!follows_[factors]) return false;
    region_.body.inputs = {declare(products, row_axis(products))};
    Step merged{nullptr, {-1, outward.vector}, graph_.steps[back_].outputs};
    for (int s = out_ + 1; s < back_; ++s) {
      if (is_between_[s] && !add(graph_.steps[s], merged.inputs)) return false;
    }

    for (const int value : results(factors)) {
      merged.outputs.push_back(value);
      region_.body.outputs.push_back(inner_ids_[value]);
    }
    const Tensor tiles = tiles_of(outward.matrix);
    merged.inputs[0] = graph_.add_value(tiles.type());
    graph_.values.back().constant = tiles;
    merged.op = std::make_shared<RoundTripOp>(std::move(region_), tiles.type());
    replace_with(std::move(merged));
    return true;
  }

 private:
  void mark_steps(int factors) {
    follows_[graph_.steps[out_].outputs[0]] = true;
    for (int s = out_ + 1; s < back_; ++s) {
      const Step& step = graph_.steps[s];
      const bool follows =
          std::ranges::any_of(step.inputs, [&](int v) { return bool{follows_[v]}; });
      for (const int output : step.outputs) follows_[output] = follows;
    }
    std::vector<bool> leads(graph_.values.size());
    leads[factors] = true;
    for (int s = back_ - 1; s > out_; --s) {
      const Step& step = graph_.steps[s];
      is_between_[s] =
          std::ranges::any_of(step.outputs, [&](int v) { return follows_[v] && leads[v]; });
      for (const int input : step.inputs) leads[input] = leads[input] || is_between_[s];
    }
  }

  // Of a value with one element for each row; otherwise one that no split has.
  int row_axis(int value) const {
    const Shape& shape = graph_.shape(value);
    const auto axis = static_cast<int>(std::ranges::find(shape, region_.rows) - shape.begin());
    return shape.elements() == region_.rows ? axis : shape.rank();
  }

  int declare(int value, int axis) {
    const int id = region_.add_value(graph_.values[value], axis);
    if (follows_[value]) inner_ids_[value] = id;
    return id;
  }

  bool is_by_rows(const Step& step, const Split& split) const {
    bool fits = true;
    for (std::size_t i = 0; i < step.outputs.size(); ++i) {
      fits &= split.outputs[i] == row_axis(step.outputs[i]);
    }
    for (std::size_t i = 0; i < step.inputs.size(); ++i) {
      const int input = step.inputs[i];
      fits &=
          split.inputs[i] == Split::whole ? !follows_[input] : split.inputs[i] == row_axis(input);
    }
    return fits;
  }

  bool add(const Step& step, Ids& outer_inputs) {
    const Splits splits = step.op->splits(graph_.types(step.inputs), graph_.types(step.outputs));
    const auto split =
        std::ranges::find_if(splits, [&](const Split& each) { return is_by_rows(step, each); });
    if (split == splits.end()) return false;
    Step inner{step.op, {}, {}};
    for (std::size_t i = 0; i < step.inputs.size(); ++i) {
      const int input = step.inputs[i];
      inner.inputs.push_back(follows_[input] ? inner_ids_[input]
                                             : declare(input, split->inputs[i]));
      if (follows_[input]) continue;
      region_.body.inputs.push_back(inner.inputs.back());
      outer_inputs.push_back(input);
    }
    for (const int output : step.outputs)
      inner.outputs.push_back(declare(output, row_axis(output)));
    region_.body.steps.push_back(std::move(inner));
    return true;
  }

  // What is used outside, starting with the factors. Storing a reshaped value would take a copy,
  // so its source is stored, and it is reshaped again outside.
  Ids results(int factors) {
    const Ids producers = graph_.producers();
    const auto source_of = [&](int value) {
      while (graph_.steps[producers[value]].as<Reshape>()) {
        is_between_[producers[value]] = false;
        value = graph_.steps[producers[value]].inputs[0];
      }
      return value;
    };
    const Ids uses = graph_.use_counts();
    const Ids inner_uses = region_.body.use_counts();
    Ids stored{source_of(factors)};
    for (int value = 0; value < std::ssize(inner_ids_); ++value) {
      if (inner_ids_[value] < 0 || uses[value] == inner_uses[inner_ids_[value]]) continue;
      const int source = source_of(value);
      if (std::ranges::count(stored, source) == 0) stored.push_back(source);
    }
    return stored;
  }

  // What does not follow from X b goes before the merged step, and the rest after it.
  void replace_with(Step merged) {
    std::vector<Step> steps;
    std::vector<Step> later{std::move(merged)};
    for (int s = 0; s < std::ssize(graph_.steps); ++s) {
      if (s == out_ || s == back_ || is_between_[s]) continue;
      Step& step = graph_.steps[s];
      (s > back_ || follows_[step.outputs[0]] ? later : steps).push_back(std::move(step));
    }
    std::ranges::move(later, std::back_inserter(steps));
    graph_.steps = std::move(steps);
    graph_.drop_dead_steps();
  }

  Graph& graph_;
  int out_, back_;
  Region region_;
  Ids inner_ids_;              // of the values that follow from X b
  std::vector<bool> follows_;  // for each value
  std::vector<bool> is_between_;
};

bool merge_from(Graph& graph, int out) {
  const ByConstant outward = as_product_by_constant(graph, graph.steps[out]);
  if (!outward.matrix.defined() || !is_worth_a_trip(outward.matrix)) return false;
  for (int back = out + 1; back < std::ssize(graph.steps); ++back) {
    const ByConstant homeward = as_product_by_constant(graph, graph.steps[back]);
    if (homeward.matrix.defined() && is_same_memory(transpose(homeward.matrix), outward.matrix)) {
      return Trip(graph, out, back).merge(outward, homeward.vector);
    }
  }
  return false;
}

}  // namespace

// Each trip has a copy of X, so a graph that uses one many times, as a loop does, gets only a few.
void merge_round_trips(Graph& graph) {
  constexpr int most_trips = 4;
  for (int out = 0, trips = 0; out < std::ssize(graph.steps) && trips < most_trips;) {
    if (merge_from(graph, out)) {
      ++trips;  // another step may have taken this one's place
    } else {
      ++out;
    }
  }
}

}  // namespace reel::compiler
