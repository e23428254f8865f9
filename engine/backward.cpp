// Every value v on the tape gets a gradient: how much the result changes per unit change of v.
// The result's own is the seed. A node's rule turns the gradients of its outputs into gradients
// of its inputs, and a value that was used several times adds up what it receives.
//
// For y = x * sin(x), recorded as %1 = sin(%0), %2 = multiply(%0, %1):
//   seed       g2 = 1
//   multiply   g0 = g2 * %1,  g1 = g2 * %0
//   sin        g0 += g1 * cos(%0)
#include <algorithm>
#include <reel/engine/backward.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/mask.hpp>
#include <reel/engine/ops/arithmetic.hpp>
#include <reel/engine/ops/custom.hpp>
#include <reel/engine/ops/reductions.hpp>

namespace reel {
namespace {

// Runs a node's backward rule. One that read raw numbers has left no trace on the tape, and its
// derivative would be a silent zero, so its results are marked to throw instead.
Tensors apply_rule(const Op& op, const Backward& step) {
  const Index reads = Tensor::reads();
  Tensors parts;
  try {
    parts = op.backward(step);
  } catch (const NumericalError& error) {
    fail<NumericalError>(op.name(), "in its backward rule, {}", error.what());
  }
  if (parts.size() != step.inputs.size()) {
    fail(op.name(), "its backward rule must return {} gradients, one per input, not {}.",
         step.inputs.size(), parts.size());
  }
  if (Tensor::reads() != reads && Recording::current()) mark_first_order(op, step, parts);
  return parts;
}

// An input that was broadcast was used many times, so its gradient is the sum over those uses.
Tensor fit(const Op& op, const Tensor& gradient, const Tensor& input) {
  if (gradient.type() == input.type()) return gradient;
  if (!broadcasts_to(input.shape(), gradient.shape())) {
    fail(op.name(), "its backward rule gave a gradient of shape {} for an input of shape {}.",
         gradient.shape(), input.shape());
  }
  return cast(sum_to(gradient, input.shape()), input.dtype());
}

// The gradient of each value so far and, behind a `where`, its mask (see mask.hpp).
struct Totals {
  Tensors gradients;
  Tensors masks;

  void add(Index slot, const Tensor& gradient, const Tensor& mask) {
    if (!gradients[slot].defined()) {
      gradients[slot] = gradient;
      masks[slot] = mask;
    } else {
      gradients[slot] += gradient;
      if (masks[slot].defined()) masks[slot] = merge_masks(masks[slot], mask);
    }
  }
};

// Where a sweep starts: each output has its seed for a gradient, and nothing else has one yet.
Totals seeded(const Dependence& dependence, const Tensors& outputs, const Tensors& seeds) {
  Totals totals{Tensors(dependence.slots()), Tensors(dependence.slots())};
  if (seeds.size() != outputs.size()) {
    fail("gradient", "needs {} seeds or tangents, got {}.", outputs.size(), seeds.size());
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (seeds[i].shape() != outputs[i].shape()) {
      fail("gradient", "needs a seed or tangent of shape {}, like the tensor it is for, got {}.",
           outputs[i].shape(), seeds[i].shape());
    }
    if (!dependence.contains(outputs[i])) continue;
    totals.add(dependence.slot(outputs[i]), cast(seeds[i], outputs[i].dtype()), {});
  }
  return totals;
}

// One node's share of the chain rule: take its outputs' gradients, and add to those of its inputs.
void step_back(const Node& node, const Dependence& dependence, Totals& totals,
               const SweepObserver& observer) {
  const Index slot = dependence.slot(node.outputs[0]);
  const auto incoming = std::span(totals.gradients).subspan(slot, node.outputs.size());
  if (std::ranges::none_of(incoming, &Tensor::defined)) return;

  const Backward step{node.inputs, node.outputs, incoming, dependence};
  Tensors parts = apply_rule(*node.op, step);
  const Tensors masks =
      carry_mask(*node.op, step, std::span(totals.masks).subspan(slot, incoming.size()), parts);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (!step.needs(i) || !parts[i].defined()) continue;
    const Tensor& input = node.inputs[i];
    const Tensor part = fit(*node.op, parts[i], input);
    totals.add(dependence.slot(input), part,
               masks.empty() ? Tensor{} : fit(*node.op, masks[i], input));
    if (observer) observer(step, input, part, totals.gradients[dependence.slot(input)]);
  }
}

}  // namespace

bool Backward::needs(std::size_t input) const { return dependence.contains(inputs[input]); }

// One walk forwards from the earliest input: a value is marked if it was made from a marked one.
Dependence::Dependence(const Recording& recording, const Tensors& inputs)
    : recording_(recording),
      first_node_(std::ssize(recording.nodes)),
      first_value_(recording.values) {
  for (const Tensor& input : inputs) {
    if (!recording.holds(input) || !is_watch(recording.nodes[input.contents().origin.node])) {
      fail("gradient",
           "the {} to differentiate by is not watched by an open Tape. "
           "Write x = tape.watch(x) before using x.",
           input.type());
    }
    first_node_ = std::min(first_node_, input.contents().origin.node);
    first_value_ = std::min(first_value_, input.contents().origin.value);
  }
  marks_.resize(recording.values - first_value_);
  for (const Tensor& input : inputs) marks_[slot(input)] = true;
  for (auto node = recording.nodes.begin() + first_node_; node != recording.nodes.end(); ++node) {
    const auto depends = [&](const Tensor& input) { return contains(input); };
    if (std::ranges::none_of(node->inputs, depends) || !node->op->is_differentiable()) continue;
    for (const Tensor& output : node->outputs) marks_[slot(output)] = is_floating(output.dtype());
  }
}

Tensors sweep(Recording& recording, const Tensors& outputs, const Tensors& seeds,
              const Tensors& inputs, bool free_nodes, const SweepObserver& observer) {
  const Index last_node = std::ssize(recording.nodes) - 1;  // the rules will append more
  const Dependence dependence(recording, inputs);
  Totals totals = seeded(dependence, outputs, seeds);

  for (Index n = last_node; n >= dependence.first_node(); --n) {
    Node& node = recording.nodes[n];
    step_back(node, dependence, totals, observer);
    if (!is_watch(node)) {  // no earlier node needs these gradients
      for (const Tensor& output : node.outputs) totals.gradients[dependence.slot(output)] = {};
    }
    if (free_nodes) recording.nodes.pop_back();
  }

  Tensors gradients;
  for (const Tensor& input : inputs) gradients.push_back(totals.gradients[dependence.slot(input)]);
  return gradients;
}

}  // namespace reel
