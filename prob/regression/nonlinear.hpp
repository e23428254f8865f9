// Least squares for any model written in tensor ops, with Jacobians from the tape:
//
//   struct Decay { Tensor height, rate; };
//   const auto decay = [](const Decay& p, const Tensor& t) { return p.height * exp(-p.rate * t); };
//   const auto model = fit(Curve{decay, Decay{scalar(1), scalar(1)}}, t, y);
#pragma once

#include <reel/engine/jacobian.hpp>
#include <reel/engine/ops/arithmetic.hpp>
#include <reel/prob/regression/checks.hpp>
#include <reel/prob/regression/levenberg_marquardt.hpp>
#include <reel/prob/regression/prediction.hpp>

namespace reel::prob {

template <class Tree>
struct NonlinearFit {
  Tree parameters;
  Tree standard_errors;
  NonlinearReport report;
};

// Compiles a function of the parameter vector, and its Jacobian.
Residuals with_jacobian(const std::function<Tensor(const Tensor&)>& residuals);

// Minimises the sum of squares of residuals(parameters), which may capture its data.
template <class Function, class Tree>
NonlinearFit<Tree> least_squares(const Function& residuals, const Tree& start,
                                 const NonlinearOptions& options = {}) {
  const NonlinearReport report = levenberg_marquardt(
      with_jacobian([&](const Tensor& at) { return residuals(unflatten_parameters(at, start)); }),
      nn::as_float64_vector(parameters(start)), options);
  return {unflatten_parameters(report.values, start),
          unflatten_parameters(report.standard_errors, start), report};
}

// Carries the parameters' covariance through the curve to first order (the delta method).
Prediction predict_linearised(const std::function<Tensor(const Tensor&)>& curve,
                              const NonlinearReport& report);

// As [rows], from a curve that gives [rows], [rows, 1] or one number for all.
Tensor per_row(const Tensor& values, Index rows);

// y = function(parameters, x) + noise. The function gets x in the shape that it was given in.
template <class Function, class Tree>
struct Curve {
  Function function;
  Tree start;
  NonlinearOptions options = {};
};

template <class Function, class Tree, class... Options>
Curve(Function, Tree, Options...) -> Curve<Function, Tree>;

template <class Function, class Tree>
struct CurveModel : NonlinearFit<Tree> {
  Function function;  // not saved

  Prediction predict(const Tensor& x) const {
    const auto curve = [&](const Tensor& at) {
      return per_row(function(unflatten_parameters(at, this->parameters), x), x.shape(0));
    };
    return predict_linearised(curve, this->report);
  }
  constexpr auto fields() {
    return std::tie(this->parameters, this->standard_errors, this->report);
  }
};

template <class Function, class Tree>
CurveModel<Function, Tree> fit(const Curve<Function, Tree>& curve, const Tensor& x,
                               const Tensor& y) {
  const Tensor targets = checked_targets("curve", y, checked_inputs("curve", x).shape(0));
  const auto residuals = [&](const Tree& at) {
    return per_row(curve.function(at, x), x.shape(0)) - targets;
  };
  return {least_squares(residuals, curve.start, curve.options), curve.function};
}

}  // namespace reel::prob
