// How the output f responds near one point x, and what that says about its uncertainty when the
// inputs have a covariance C.
#pragma once

#include <reel/prob/sensitivity/differences.hpp>

namespace reel::prob {

struct LocalOptions {
  bool hessian = false;
  bool by_differences = false;  // even for a tensor function; a black box has no other way
  DifferenceOptions differences;
};

struct LocalSensitivity {
  Tensor point;
  double value = 0;
  Tensor gradient, hessian;
  Tensor gradient_error;  // an estimate, for differences; otherwise zero
  Index evaluations = 0;  // of the simulator; autodiff takes one, and its sweeps

  Tensor scaled() const;          // x df/dx, in the units of f, so that inputs can be compared
  Tensor relative() const;        // x df/dx / f: per cent of f for each per cent of x
  Tensor scaled_hessian() const;  // x_i x_j d2f / dx_i dx_j

  // To first order, the variance of f is g' C g.
  double variance(const Tensor& covariance) const;
  Tensor weighted(const Tensor& covariance) const;  // sd_i g_i / sd of f
  // g_i (C g)_i / variance. They sum to 1, and a correlation can make one negative.
  Tensor shares(const Tensor& covariance) const;

  double mean(const Tensor& covariance) const;  // to second order: f + trace(H C) / 2
};

LocalSensitivity local_sensitivity(const Simulator& simulator, const Tensor& point,
                                   const LocalOptions& options = {});

}  // namespace reel::prob
