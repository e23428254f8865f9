// reel-bench ops: every op, eager and compiled, in both precisions, at sizes that suit no kernel.
#pragma once

#include <string>
#include <vector>

namespace reel::bench {

std::vector<std::string> op_names();

// Prints a line for each op, size and dtype. No names means all the ops.
void sweep_ops(const std::vector<std::string>& names, bool as_json);

}  // namespace reel::bench
