// Which terms a polynomial chaos should have, when there may be more candidates than rows. For each
// degree in turn, orthogonal matching pursuit adds the candidates most like what is left of y. The
// scheme follows Blatman and Sudret (2011), "Adaptive sparse polynomial chaos expansion based on
// least angle regression".
#pragma once

#include <reel/prob/surrogates/polynomials.hpp>

namespace reel::prob {

// The constant comes first. The degree rises until three in a row have gained nothing.
std::vector<Term> select_terms(const OrthonormalPolynomials& polynomials, const Tensor& x,
                               const Tensor& y);

}  // namespace reel::prob
