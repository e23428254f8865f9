// What the vector functions need of scalar code: polynomials to follow in their usual range, and
// slow functions for the rest. These give NaN or infinity outside their domains, and never throw.
#pragma once

#include <array>
#include <span>

namespace reel::kernels {

template <class T>  // double or long double
struct Slow {
  static T erfinv(T x);
  static T erfcinv(T x);
  static T lgamma(T x);  // std::lgamma writes to a global
  static T digamma(T x);
};
double polygamma(int order, double x);

using ExactFunction = long double (*)(long double);
void interpolate(ExactFunction function, double low, double high, std::span<long double> terms);

// The polynomial through a function's values at the Chebyshev points of an interval, which is
// nearly the best of its degree. The constant term is first. It takes some microseconds.
template <class T, std::size_t Count>
std::array<T, Count> interpolant(double low, double high, ExactFunction function) {
  std::array<long double, Count> terms;
  interpolate(function, low, high, terms);
  std::array<T, Count> rounded;
  for (std::size_t k = 0; k < Count; ++k) rounded[k] = static_cast<T>(terms[k]);
  return rounded;
}

}  // namespace reel::kernels
