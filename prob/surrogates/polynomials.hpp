// Polynomials that are orthonormal under the inputs' distributions: Legendre's for a uniform input
// and Hermite's for a normal one, in log x for their log forms, and computed ones for the others.
#pragma once

#include <reel/prob/regression/scaling.hpp>
#include <reel/prob/sensitivity/inputs.hpp>

namespace reel::prob {

// A product of one polynomial for each input. It lists each input as often as its degree, in
// order: {0, 0, 2} is p2(x0) p1(x2), and {} is the constant.
using Term = std::vector<Index>;

// With t the scaled input, each family follows b[k + 1] p[k + 1] = (t - a[k]) p[k] - b[k] p[k - 1].
struct OrthonormalPolynomials {
  Tensor operator()(const std::vector<Term>& terms, const Tensor& x) const;  // [terms, rows]

  Frozen takes_logarithm;  // bool [inputs]
  Scaling scaling;
  Frozen a, b;  // [highest degree + 1, inputs]
};

OrthonormalPolynomials orthonormal_polynomials(const Inputs& inputs, Index degree);

}  // namespace reel::prob
