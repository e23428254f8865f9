#include <reel/engine/error.hpp>
#include <reel/engine/kernels/indexing.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/ops/floats.hpp>
#include <reel/nn/graph/aggregate.hpp>

namespace reel::nn {
namespace {

// One value for each row, shaped to broadcast against `values`.
Tensor per_row(const Tensor& column, const Tensor& values) {
  return reshape(column, Shape::filled(values.rank(), 1).with(0, column.size()));
}

// y[g] = the largest x[i] with groups[i] = g, or -infinity. Its gradient goes to the winners.
class GroupMax final : public Op {
 public:
  explicit GroupMax(Index count) : count_(count) {}
  std::string_view name() const override { return "group_max"; }
  std::optional<std::string> settings() const override { return fmt::format("{} groups", count_); }
  bool accepts_strides() const override { return true; }

  Types shape_rule(const Tensors& inputs) const override {
    return {{inputs[0].dtype(), inputs[0].shape().with(0, count_)}};
  }
  void run(Views inputs, Views outputs) const override {
    kernels::scatter_max(inputs[0], inputs[1], 0, outputs[0]);
  }
  Tensors backward(const Backward& step) const override {
    const Tensor& x = step.inputs[0];
    const Tensor& groups = step.inputs[1];
    const Tensor wins = cast(!(x < gather_along(step.output(), groups, 0)), x.dtype());
    const Tensor winners = maximum(scatter_add_along(wins, groups, count_, 0), 1);
    return {wins * gather_along(step.gradient() / winners, groups, 0), {}};
  }

 private:
  Index count_;
};

}  // namespace

Tensor reduce_groups(const Tensor& values, const Tensor& groups, Index count, Aggregation how) {
  if (groups.dtype() != DType::int64 || groups.rank() != 1) {
    fail("reduce_groups", "needs int64 groups [rows], got {}.", groups.type());
  }
  require_rows("reduce_groups", values, groups.size(), "group numbers");
  if (how == Aggregation::sum) return scatter_add(values, groups, count);
  const Tensor x = as_floats(values);
  const Tensor sizes = per_row(scatter_add(ones(groups.shape(), DType::int64), groups, count), x);
  if (how == Aggregation::mean) {
    return scatter_add(x, groups, count) / cast(maximum(sizes, 1), x.dtype());
  }
  return where(sizes > 0, call_one(std::make_shared<GroupMax>(count), x, per_row(groups, x)), 0);
}

Tensor aggregate(const Graph& graph, const Tensor& messages, Aggregation how) {
  require_rows("aggregate", messages, graph.edges(), "edges");
  if (!graph.is_real.defined()) return reduce_groups(messages, graph.receivers, graph.nodes, how);
  // Padding goes to a spare node, which is then cut off.
  const Tensor receivers = where(graph.is_real, graph.receivers, graph.nodes);
  return slice(reduce_groups(messages, receivers, graph.nodes + 1, how), 0, 0, graph.nodes);
}

Tensor read_out(const Graph& graph, const Tensor& nodes, Aggregation how) {
  require_rows("read_out", nodes, graph.nodes, "nodes");
  return reduce_groups(nodes, graph.graph_of_node, graph.graphs, how);
}

}  // namespace reel::nn
