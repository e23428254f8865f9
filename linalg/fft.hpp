// The discrete Fourier transform of real numbers, as NumPy defines it:
//
//   X_k = sum_j x_j exp(-2 pi i j k / n),   k = 0, ..., n / 2.
//
// There is no complex dtype, so a spectrum has one more axis, last, for real and imaginary parts.
#pragma once

#include <reel/engine/tensor.hpp>

namespace reel::linalg {

// [..., n, ...] to [..., n / 2 + 1, ..., 2].
Tensor rfft(const Tensor& x, int axis = -1);

// The inverse. `axis` counts the axes of the result. Lengths 4 and 5 both have three frequencies,
// so the length must be given; higher frequencies are dropped, and missing ones are zero.
Tensor irfft(const Tensor& spectrum, Index length, int axis = -1);

}  // namespace reel::linalg
