// Element-wise special functions. Outside their domains they give NaN or infinity.
#pragma once

#include <reel/engine/tensor.hpp>

namespace reel {

Tensor erf(const Tensor& x);
Tensor erfc(const Tensor& x);
Tensor erfinv(const Tensor& x);
Tensor normal_cdf(const Tensor& x);
Tensor normal_quantile(const Tensor& probability);

Tensor lgamma(const Tensor& x);  // log |Gamma(x)|
Tensor digamma(const Tensor& x);
Tensor polygamma(int order, const Tensor& x);  // that derivative of digamma

}  // namespace reel
