#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/nn/layers/activations.hpp>
#include <reel/nn/physics/atoms/geometry.hpp>
#include <reel/nn/physics/atoms/potential.hpp>

namespace reel::nn {
namespace {

// `features` is [frames, atoms, harmonics, width]. The components of one degree share their
// weights, so mixing channels commutes with a rotation.
Tensor mix_channels(const std::vector<Linear>& by_degree, const Tensor& features) {
  Tensors parts;
  for (Index l = 0; l < std::ssize(by_degree); ++l)
    parts.push_back(by_degree[l](slice(features, 2, l * l, (l + 1) * (l + 1))));
  return concat(parts, 2);
}

}  // namespace

Tensor Interaction::operator()(const Tensor& pairs, const Tensor& harmonics,
                               const Tensor& fading) const {
  const Tensor atoms = matmul(transpose(fading), pairs);
  const Tensor own = matmul(harmonics, mix_channels(for_own, atoms));
  const Tensor other = transpose(matmul(harmonics, mix_channels(for_other, atoms)), 1, 2);
  return pairs + update(silu(from_pair(pairs) + own) * (1 + other));
}

Potential::Potential(Rng& rng, const PotentialOptions& options)
    : degree(options.degree),
      cutoff(options.cutoff),
      energy_scale(options.energy_scale),
      energy_per_atom(options.energy_per_atom) {
  if (degree < 0 || degree > 2 || !(cutoff > 0)) {
    fail("Potential", "needs degree 0, 1 or 2 and a positive cutoff, got {} and {}.", degree,
         cutoff);
  }
  // The layers multiply features together, so small first weights keep a deep stack tame.
  const auto layer = [&](Index inputs, Index outputs, double gain, bool bias) {
    Linear made(inputs, outputs, rng, {.dtype = options.dtype, .bias = bias});
    made.weight *= gain;
    return made;
  };
  const Index width = options.width;
  own_element = Embedding(heaviest_element + 1, width, rng, options.dtype);
  other_element = Embedding(heaviest_element + 1, width, rng, options.dtype);
  radial = layer(options.radial_functions, width, 0.2, true);
  for (Index i = 0; i < options.layers; ++i) {
    Interaction& next = interactions.emplace_back();
    for (int l = 0; l <= degree; ++l) {
      next.for_own.push_back(layer(width, width, 0.3, false));
      next.for_other.push_back(layer(width, width, 0.3, l == 0));
    }
    next.from_pair = layer(width, width, 1, true);
    next.update = layer(width, width, 0.5, true);
  }
  output = layer(width, 1, 0.05, true);
}

Tensor Potential::operator()(const Tensor& elements, const Tensor& positions) const {
  const Index atoms = elements.size();
  if (elements.rank() != 1 || positions.rank() != 3 || positions.shape(1) != atoms ||
      positions.shape(2) != 3) {
    fail("Potential", "needs elements [atoms] and positions [frames, atoms, 3], got {} and {}.",
         elements.shape(), positions.shape());
  }
  const DType dtype = output.weight.dtype();
  const Tensor vectors = cast((unsqueeze(positions, 1) - unsqueeze(positions, 2)) / cutoff, dtype);
  // An atom is put beyond the cutoff from itself, where it neither counts nor divides by zero.
  const Tensor lengths = sqrt(sum(square(vectors), -1) + 4 * eye(atoms, dtype));
  const Tensor fade = unsqueeze(smooth_cutoff(lengths), -1);
  const Tensor harmonics = spherical_harmonics(vectors / unsqueeze(lengths, -1), degree);
  const Tensor fading = harmonics * fade;

  Tensor pairs = radial(bessel_basis(lengths, radial.weight.shape(0))) *
                 (unsqueeze(own_element(elements), 1) + other_element(elements));
  for (const Interaction& interaction : interactions) pairs = interaction(pairs, harmonics, fading);
  const Tensor learned = cast(sum(output(pairs) * fade, {1, 2, 3}), DType::float64);
  return energy_scale * learned + energy_per_atom * static_cast<double>(atoms);
}

}  // namespace reel::nn
