#include <reel/engine/jacobian.hpp>
#include <reel/engine/ops/arithmetic.hpp>
#include <reel/engine/ops/assemble.hpp>

namespace reel {
namespace {

Index count_elements(const Tensors& tensors) {
  Index count = 0;
  for (const Tensor& tensor : tensors) count += tensor.size();
  return count;
}

// Row i is the sweep whose seed is the i-th unit vector.
Tensor sweep_rows(Tape& tape, const Tensors& outputs, const Tensors& inputs) {
  const Index count = count_elements(outputs);
  Tensors rows;
  for (Index i = 0; i < count; ++i) {
    const Tensors seeds = split_like(pad(ones({1}), 0, i, count - i - 1), outputs);
    rows.push_back(join(tape.pull_back(outputs, seeds, inputs, After::sweep_again)));
  }
  return rows.empty() ? zeros({0, count_elements(inputs)}) : stack(rows);
}

}  // namespace

Tensor jacobian_matrix(Tape& tape, const Tensors& outputs, const Tensors& inputs) {
  if (count_elements(outputs) <= count_elements(inputs)) return sweep_rows(tape, outputs, inputs);
  // Forward mode, as in Tape::push_forward: the Jacobian of J' v with respect to v is J'.
  Tensors seeds;
  for (const Tensor& output : outputs) seeds.push_back(tape.watch(zeros_like(output)));
  return transpose(sweep_rows(tape, tape.pull_back(outputs, seeds, inputs), seeds));
}

}  // namespace reel
