// To the address sanitizer an arena is one block, so a kernel that ran past its operand into the
// next slot would go unseen.
#pragma once

#include <reel/engine/compile/plan.hpp>

namespace reel::compiler {

// Under the sanitizer, makes each call forbid the bytes around its operands while it runs.
// Otherwise it does nothing.
void add_fences(Plan& plan, int arena_base);

}  // namespace reel::compiler
