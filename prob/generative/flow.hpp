// A normalising flow of affine couplings (Dinh, Sohl-Dickstein and Bengio, 2017). It is an
// invertible map x = f(z) of standard normal noise, so its density is exact:
//   log p(x) = log N(z) + log |det dz/dx|.
//
//   Flow flow(x, rng);
//   train_flow(flow, x, validation, {.epochs = 200});
//
// It is also a variational family: variational(target, Flow(target.size(), rng), rng).
#pragma once

#include <reel/nn/layers/linear.hpp>
#include <reel/nn/train/history.hpp>
#include <reel/prob/regression/scaling.hpp>

namespace reel::prob {

struct Mapped {
  Tensor points;           // [rows, size]
  Tensor log_determinant;  // [rows], of the Jacobian of the map that gave them
};

// Keeps some coordinates, and scales and shifts the others by functions of those. So the Jacobian
// is triangular, and the inverse needs no inverse of the network.
struct Coupling {
  Mapped forward(const Tensor& z) const;
  Mapped inverse(const Tensor& x) const;

  nn::Mlp network;  // gives a log scale and a shift for each coordinate
  Frozen kept;      // [size], 1 or 0
};

struct FlowOptions {
  Index couplings = 8;
  std::vector<Index> hidden = {32, 32};  // of each coupling's network
};

class Flow {
 public:
  Flow() = default;
  // `x` [rows, size] gives the size, the precision and the units, but is not trained on. The flow
  // starts as independent normals with the means and sds of its columns.
  Flow(const Tensor& x, Rng& rng, const FlowOptions& options = {});
  // The identity, in float64.
  Flow(Index size, Rng& rng, const FlowOptions& options = {});

  Index size() const { return units.centre.size(); }

  Mapped forward(const Tensor& noise) const;
  Mapped inverse(const Tensor& x) const;

  Tensor transform(const Tensor& noise) const { return forward(noise).points; }
  Tensor log_density(const Tensor& x) const;  // [rows]
  Tensor sample(Index count, Rng& rng) const;

  constexpr auto fields() { return std::tie(couplings, units); }

  std::vector<Coupling> couplings;  // from the noise to the data
  Scaling units;
};

// By maximum likelihood: the history's losses are -log p of a row. `validation` may be undefined.
nn::History train_flow(Flow& flow, const Tensor& x, const Tensor& validation,
                       const nn::TrainOptions& options = {});

}  // namespace reel::prob
