// Dropout (Srivastava and others, 2014).
#pragma once

#include <reel/nn/layers/context.hpp>

namespace reel::nn {

// In training, zeroes each element with probability `rate`, and scales the others so that the mean
// is unchanged. In evaluation, returns x.
Tensor dropout(const Tensor& x, double rate, Context& context);

struct Dropout {
  Tensor operator()(const Tensor& x, Context& context) const { return dropout(x, rate, context); }

  double rate = 0.5;
};

}  // namespace reel::nn
