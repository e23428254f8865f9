// The functions that model files add to formulas. They work on whole lists and matrices.
#pragma once

#include <reel/apps/formula/evaluate.hpp>

namespace reel::app {

const Functions& list_functions();

// Whether a call or an operation is other than element by element. A function has a fixed number
// of arguments, so this also gives max(x) and list(a, b, ...) functions of their own in `scope`.
bool bind_list_function(Formula& call, Scope& scope);

}  // namespace reel::app
