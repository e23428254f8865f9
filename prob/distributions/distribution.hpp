// A distribution gives a differentiable log density and random draws. Its parameters are tensors
// or numbers, which broadcast against each other and against the value:
//
//   Tensor log_likelihood = sum(Normal(mean, sd).log_density(y));
//
// Outside the support the log density is -infinity. An impossible parameter throws if it is a
// number, and gives NaN if it is in a tensor, so that a sampler can reject the step.
#pragma once

#include <reel/engine/random/rng.hpp>
#include <reel/prob/distributions/constrained.hpp>

namespace reel::prob {

class Distribution {
 public:
  virtual ~Distribution() = default;

  // One for each element of x, or for each vector along its last axis if draws are vectors.
  virtual Tensor log_density(const Tensor& x) const = 0;

  // Floats of that shape, broadcast with the parameters'. Draws from a continuous distribution are
  // smooth functions of its parameters and of noise, so gradients pass through them.
  Tensor sample(Rng& rng, const Shape& shape = {}) const;

  virtual Support support() const { return {}; }
  virtual Shape batch_shape() const = 0;  // the parameters', without the axis of a vector

  // `sample`, for a shape that the parameters broadcast to.
  virtual Tensor draw(Rng& rng, const Shape& shape) const = 0;
};

struct Requirement {
  enum class Range : std::uint8_t { real, positive, non_negative, probability, count };
  std::string_view name;
  Argument value;
  Range range = Range::real;
};

// A distribution of single numbers.
class Univariate : public Distribution {
 public:
  Shape batch_shape() const override { return shape_; }

  // In the constructor's order, in the widest precision among themselves and x.
  template <std::size_t count>
  std::array<Tensor, count> parameters(const Tensor& x = {}) const {
    const DType dtype = precision_for(x);
    std::array<Tensor, count> tensors;
    for (std::size_t i = 0; i < count; ++i) tensors[i] = arguments_.at(i).as(dtype);
    return tensors;
  }

 protected:
  using enum Requirement::Range;
  Univariate(std::string_view name, std::initializer_list<Requirement> requirements);

 private:
  DType precision_for(const Tensor& x) const;

  std::string_view name_;
  std::vector<Argument> arguments_;
  Shape shape_;
};

}  // namespace reel::prob
