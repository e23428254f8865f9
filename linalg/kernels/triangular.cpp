#include <cblas.h>

#include <reel/engine/kernels/gemm.hpp>
#include <reel/engine/kernels/memory.hpp>
#include <reel/engine/kernels/threads.hpp>
#include <reel/linalg/kernels/triangular.hpp>
#include <utility>

extern "C" int LAPACKE_spotrf_work(int, char, int, float*, int);
extern "C" int LAPACKE_dpotrf_work(int, char, int, double*, int);

namespace reel::linalg {

template <class T>
Index factor_in_place(Matrix<T> a) {
  kernels::keep_blas_serial();
  const auto routine =
      std::get<sizeof(T) / 8>(std::pair{&LAPACKE_spotrf_work, &LAPACKE_dpotrf_work});
  return a.rows == 0 ? 0 : routine(CblasColMajor, 'U', a.rows, a.data, a.row_stride);
}

template <class T>
void solve_in_place(Matrix<T> triangle, bool upper, Matrix<T> b) {
  if (b.rows == 0) return;
  const auto routine = std::get<sizeof(T) / 8>(std::pair{&cblas_strsm, &cblas_dtrsm});
  const bool transposed = triangle.column_stride != 1;
  constexpr Index width = 256;
  kernels::parallel_for(kernels::ceil_divide(b.columns, width), [&](Index panel) {
    kernels::keep_blas_serial();
    routine(CblasRowMajor, CblasLeft, upper != transposed ? CblasUpper : CblasLower,
            transposed ? CblasTrans : CblasNoTrans, CblasNonUnit, b.rows,
            std::min(width, b.columns - panel * width), 1, triangle.data,
            transposed ? triangle.column_stride : triangle.row_stride, &b(0, panel * width),
            b.row_stride);
  });
}

template <class T>
void invert_from_factor(Matrix<T> factor, Matrix<T> inverse) {
  for (Index i = 0; i < inverse.rows; ++i) {
    for (Index j = 0; j < inverse.rows; ++j) inverse(i, j) = i == j ? 1 : 0;
  }
  solve_in_place(factor, false, inverse);
  solve_in_place(factor.transposed(), true, inverse);
}

template Index factor_in_place(Matrix<float>);
template Index factor_in_place(Matrix<double>);
template void solve_in_place(Matrix<float>, bool, Matrix<float>);
template void solve_in_place(Matrix<double>, bool, Matrix<double>);
template void invert_from_factor(Matrix<float>, Matrix<float>);
template void invert_from_factor(Matrix<double>, Matrix<double>);

}  // namespace reel::linalg
