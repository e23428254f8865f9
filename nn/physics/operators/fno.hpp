// The Fourier neural operator (Li and others, 2021) maps functions to functions. Its weights belong
// to frequencies and not to grid points, so what is trained on one grid runs on any other.
//
// A function is given on an even grid over one period, without the repeated end:
// [batch, points, channels], or in two dimensions [batch, rows, columns, channels].
#pragma once

#include <reel/nn/layers/activations.hpp>
#include <reel/nn/layers/linear.hpp>

namespace reel::nn {

// irfft(W_k rfft(x)_k): a complex matrix mixes the channels at each of the lowest frequencies, and
// the others are dropped. A grid of n points uses the frequencies below n / 2.
struct SpectralConvolution {
  SpectralConvolution() = default;
  SpectralConvolution(const Shape& modes, Index inputs, Index outputs, Rng& rng,
                      DType dtype = DType::float64);

  Tensor operator()(const Tensor& x) const;
  constexpr auto fields() { return std::tie(real, imaginary); }

  // [modes, inputs, outputs] for the frequencies 0, 1, 2, ... of the grid's last axis. In two
  // dimensions an axis comes first for the frequencies 0, 1, -1, 2, -2, ... down the rows.
  Tensor real, imaginary;
};

struct FnoOptions {
  Shape modes = {16};  // how many frequencies to keep along each axis: one number, or two
  Index width = 32;
  Index depth = 4;
  bool positions = true;  // as further inputs. Without them, shifting the input shifts the output
  Activation activation = gelu;
  DType dtype = DType::float64;
};

struct Fno {
  Fno() = default;
  Fno(Index inputs, Index outputs, Rng& rng, const FnoOptions& options = {});

  Tensor operator()(const Tensor& x) const;
  constexpr auto fields() { return std::tie(lift, spectral, pointwise, project, positions); }

  Linear lift;
  std::vector<SpectralConvolution> spectral;
  std::vector<Linear> pointwise;
  Mlp project;
  bool positions = true;
};

// For each example, the norm of its error over the norm of its target; the mean of those.
Tensor relative_l2(const Tensor& prediction, const Tensor& target);

}  // namespace reel::nn
