// The linear solves behind implicit.hpp. They see a matrix only through its products with vectors,
// and run inside kernels, off the tape.
#pragma once

#include <functional>
#include <reel/engine/tensor.hpp>

namespace reel::linalg {

using Map = std::function<Tensor(const Tensor&)>;

// Not `item`, which would mark the backward rule that called this kernel as first-order.
double number(const Tensor& x);
double inner(const Tensor& a, const Tensor& b);
double length(const Tensor& x);

// Each number moved towards zero by about that many roundings. Whole numbers stay, being exact.
Tensor jittered(const Tensor& x, double roundings);

// A matrix, and the same one computed from jittered numbers. What differs much between the two is
// rounding, like the stiffness against turning a molecule at rest.
struct Operator {
  Map times;
  Map nearby = times;
  static constexpr double jitter = 1000;
};

// S A S for a diagonal S, which is the identity unless the unknowns have very different units. Then
// S makes the rows equally large (Ruiz 2001), so that a soft unknown is not taken for a free one.
struct Balanced : Operator {
  Balanced(const Operator& a, const Tensor& like);

  Tensor scales;
  bool is_scaled = false;
  double norm = 0;  // a lower bound that is seldom far off
};

// Roughly the length of each row, from a few random products.
Tensor row_sizes(const Map& times, const Tensor& like, int probes = 2, std::uint64_t seed = 0);
double spread(const Tensor& sizes);  // the largest over the smallest that is not zero

struct Solution {
  Tensor x, residual;
};

// Stops when the residual has fallen by `tolerance`, or A gives no new image longer than `floor`.
Solution minimise_residual(const Map& times, const Tensor& b, double tolerance, double floor);
double linear_tolerance(const Tensor& like);

// The part of a direction along which a symmetric A is flatter than `floor`, with length 1.
Tensor flat_part(const Map& times, const Tensor& direction, double floor);

// Solves A x = b. A symmetric A may be singular, and then x is the shortest least-squares solution,
// in balanced units.
Tensor solve_by_products(const Operator& a, const Tensor& b, bool symmetric);

}  // namespace reel::linalg
