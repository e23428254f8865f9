// Polynomial chaos: y as a sum of polynomials that are orthonormal under the inputs' distributions.
// The mean is then the first coefficient, and each other term adds the square of its own to the
// variance, so Sobol indices are sums of squares (Sudret, 2008). Any design will do.
//
//   const ChaosModel model = fit(PolynomialChaos{inputs}, x, y);
//   const Tensor first = model.first_order_indices();
#pragma once

#include <reel/prob/surrogates/polynomials.hpp>

namespace reel::prob {

struct PolynomialChaos {
  Inputs inputs;      // by default, uniform over the range of the data
  Index degree = 20;  // the highest that is tried
  // Terms are chosen again without some rows, whose errors set the error bars. If false the fit is
  // up to five times faster, and its error bars are too narrow.
  bool validate = true;
  std::uint64_t seed = 0;
};

struct ChaosModel {
  Prediction predict(const Tensor& x) const;  // what the terms miss counts as noise
  Tensor mean(const Tensor& x) const;

  // Of the polynomial, over the inputs' distributions. If it is constant, the indices are 0.
  double output_mean() const;
  double output_variance() const;
  Tensor first_order_indices() const;   // [inputs]
  Tensor total_indices() const;         // [inputs]
  Tensor second_order_indices() const;  // [inputs, inputs]: of each pair alone; 0 on the diagonal

  Index degree() const;

  OrthonormalPolynomials polynomials;
  std::vector<Term> terms;  // the constant first
  Frozen coefficients;
  Frozen covariance_root;  // R, where their covariance is noise_variance R R'
  double noise_variance = 0;
};

ChaosModel fit(const PolynomialChaos& method, const Tensor& x, const Tensor& y);

}  // namespace reel::prob
