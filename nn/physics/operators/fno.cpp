// Only a few frequencies are kept, so each transform is a thin matrix product with their waves.
// That is less work than a whole FFT of each channel, and it leaves the channels adjacent.
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/linalg/fft.hpp>
#include <reel/nn/physics/operators/fno.hpp>
#include <reel/nn/train/losses.hpp>

namespace reel::nn {
namespace {

// [2 modes, length]: what the real part of each frequency adds to irfft, and then each imaginary
// part. Above 0, frequency k stands for -k too, so the rows are 2 cos / length and -2 sin / length.
Tensor waves(Index modes, Index length) {
  const Tensor units = transpose(reshape(eye(2 * modes), {2 * modes, 2, modes}));
  return linalg::irfft(units, length);
}

// The same rows as plain cosines and negative sines.
Tensor unit_waves(Index modes, Index length) {
  const Tensor twins = minimum(arange(modes, DType::float64), 1) + 1;
  return waves(modes, length) * length / unsqueeze(concat({twins, twins}), 1);
}

// The transform of complex numbers to the frequencies 0, 1, -1, ..., as a real matrix from
// (point, part) to (frequency, part). Its transpose, over the length, is the inverse.
Tensor complex_transform(Index modes, Index length) {
  std::vector<Index> sizes;
  std::vector<double> signs;
  for (Index i = 0; i < 2 * modes - 1; ++i) {
    sizes.push_back((i + 1) / 2);
    signs.push_back(i % 2 == 1 ? 1 : -1);
  }
  const Tensors parts = split(unit_waves(modes, length), 0, 2);
  const Tensor real = gather(parts[0], tensor(sizes));
  const Tensor imaginary = gather(parts[1], tensor(sizes)) * unsqueeze(tensor(signs), 1);
  return reshape(stack({stack({real, -imaginary}, 2), stack({imaginary, real}, 2)}, 1),
                 {-1, 2 * length});
}

// [batch, row frequencies, 2, modes, channels], times the complex matrix of each frequency.
Tensor mix_channels(const Tensor& spectrum, const Tensor& real, const Tensor& imaginary) {
  const Tensor parts = permute(spectrum, {1, 3, 0, 2, 4});
  const Tensor a = select(parts, 3, 0);
  const Tensor b = select(parts, 3, 1);
  const Tensor mixed =
      stack({matmul(a, real) - matmul(b, imaginary), matmul(a, imaginary) + matmul(b, real)});
  return permute(mixed, {3, 1, 0, 2, 4});
}

}  // namespace

SpectralConvolution::SpectralConvolution(const Shape& modes, Index inputs, Index outputs, Rng& rng,
                                         DType dtype) {
  if (modes.rank() < 1 || modes.rank() > 2 || modes[0] < 1 || modes[modes.rank() - 1] < 1) {
    fail("SpectralConvolution", "needs one or two positive counts of modes, got {}.", modes);
  }
  Shape shape{modes[modes.rank() - 1], inputs, outputs};
  if (modes.rank() == 2) shape = shape.inserted(0, 2 * modes[0] - 1);
  real = rng.normal(shape, dtype) / inputs;  // small, since the pointwise path carries the signal
  imaginary = rng.normal(shape, dtype) / inputs;
}

Tensor SpectralConvolution::operator()(const Tensor& x) const {
  const bool planar = real.rank() == 4;
  if (x.rank() != real.rank() || x.shape(-1) != real.shape(-2) || x.shape(1) * x.shape(-2) == 0) {
    fail("SpectralConvolution", "needs shape [batch, {}, {}], got {}.",
         planar ? "rows, columns" : "points", real.shape(-2), x.shape());
  }
  const DType dtype = std::max(x.dtype(), real.dtype());
  const Index batch = x.shape(0);
  const Index rows = planar ? x.shape(1) : 1;
  const Index columns = x.shape(-2);
  const Index modes = std::min(real.shape(-3), (columns + 1) / 2);
  const Index row_modes = planar ? std::min(real.shape(0) + 1, rows + 1) / 2 : 1;
  const Index row_bins = 2 * row_modes - 1;
  const auto usable = [&](const Tensor& weights) {
    const Tensor all = planar ? weights : unsqueeze(weights, 0);
    const bool fits = all.shape(0) == row_bins && all.shape(1) == modes;
    return fits ? all : slice(slice(all, 0, 0, row_bins), 1, 0, modes);
  };
  const Index inputs = real.shape(-2);
  const Index outputs = real.shape(-1);
  const Tensor down = planar ? cast(complex_transform(row_modes, rows), dtype) : Tensor{};

  Tensor spectrum = matmul(cast(unit_waves(modes, columns), dtype), x);
  if (planar) spectrum = matmul(down, reshape(spectrum, {batch, 2 * rows, modes * inputs}));
  spectrum = mix_channels(reshape(spectrum, {batch, row_bins, 2, modes, inputs}), usable(real),
                          usable(imaginary));
  if (planar) {
    spectrum =
        matmul(transpose(down / rows), reshape(spectrum, {batch, 2 * row_bins, modes * outputs}));
  }
  const Shape lines = x.shape().with(x.rank() - 2, 2 * modes).with(x.rank() - 1, outputs);
  return matmul(transpose(cast(waves(modes, columns), dtype)), reshape(spectrum, lines));
}

Fno::Fno(Index inputs, Index outputs, Rng& rng, const FnoOptions& options)
    : lift(inputs + (options.positions ? options.modes.rank() : 0), options.width, rng,
           {.dtype = options.dtype}),
      project({options.width, 2 * options.width, outputs}, rng,
              {.activation = options.activation, .dtype = options.dtype}),
      positions(options.positions) {
  if (options.depth < 1) fail("Fno", "needs a depth of at least 1, got {}.", options.depth);
  for (Index layer = 0; layer < options.depth; ++layer) {
    spectral.emplace_back(options.modes, options.width, options.width, rng, options.dtype);
    pointwise.emplace_back(options.width, options.width, rng,
                           LinearOptions{.dtype = options.dtype});
  }
}

Tensor Fno::operator()(const Tensor& x) const {
  const int axes = spectral.at(0).real.rank() - 2;
  const Index inputs = lift.weight.shape(0) - (positions ? axes : 0);
  if (x.rank() != axes + 2 || x.shape(-1) != inputs) {
    fail("Fno", "needs shape [batch, {}, {}], got {}.", axes == 2 ? "rows, columns" : "points",
         inputs, x.shape());
  }
  Tensors channels{x};
  for (int axis = 1; positions && axis <= axes; ++axis) {
    const Tensor places = arange(x.shape(axis), lift.weight.dtype()) / x.shape(axis);
    const Tensor along = reshape(places, Shape::filled(x.rank(), 1).with(axis, x.shape(axis)));
    channels.push_back(broadcast_to(along, x.shape().with(axes + 1, 1)));
  }
  Tensor h = lift(positions ? concat(channels, -1) : x);
  for (std::size_t layer = 0; layer < spectral.size(); ++layer) {
    if (layer > 0) h = project.activation(h);
    h = spectral[layer](h) + pointwise[layer](h);
  }
  return project(h);
}

Tensor relative_l2(const Tensor& prediction, const Tensor& target) {
  require_same_shape("relative_l2", prediction, target);
  const Shape rows{target.shape(0), -1};
  return mean(norm(reshape(prediction - target, rows), 1) / norm(reshape(target, rows), 1));
}

}  // namespace reel::nn
