// What is known about a simulator's inputs: an independent distribution for each.
//
//   const Inputs inputs{Input::uniform("length", 1, 2), Input::normal("load", 500, 40)};
//
// Designs are made in the unit cube, and quantile functions carry them to these distributions.
#pragma once

#include <reel/engine/tensor.hpp>
#include <string>

namespace reel::prob {

struct Input {
  enum class Family : std::uint8_t {
    uniform,
    log_uniform,
    triangular,
    normal,
    truncated_normal,
    log_normal,
  };

  // These check their numbers.
  static Input uniform(std::string name, double low, double high);
  static Input log_uniform(std::string name, double low, double high);
  static Input triangular(std::string name, double low, double mode, double high);
  static Input normal(std::string name, double mean, double sd);
  static Input truncated_normal(std::string name, double mean, double sd, double low, double high);
  static Input log_normal(std::string name, double mean_of_log, double sd_of_log);

  // Each is the other's inverse, element by element, and differentiable. Beyond the bounds of a
  // uniform or log-uniform input, the cdf carries on past 0 or 1.
  Tensor quantile(const Tensor& probability) const;
  Tensor cdf(const Tensor& x) const;

  bool is_bounded() const;

  std::string name;
  Family family = Family::uniform;
  double low = 0, high = 1;       // the support; may be infinite
  double centre = 0, spread = 0;  // the mean and sd of the underlying normal, or the mode
};

using Inputs = std::vector<Input>;

// Uniform between two vectors of bounds, named x1, x2, ...
Inputs uniform_inputs(const Tensor& low, const Tensor& high);

// Between [runs, inputs] in the unit cube and the same in the user's units.
Tensor from_unit_cube(const Inputs& inputs, const Tensor& unit);
Tensor to_unit_cube(const Inputs& inputs, const Tensor& points);

std::vector<std::string> names_of(const Inputs& inputs);
std::string to_string(const Input& input);  // such as "uniform(1, 2)"

}  // namespace reel::prob
