// Tests derivatives against finite differences. Use it on every op that you add.
#pragma once

#include <functional>
#include <reel/engine/tree.hpp>

namespace reel {

struct GradientCheckOptions {
  int order = 3;            // the highest derivative to test
  double tolerance = 1e-5;  // relative to the size of the derivative
  std::uint64_t seed = 0;
};

struct GradientCheck {
  bool passed = true;
  double error = 0;     // the largest seen
  std::string message;  // what failed first, if anything did

  explicit operator bool() const { return passed; }
};

using ListFunction = std::function<Tensors(const Tensors&)>;
GradientCheck check_list_gradient(const ListFunction& f, const Tensors& x,
                                  const GradientCheckOptions& options);

// At each order, along random directions: reverse mode against differences, and forward mode
// against reverse. f maps a float64 tree to any tree. Choose an x away from kinks.
template <class Function, class Tree>
GradientCheck check_gradient(Function&& f, const Tree& x,
                             const GradientCheckOptions& options = {}) {
  return check_list_gradient(
      [&](const Tensors& values) { return parameters(f(with_parameters(x, values))); },
      parameters(x), options);
}

}  // namespace reel
