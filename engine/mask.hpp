// Keeps the branch that a `where` did not choose from poisoning a gradient.
//
// where(x > 0, sqrt(x), x) sends its first branch a gradient of 0 at x = -1. The slope of sqrt is
// NaN there, and 0 * NaN is NaN. Letting zero absorb everything would hide real faults: the slope
// of sqrt(x)^2 at 0 would be a silent 0. So `where` also sends back a mask, which counts the uses
// of each element, and only elements with no use are forced to zero.
//
// Each op says what it does with a mask (Op::masking):
//   starts     `where`: its rule, applied to ones, gives the masks of its branches
//   in_place   element-wise ops and `prod`: zero the unused elements, and pass the mask on
//   moves      ops that only move or add elements: the mask follows the gradient's route
//   stops      anything else: all the inputs count as used
#pragma once

#include <reel/engine/op.hpp>

namespace reel {

// Returns a mask for each input, or none, and zeroes the unused elements of `gradients`.
// `of_outputs` has a mask for each output; an undefined one means that every element is used.
Tensors carry_mask(const Op& op, const Backward& step, std::span<const Tensor> of_outputs,
                   Tensors& gradients);

// The mask of a value that was used in two places.
Tensor merge_masks(const Tensor& first, const Tensor& second);

}  // namespace reel
