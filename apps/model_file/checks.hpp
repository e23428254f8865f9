// Faults of a model and its data that no values of the parameters can mend. Each is refused at its
// place in the model, with the place in the data of the first value to blame.
#pragma once

#include <reel/apps/model_file/outline.hpp>

namespace reel::app {

struct Checks {
  const Outline& outline;
  const ModelData& data;
  const Scope& scope;

  void finite(const Formula& formula, const Tensor& value) const;
  void arguments(Formula& call) const;
  void fit(const ModelLine& line, const prob::Distribution& distribution) const;
  void observed(const ModelLine& line, const prob::Distribution& distribution) const;

  // For a start at which the density is not finite.
  void terms(const Model& model, const Model::Point& point) const;

  // " See a.csv, line 7, column 2 ('y').", if the formula has data of that shape.
  std::string see(const Formula& formula, const Shape& shape, Index element) const;
};

}  // namespace reel::app
