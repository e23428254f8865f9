// A sparse matrix in compressed rows times a dense matrix.
#pragma once

#include <reel/engine/op.hpp>

namespace reel::linalg {

// `pattern` is the three arrays of a SparseMatrix::Pattern. All operands are dense. Returns false
// if the pattern points outside an operand.
bool multiply_sparse(Views pattern, const View& values, const View& dense, const View& output);

}  // namespace reel::linalg
