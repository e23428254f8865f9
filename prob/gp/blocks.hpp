// Working a block of points at a time, so that no array grows with the number of pairs.
#pragma once

#include <functional>
#include <reel/engine/op.hpp>

namespace reel::prob {

using ListMap = std::function<Tensors(const Tensors&)>;

// term(0) + term(1) + ..., on several threads, and in an order that does not depend on them.
Tensors sum_of_terms(Index count, const std::function<Tensors(Index)>& term);

// For a kernel that uses tensor ops: its inputs as tensors, and its results as outputs.
Tensors as_tensors(Views inputs);
void write_outputs(const Tensors& results, Views outputs);

// For a rule: the gradients of the inputs, if `function` had made the outputs from them.
Tensors pull_back_through(const ListMap& function, const Backward& step);

// For a `function` of {x, y, shared...} whose results, of the given types, are sums over the rows
// of x and y. Only one block of rows is in memory at a time, in the derivatives too.
Tensors sum_over_rows(const ListMap& function, const Tensors& inputs, const Types& results);

}  // namespace reel::prob
