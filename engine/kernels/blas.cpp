// Large products go to OpenBLAS, one thread per call: its own threads would compete with Reel's,
// and its bits depend on how many it uses.
#include <cblas.h>
#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <optional>
#include <reel/engine/kernels/copy.hpp>
#include <reel/engine/kernels/gemm.hpp>
#include <reel/engine/kernels/machine.hpp>

// The OpenMP build of OpenBLAS reads this per-thread setting on every call.
extern "C" void omp_set_num_threads(int count);
extern "C" int omp_get_max_threads();

namespace reel {
namespace kernels {
namespace {

struct BlasLayout {
  CBLAS_TRANSPOSE transpose;
  blasint leading;
};

std::optional<BlasLayout> blas_layout(MatrixStrides strides, Index rows, Index columns) {
  if (std::max({strides.row, strides.column, rows, columns}) >
      std::numeric_limits<blasint>::max()) {
    return std::nullopt;
  }
  if (strides.column == 1 && strides.row >= columns) {
    return BlasLayout{CblasNoTrans, static_cast<blasint>(strides.row)};
  }
  if (strides.row == 1 && strides.column >= rows) {
    return BlasLayout{CblasTrans, static_cast<blasint>(strides.column)};
  }
  return std::nullopt;
}

template <class T, auto Routine>
void call_blas(const Gemm& g, const GemmData& data) {
  const SerialBlas serial;
  if (data.addend && data.addend != data.c) {
    patch_copy(dtype_of<T>)({g.rows, g.columns, g.addend.row, g.addend.column, g.c_row_stride, 1},
                            data.addend, data.c);
  }
  const BlasLayout a = blas_layout(g.a, g.rows, g.depth).value_or(BlasLayout{});
  const BlasLayout b = blas_layout(g.b, g.depth, g.columns).value_or(BlasLayout{});
  for (int term = 0; term < g.terms; ++term) {
    Routine(CblasRowMajor, a.transpose, b.transpose, static_cast<blasint>(g.rows),
            static_cast<blasint>(g.columns), static_cast<blasint>(g.depth), 1,
            static_cast<const T*>(data.a[term]), a.leading, static_cast<const T*>(data.b[term]),
            b.leading, data.addend || term > 0 ? 1 : 0, static_cast<T*>(data.c),
            static_cast<blasint>(g.c_row_stride));
  }
}

}  // namespace

SerialBlas::SerialBlas() : users_count_(omp_get_max_threads()) { omp_set_num_threads(1); }
SerialBlas::~SerialBlas() { omp_set_num_threads(users_count_); }

GemmKernel blas_gemm(DType dtype, const Gemm& g) {
  if (!blas_layout(g.a, g.rows, g.depth) || !blas_layout(g.b, g.depth, g.columns) ||
      !blas_layout({g.c_row_stride, 1}, g.rows, g.columns)) {
    return nullptr;
  }
  return dtype == DType::float32 ? call_blas<float, cblas_sgemm> : call_blas<double, cblas_dgemm>;
}

}  // namespace kernels

std::string blas_description() {
  const std::string_view configuration = openblas_get_config();  // "OpenBLAS 0.3.21 NO_LAPACKE ..."
  const auto version_end = configuration.find(' ', configuration.find(' ') + 1);
  return fmt::format("{}, {} kernel", configuration.substr(0, version_end),
                     openblas_get_corename());
}

}  // namespace reel
