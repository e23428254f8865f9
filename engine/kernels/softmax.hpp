// Softmax and its gradient along dense rows, which are read from memory only once.
#pragma once

#include <reel/engine/shape.hpp>

namespace reel::kernels {

// If `g` is null, result = softmax(a). Otherwise `a` is a softmax, and result = a (g - g . a).
void softmax_rows(DType dtype, Index rows, Index width, const void* a, const void* g, void* result);

}  // namespace reel::kernels
