// Replacing the derivative of a computation. For an op with a kernel of its own, derive from Op,
// or use elementwise.hpp.
#pragma once

#include <functional>
#include <reel/engine/op.hpp>

namespace reel {

using BackwardRule = std::function<Tensors(const Backward&)>;

// Returns `outputs`, which were computed from `inputs`, with `rule` as their only derivative.
// The rule must get its tensors from its argument, not from captures.
Tensors custom_gradient(std::string name, const Tensors& inputs, const Tensors& outputs,
                        BackwardRule rule);

// Makes the gradients that op's rule returned throw if they are differentiated.
void mark_first_order(const Op& op, const Backward& step, Tensors& gradients);

}  // namespace reel
