// reel-bench ops: every op, layer and model, eager and compiled, alone and with its gradient, in
// both precisions, at sizes that suit no kernel.
#pragma once

#include <string>
#include <vector>

namespace reel::bench {

std::vector<std::string> op_names();  // of the families, and of their cases

// Prints a line for each case, size and dtype. No names means all the cases.
void sweep_ops(const std::vector<std::string>& names, bool as_json);

}  // namespace reel::bench
