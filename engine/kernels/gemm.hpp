// Matrix products on one thread: C = addend + A[0] B[0] + A[1] B[1] + ...
#pragma once

#include <reel/engine/shape.hpp>

namespace reel::kernels {

struct MatrixStrides {
  Index row = 0;
  Index column = 0;

  MatrixStrides transposed() const { return {column, row}; }
  bool operator==(const MatrixStrides&) const = default;
};

// The layouts: A is [rows, depth] and B is [depth, columns] in every term, with any strides.
// C's columns are adjacent.
struct Gemm {
  static constexpr int max_terms = 8;
  Index rows = 0;
  Index columns = 0;
  Index depth = 0;
  int terms = 1;
  MatrixStrides a, b, addend;
  Index c_row_stride = 0;
  bool streams_a = false;  // A is a table far larger than the cache, read from start to end
};

struct GemmData {
  std::array<const void*, Gemm::max_terms> a, b;
  const void* addend;  // may be null, or C itself
  void* c;
};

using GemmKernel = void (*)(const Gemm& gemm, const GemmData& data);

// Reel's own kernels, for small and skinny shapes. Each element's bits depend on the strides and
// the depth only, so threads may cut the rows and columns as they like.
GemmKernel own_gemm(DType dtype, const Gemm& gemm);

// The one of them that needs A's rows and B's columns to be contiguous.
GemmKernel dot_gemm(DType dtype);

// OpenBLAS; null if it cannot take these strides.
GemmKernel blas_gemm(DType dtype, const Gemm& gemm);

// While one exists, OpenBLAS and LAPACK stay on this thread. They go by OpenMP's thread count,
// which the user's own loops get back afterwards.
class SerialBlas {
 public:
  SerialBlas();
  ~SerialBlas();
  SerialBlas(const SerialBlas&) = delete;
  SerialBlas& operator=(const SerialBlas&) = delete;

 private:
  int users_count_;
};

}  // namespace reel::kernels
