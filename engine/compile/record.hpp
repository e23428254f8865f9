// Recording: the function runs once on tensors that have a type but no numbers.
//
// Repeated calls are merged as they arrive, not only in the first pass. The backward sweep then
// sees one node where the user's code made two, and does its work once.
#pragma once

#include <functional>
#include <reel/engine/compile/graph.hpp>

namespace reel::compiler {

// Unless `allow_captures`, a tensor that is neither an input nor made by `function` throws.
Graph record(const std::function<Tensors(const Tensors&)>& function, const Types& inputs,
             bool allow_captures);

}  // namespace reel::compiler
