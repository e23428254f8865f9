// Sparse matrices in compressed rows (CSR). One is a tree, so it can be saved, passed to a compiled
// function, or differentiated: its values are its only parameter.
#pragma once

#include <reel/engine/ops/matmul.hpp>
#include <reel/engine/tree.hpp>

namespace reel::linalg {

class SparseMatrix {
 public:
  SparseMatrix() = default;

  // From int64 positions in any order. Entries at the same position add up. This reads the
  // positions, so it is done outside `compile`; the values stay differentiable.
  SparseMatrix(const Tensor& rows, const Tensor& columns, const Tensor& values, const Shape& shape);
  static SparseMatrix from_dense(const Tensor& a);  // keeps what is not zero

  Shape shape() const { return {by_row_.starts.size() - 1, by_column_.starts.size() - 1}; }
  Index entries() const { return values_.size(); }

  // Entry e is values()[e], at (rows()[e], columns()[e]). The constructor sorts them by row.
  const Tensor& rows() const { return rows_; }
  const Tensor& columns() const { return columns_; }
  const Tensor& values() const { return values_; }

  SparseMatrix with_values(const Tensor& values) const;  // at the same positions
  SparseMatrix transposed() const;                       // copies no numbers
  Tensor to_dense() const;

  // [m, k] times [k] or [k, ...]. Differentiable by the dense side and by the values.
  Tensor times(const Tensor& dense) const;

  // For each p from starts[i] to starts[i + 1], row i has values()[order[p]] in column columns[p].
  struct Pattern {
    Frozen starts, columns, order;
  };

  constexpr auto fields() { return std::tie(values_, rows_, columns_, by_row_, by_column_); }

 private:
  Tensor values_;
  Frozen rows_, columns_;
  // The transpose's pattern is kept too, so that the backward product also writes whole rows.
  Pattern by_row_, by_column_;
};

using reel::matmul;
inline Tensor matmul(const SparseMatrix& a, const Tensor& b) { return a.times(b); }

}  // namespace reel::linalg
