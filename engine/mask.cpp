#include <reel/engine/mask.hpp>
#include <reel/engine/ops/arithmetic.hpp>
#include <reel/engine/ops/comparison.hpp>
#include <reel/engine/ops/creation.hpp>
#include <reel/engine/ops/views.hpp>

namespace reel {
namespace {

// An element is used if it is in any of the outputs that have a gradient.
Tensor joint_mask(const Backward& step, std::span<const Tensor> masks) {
  Tensor joint;
  for (std::size_t i = 0; i < masks.size(); ++i) {
    if (!step.gradients[i].defined()) continue;
    if (!masks[i].defined()) return {};
    joint = joint.defined() ? merge_masks(joint, masks[i]) : masks[i];
  }
  return joint;
}

}  // namespace

Tensors carry_mask(const Op& op, const Backward& step, std::span<const Tensor> of_outputs,
                   Tensors& gradients) {
  const Masking masking = op.masking();
  if (masking == Masking::stops) return {};
  const Tensor mask = joint_mask(step, of_outputs);
  if (!mask.defined() && masking != Masking::starts) return {};
  if (masking == Masking::in_place) {
    const Tensor used = mask > 0;
    Tensors masks(gradients.size(), mask);
    for (std::size_t i = 0; i < gradients.size(); ++i) {
      if (!gradients[i].defined()) continue;
      gradients[i] = where(used, gradients[i], 0);
      if (gradients[i].shape() != mask.shape()) masks[i] = broadcast_to(mask, gradients[i].shape());
    }
    return masks;
  }
  const Tensor uses = mask.defined() ? mask : ones_like(step.output());
  return op.backward({step.inputs, step.outputs, {&uses, 1}, step.dependence});
}

Tensor merge_masks(const Tensor& first, const Tensor& second) {
  return first.defined() && second.defined() ? maximum(first, second) : Tensor{};
}

}  // namespace reel
