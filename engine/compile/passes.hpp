// The passes that rewrite a graph, in the order they run. Planning and replay are in plan.hpp.
#pragma once

#include <reel/engine/compile/graph.hpp>

namespace reel::compiler {

// 1. Drops dead steps, merges repeats, folds constants and views, and shrinks work on broadcasts.
void simplify(Graph& graph);

// 2. Turns many small steps into a few large ones. It starts with the six rewrites below.
void fuse(Graph& graph);
void share_multiples(Graph& graph);
void factor(Graph& graph);
void unroll(Graph& graph);
void merge_sums(Graph& graph);
void merge_products(Graph& graph);
void merge_arithmetic(Graph& graph);
void merge_round_trips(Graph& graph);  // and it ends with this one

// 3. Makes one step of each region that can run on a cache-sized block of rows at a time.
void tile(Graph& graph);

}  // namespace reel::compiler
