#pragma once

#include <reel/engine/compile/plan.hpp>
#include <reel/engine/compile/tiled.hpp>
#include <reel/engine/explain/compile_trace.hpp>

namespace reel::compiler {

// A call of a plan that was made from `graph`, without what is inside it.
PlannedCall describe_call(const Graph& graph, const Plan::Call& call);

// If the call is a tiled region, binds it again and lets `visit` see the plans of its blocks.
void visit_blocks(Plan::Call& call, const std::function<void(const Graph&, Plan&)>& visit);

}  // namespace reel::compiler
