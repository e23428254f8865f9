// The only caller of FFTW.
#pragma once

#include <reel/engine/tensor.hpp>

namespace reel::linalg {

// Between dense `signal` and `spectrum`, along `axis`. The inverse divides by the length.
void fourier_transform(const View& signal, const View& spectrum, int axis, bool inverse);

}  // namespace reel::linalg
