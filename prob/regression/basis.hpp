// A linear model is linear in its coefficients, not in its inputs: y = b + sum_j w_j f_j(x). A
// basis is the choice of the functions f_j. An input of only 0 and 1 gets no powers or waves.
#pragma once

#include <reel/prob/regression/scaling.hpp>

namespace reel::prob {

// All but the first work on t, the inputs with their training range mapped onto [-1, 1].
enum class BasisKind : std::uint8_t {
  linear,      // the inputs themselves
  polynomial,  // products of powers, to a total degree of `size`
  chebyshev,   // the same span, from T_k(t) = cos(k acos t), which are far from collinear
  fourier,     // for each input, cosines and sines of `size` harmonics
  radial,      // `size` Gaussian bumps: evenly spaced on one input, or at k-means centres
};

struct Basis {
  BasisKind kind = BasisKind::linear;
  Index size = 3;
  // The Fourier period, in the input's units. 0 takes twice the range, so that the two ends of the
  // data need not meet.
  double period = 0;
  bool intercept = true;  // b, which is never penalised
  // Penalties and priors act on linear and polynomial features of variance 1, so units do not
  // matter. If false they act on the inputs, or their powers, as given.
  bool standardize = true;

  static constexpr Index most_functions = 5000;  // except for the linear basis
};

double function_count(const Basis& basis, Index inputs);  // at most, without the intercept

// A basis fitted to the range of some data.
struct Features {
  Basis basis;
  Scaling inputs;     // x to t
  Frozen exponents;   // int64 [functions, inputs]; for Fourier, [inputs]: 1 if it stays as it is
  Frozen centres;     // [functions, inputs] in t, for the radial basis
  double width = 1;   // of those bumps
  Scaling functions;  // centres them if there is an intercept, and standardises them

  Tensor operator()(const Tensor& x) const;  // float64 [rows, functions], as the model sees them
  Tensor with_ones(const Tensor& x) const;   // after a first column for the intercept
  Index count() const { return functions.centre.size(); }

  // Columns of [intercept; weights] on those features, as coefficients of 1 and the named
  // functions. Powers are of x itself, in the user's units.
  Tensor to_coefficients(const Tensor& weights) const;

  // "intercept" even if there is none, then such as "x^2*y", "T3(x)", "sin2(x)" or "bump4".
  std::vector<std::string> names(const std::vector<std::string>& input_names) const;
};

Features fit(const Basis& basis, const Tensor& x);

}  // namespace reel::prob
