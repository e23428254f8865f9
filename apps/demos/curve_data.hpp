// The noisy sine wave on which curve fitting is usually taught (Bishop, 2006, chapter 1).
#pragma once

#include <numbers>
#include <reel/engine/ops.hpp>
#include <reel/engine/random/rng.hpp>

namespace reel::app {

inline Tensor sine_wave(const Tensor& x) { return sin(2 * std::numbers::pi * x); }
constexpr double sine_noise = 0.25;  // its sd

inline Tensor noisy_sine(const Tensor& x, Rng& rng) {
  return sine_wave(x) + sine_noise * rng.normal(x.shape());
}

}  // namespace reel::app
