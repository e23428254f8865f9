// Finds the units of a problem from its residuals alone, by putting a made-up field into them: a
// constant plus a few gentle waves. Every figure here is a ratio of two things in the same unit, so
// a change of units changes nothing that the optimiser sees.
#pragma once

#include <reel/nn/physics/pinn/terms.hpp>

namespace reel::nn {

class Scaling {
 public:
  Scaling(const PinnProblem& problem, const std::vector<Term>& terms);

  // Sets the network's `offset`, `scale` and `unknown_scale`.
  void choose_units(PinnNetwork& network) const;

  // For each column of each term, how much it changes when the fields change by their scale. A
  // residual divided by this is roughly the relative error that it stands for.
  Tensors sizes(const PinnNetwork& network) const;

 private:
  struct Column {
    TermKind kind;
    Tensor value, slope;
  };
  std::vector<Column> slopes(PinnNetwork probe, Frozen PinnNetwork::* member, Index entry) const;
  double offset_of(const PinnNetwork& probe, Index output) const;
  double scale_of(const PinnNetwork& probe, Index output) const;
  double unit_of(PinnNetwork probe, Index unknown) const;

  const PinnProblem& problem_;
  const std::vector<Term>& terms_;
  Tensors points_;
  Mlp waves_;
};

}  // namespace reel::nn
