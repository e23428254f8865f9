// The loss as it stands during training: its terms, compiled, with their points and weights.
#pragma once

#include <reel/engine/compile/compile.hpp>
#include <reel/nn/physics/pinn/terms.hpp>

namespace reel::nn {

class PinnLoss {
 public:
  // `points` is for the equations, and the first ones are drawn within `box`.
  PinnLoss(const PinnProblem& problem, const std::vector<Term>& terms, Index points,
           const std::vector<Interval>& box, Rng& rng);
  PinnLoss(const PinnLoss&) = delete;
  PinnLoss& operator=(const PinnLoss&) = delete;

  // Each residual is divided by its size (see scaling.hpp) and multiplied by its term's emphasis.
  void weigh(const Tensors& sizes, const std::vector<double>& emphasis);

  Tensor residuals(const PinnNetwork& network) const { return residuals_(network, batch_); }
  Linearization linearized(const PinnNetwork& network) const { return linearize_(network, batch_); }

  // A term's part of a vector that has one number for each residual, as [columns, points].
  Tensor part_of(const Tensor& vector, std::size_t term) const;

  void renew_points(const PinnNetwork& network, const Tensor& leverages,
                    const std::vector<Interval>& box, Rng& rng);

  // For every column of a term, at fresh points or on all of its data.
  std::vector<TermResidual> measure(const PinnNetwork& network, std::size_t term, Rng& rng) const;

  const std::vector<Term>& terms() const { return terms_; }
  const Tensor& points(std::size_t term) const { return batch_.points[term]; }
  Index rows() const;
  std::string eager_reason() const { return linearize_.eager_reason(); }

 private:
  const PinnProblem& problem_;
  const std::vector<Term>& terms_;
  Tensors sizes_;
  Collocation batch_;
  std::vector<Compiled<Tensor(const PinnNetwork&, const Tensor&)>> residual_of_;
  Compiled<Tensor(const PinnNetwork&, const Collocation&)> residuals_;
  Compiled<Linearization(const PinnNetwork&, const Collocation&)> linearize_;
};

}  // namespace reel::nn
