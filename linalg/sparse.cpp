#include <algorithm>
#include <numeric>
#include <reel/engine/error.hpp>
#include <reel/engine/kernels/memory.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/ops/floats.hpp>
#include <reel/linalg/kernels/sparse_product.hpp>
#include <reel/linalg/sparse.hpp>

namespace reel::linalg {
namespace {

using Indices = std::vector<Index>;

// C = A B for a sparse A. The gradient of B is A' G, and that of entry (i, j) is G[i] . B[j].
struct SparseProduct final : Op {
  enum Input : std::uint8_t { values, dense, rows, columns, by_row, by_column = by_row + 3 };

  std::string_view name() const override { return "sparse_matmul"; }
  Types shape_rule(const Tensors& inputs) const override {
    for (std::size_t i = rows; i < inputs.size(); ++i) {
      const bool has_entries =
          i == by_row || i == by_column || inputs[i].shape() == inputs[values].shape();
      if (inputs[i].dtype() != DType::int64 || !has_entries) fail_damaged();
    }
    return {{inputs[dense].dtype(), {inputs[by_row].size() - 1, inputs[dense].shape(1)}}};
  }
  void run(Views inputs, Views outputs) const override {
    if (!multiply_sparse(inputs.subspan(by_row, 3), inputs[values], inputs[dense], outputs[0])) {
      fail_damaged();
    }
  }
  Tensors backward(const Backward& step) const override {
    const Tensors& inputs = step.inputs;
    Tensors parts(inputs.size());
    if (step.needs(values)) {
      parts[values] =
          sum(gather(step.gradient(), inputs[rows]) * gather(inputs[dense], inputs[columns]), 1);
    }
    if (step.needs(dense)) {
      Tensors transposed = inputs;
      transposed[dense] = step.gradient();
      std::swap(transposed[rows], transposed[columns]);
      std::rotate(transposed.begin() + by_row, transposed.begin() + by_column, transposed.end());
      parts[dense] = call(the_op<SparseProduct>(), transposed)[0];
    }
    return parts;
  }

  [[noreturn]] static void fail_damaged() {
    fail("sparse_matmul", "the matrix's positions do not fit it. Was it read from a damaged file?");
  }
};

Indices checked_positions(std::string_view what, const Tensor& positions, Index length) {
  Indices numbers = positions.to_vector<Index>();
  for (const Index position : numbers) {
    if (position >= 0 && position < length) continue;
    fail("SparseMatrix", "needs {} from 0 to {}, got {}.", what, length - 1, position);
  }
  return numbers;
}

struct Sorted {
  Indices starts, order;
};

// A stable counting sort of the entries listed in `order`, by their keys.
Sorted sort_by(const Indices& keys, Index key_count, const Indices& order) {
  kernels::checked_bytes({DType::int64, {key_count}});
  Sorted sorted{Indices(key_count + 1), Indices(order.size())};
  for (const Index key : keys) ++sorted.starts[key + 1];
  std::partial_sum(sorted.starts.begin(), sorted.starts.end(), sorted.starts.begin());
  Indices next = sorted.starts;
  for (const Index entry : order) sorted.order[next[keys[entry]]++] = entry;
  return sorted;
}

Indices in_order(std::size_t count) { return arange(static_cast<Index>(count)).to_vector<Index>(); }

SparseMatrix::Pattern compress(const Indices& rows, Index row_count, const Tensor& columns) {
  const Sorted sorted = sort_by(rows, row_count, in_order(rows.size()));
  const Tensor order = tensor(sorted.order);
  return {tensor(sorted.starts), gather(columns, order), order};
}

}  // namespace

SparseMatrix::SparseMatrix(const Tensor& rows, const Tensor& columns, const Tensor& values,
                           const Shape& shape) {
  if (shape.rank() != 2) fail("SparseMatrix", "needs a shape of two axes, got {}.", shape);
  if (values.rank() != 1 || rows.type() != Type{DType::int64, values.shape()} ||
      columns.type() != rows.type()) {
    fail("SparseMatrix",
         "needs int64 rows and columns, and values, of one length, got {}, {} and {}.", rows.type(),
         columns.type(), values.type());
  }
  const Indices row = checked_positions("rows", rows, shape[0]);
  const Indices column = checked_positions("columns", columns, shape[1]);
  const Indices by_column = sort_by(column, shape[1], in_order(row.size())).order;

  Indices kept_rows;
  Indices kept_columns;
  Indices places(row.size());
  for (const Index given : sort_by(row, shape[0], by_column).order) {
    if (kept_rows.empty() || kept_rows.back() != row[given] ||
        kept_columns.back() != column[given]) {
      kept_rows.push_back(row[given]);
      kept_columns.push_back(column[given]);
    }
    places[given] = std::ssize(kept_rows) - 1;
  }
  const Tensor floats = as_floats(values);
  values_ = scatter_add(floats, tensor(places), std::ssize(kept_rows));
  rows_ = tensor(kept_rows);
  columns_ = tensor(kept_columns);
  by_row_ = compress(kept_rows, shape[0], columns_);
  by_column_ = compress(kept_columns, shape[1], rows_);
}

SparseMatrix SparseMatrix::from_dense(const Tensor& a) {
  if (a.rank() != 2) fail("SparseMatrix::from_dense", "needs a matrix, got {}.", a.shape());
  const std::vector<double> numbers = a.to_vector();
  Indices rows;
  Indices columns;
  for (Index at = 0; at < a.size(); ++at) {
    if (numbers[at] == 0) continue;
    rows.push_back(at / a.shape(1));
    columns.push_back(at % a.shape(1));
  }
  const Tensor values = gather(flatten(a), tensor(rows) * a.shape(1) + tensor(columns));
  return {tensor(rows), tensor(columns), values, a.shape()};
}

SparseMatrix SparseMatrix::with_values(const Tensor& values) const {
  if (values.shape() != values_.shape() || !is_floating(values.dtype())) {
    fail("with_values", "needs {} floats, one for each entry, got {}.", entries(), values.type());
  }
  SparseMatrix result = *this;
  result.values_ = values;
  return result;
}

SparseMatrix SparseMatrix::transposed() const {
  SparseMatrix result = *this;
  std::swap(result.rows_, result.columns_);
  std::swap(result.by_row_, result.by_column_);
  return result;
}

Tensor SparseMatrix::to_dense() const {
  return reshape(scatter_add(values_, rows_ * shape()[1] + columns_, shape().elements()), shape());
}

Tensor SparseMatrix::times(const Tensor& dense) const {
  if (dense.rank() == 0 || dense.shape(0) != shape()[1]) {
    fail("matmul", "needs a sparse [m, k] and a dense [k, ...], got {} and {}. {}", shape(),
         dense.shape(), "Is a transpose missing?");
  }
  if (dense.rank() != 2) {
    const Tensor flat = reshape(dense, {dense.shape(0), dense.shape().without(0).elements()});
    return reshape(times(flat), dense.shape().with(0, shape()[0]));
  }
  const DType dtype = std::max(values_.dtype(), dense.dtype());
  return call(
      the_op<SparseProduct>(),
      {cast(values_, dtype), cast(dense, dtype), rows_, columns_, by_row_.starts, by_row_.columns,
       by_row_.order, by_column_.starts, by_column_.columns, by_column_.order})[0];
}

}  // namespace reel::linalg
