// Nudging every row of x at once moves row i of u by the sum over j of du_i/dx_j. That is
// du_i/dx_i only if rows are independent, so the path from x to u is checked first.
#include <algorithm>
#include <reel/engine/backward.hpp>
#include <reel/engine/derivative.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/ops/assemble.hpp>
#include <reel/engine/ops/creation.hpp>
#include <reel/engine/ops/views.hpp>

namespace reel {
namespace {

// The axis along which a value follows the rows of x or, once that is lost, the op at fault.
struct Rows {
  int axis = 0;
  const Op* mixed_by = nullptr;
};

Types types_of(const Tensors& tensors) {
  Types types;
  for (const Tensor& tensor : tensors) types.push_back(tensor.type());
  return types;
}

void follow_rows(const Node& node, const Dependence& dependence, Index row_count,
                 std::vector<Rows>& rows) {
  const Op* mixed_by = nullptr;
  Splits splits = node.op->splits(types_of(node.inputs), types_of(node.outputs));
  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    if (!dependence.contains(node.inputs[i])) continue;
    const Rows& input = rows[dependence.slot(node.inputs[i])];
    if (input.mixed_by) mixed_by = input.mixed_by;
    std::erase_if(splits, [&](const Split& split) { return split.inputs[i] != input.axis; });
  }
  for (std::size_t i = 0; i < node.outputs.size(); ++i) {
    const int axis = splits.empty() ? Split::summed : splits[0].outputs[i];
    const bool kept = axis != Split::summed && node.outputs[i].shape(axis) % row_count == 0;
    rows[dependence.slot(node.outputs[i])] = {axis, (mixed_by || kept) ? mixed_by : node.op.get()};
  }
}

void require_independent_rows(const Recording& recording, const Tensor& u, const Tensor& x) {
  const Dependence dependence(recording, {x});
  if (!dependence.contains(u) || x.rank() == 0 || x.shape(0) <= 1) return;
  std::vector<Rows> rows(dependence.slots());
  for (Index n = dependence.first_node() + 1; n <= u.contents().origin.node; ++n) {
    follow_rows(recording.nodes[n], dependence, x.shape(0), rows);
  }
  if (const Op* op = rows[dependence.slot(u)].mixed_by) {
    fail("derivative",
         "needs each row of u to come from the same row of x, but `{}` mixes rows (or does not "
         "say how it treats them). Use `jacobian` for derivatives across rows.",
         to_string(*op));
  }
}

Tensor along(const Tensor& u, const Tensor& x, const Tensor& direction) {
  Tape tape;
  require_independent_rows(tape.recording(), u, x);
  return tape.push_forward({x}, {direction}, {u})[0];
}

}  // namespace

Tensor derivative(const Tensor& u, const Tensor& x) {
  if (x.rank() > 0 && x.size() != x.shape(0)) {
    fail("derivative", "needs one number per row of x, got {}. Name one: derivative(u, x, column).",
         x.shape());
  }
  return along(u, x, ones_like(x));
}

Tensor derivative(const Tensor& u, const Tensor& x, Index column) {
  if (x.rank() != 2 || column < 0 || column >= x.shape(1)) {
    fail("derivative", "needs x of shape [rows, columns] with a column {}, got {}.", column,
         x.shape());
  }
  const Tensor unit = pad(ones({1, 1}, x.dtype()), 1, column, x.shape(1) - column - 1);
  return along(u, x, broadcast_to(unit, x.shape()));
}

}  // namespace reel
