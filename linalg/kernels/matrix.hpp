// One matrix in memory, as the factorisation kernels see it.
#pragma once

#include <reel/engine/tensor.hpp>

namespace reel::linalg {

template <class T>
struct Matrix {
  T* data = nullptr;
  Index rows = 0;
  Index columns = 0;
  Index row_stride = columns;
  Index column_stride = 1;

  T& operator()(Index row, Index column) const {
    return data[row * row_stride + column * column_stride];
  }
  Matrix block(Index row, Index column, Index height, Index width) const {
    return {data + row * row_stride + column * column_stride, height, width, row_stride,
            column_stride};
  }
  Matrix transposed() const { return {data, columns, rows, column_stride, row_stride}; }
  View view() const { return {{dtype_of<T>, {rows, columns}}, {row_stride, column_stride}, data}; }
};

}  // namespace reel::linalg
