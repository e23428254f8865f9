// What the product kernels share: a tile of totals in registers, and the operands' part in hand.
#if defined(REEL_GEMM_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef REEL_GEMM_INL
#undef REEL_GEMM_INL
#else
#define REEL_GEMM_INL
#endif

#include <reel/engine/kernels/gemm.hpp>
#include <reel/engine/kernels/simd-inl.hpp>

HWY_BEFORE_NAMESPACE();
namespace reel::kernels::HWY_NAMESPACE {

constexpr bool many_registers = HWY_TARGET == HWY_AVX3;  // 32, where the other targets have 16

template <class T, int Rows, int Width>
using Tile = std::array<std::array<Vector<T>, Width>, Rows>;

template <class T, int Rows, int Width>
HWY_INLINE Tile<T, Rows, Width> zero_tile() {
  Tile<T, Rows, Width> tile;
  REEL_UNROLL
  for (int i = 0; i < Rows * Width; ++i) tile[i / Width][i % Width] = splat(T{0});
  return tile;
}

// A few columns of C, over part of the depth.
template <class T>
struct Panel {
  std::array<const T*, Gemm::max_terms> a, b;
  const T* addend;
  T* c;
  int terms;
  Index rows, depth;
  Index last_lanes;  // how much of the last vector is real
  MatrixStrides a_strides, b_strides, addend_strides;
  Index c_row_stride;
};

// Points a panel at part of the depth. Later parts add to what the earlier ones left in C.
template <class T>
HWY_INLINE void aim(Panel<T>& p, const Gemm& g, const GemmData& data, Index k, Index column) {
  for (int term = 0; term < g.terms; ++term) {
    p.a[term] = static_cast<const T*>(data.a[term]) + k * g.a.column;
    p.b[term] = static_cast<const T*>(data.b[term]) + k * g.b.row + column * g.b.column;
  }
  p.c = static_cast<T*>(data.c) + column;
  p.addend = data.addend ? static_cast<const T*>(data.addend) + column * g.addend.column : nullptr;
  p.addend_strides = g.addend;
  if (k > 0) {
    p.addend = p.c;
    p.addend_strides = {g.c_row_stride, 1};
  }
  p.terms = g.terms;
  p.rows = g.rows;
  p.a_strides = g.a;
  p.b_strides = g.b;
  p.c_row_stride = g.c_row_stride;
}

}  // namespace reel::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
