// softmax(x) along the last axis, as one op. Attention's scores are its largest tensor, and the
// composite form passes over them seven times, forwards and back.
#pragma once

#include <reel/engine/tensor.hpp>

namespace reel::nn {

Tensor softmax_rows(const Tensor& x);

}  // namespace reel::nn
