// A linear change of variables x = L y, chosen so that the posterior is about a standard normal in
// y. The samplers take their steps in y. L L' is what Stan calls the inverse metric.
#pragma once

#include <reel/prob/mcmc/density.hpp>

namespace reel::prob {

struct Metric {
  Vector scales;  // L = diag(scales) shape
  Vector shape;   // a symmetric matrix; empty for the identity

  // x += step L direction
  void move(Vector& x, double step, const Vector& direction) const {
    const std::size_t n = x.size();
    if (shape.empty()) {
      for (std::size_t i = 0; i < n; ++i) x[i] += step * scales[i] * direction[i];
    } else {
      for (std::size_t j = 0; j < n; ++j) {
        const double weight = step * direction[j];
        for (std::size_t i = 0; i < n; ++i) x[i] += weight * scales[i] * shape[j * n + i];
      }
    }
  }

  // momentum += step L' gradient
  void push(Vector& momentum, double step, const Vector& gradient) const {
    const std::size_t n = momentum.size();
    if (shape.empty()) {
      for (std::size_t i = 0; i < n; ++i) momentum[i] += step * scales[i] * gradient[i];
    } else {
      for (std::size_t j = 0; j < n; ++j) {
        const double weight = step * scales[j] * gradient[j];
        for (std::size_t i = 0; i < n; ++i) momentum[i] += weight * shape[j * n + i];
      }
    }
  }
};

}  // namespace reel::prob
