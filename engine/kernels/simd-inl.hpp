// What the vector kernels share. Highway includes it once per target, hence the toggling guard.
#if defined(REEL_SIMD_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef REEL_SIMD_INL
#undef REEL_SIMD_INL
#else
#define REEL_SIMD_INL
#endif

#include <hwy/highway.h>

#include <reel/engine/shape.hpp>

HWY_BEFORE_NAMESPACE();
namespace reel::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::ScalableTag<T>;
template <class T>
using Vector = hn::Vec<Tag<T>>;
template <class T>
constexpr Index lanes = hn::MaxLanes(Tag<T>());

template <class T>
HWY_INLINE Vector<T> load(const T* from) {
  return hn::LoadU(Tag<T>(), from);
}
template <class T>
HWY_INLINE void store(Vector<T> vector, T* to) {
  hn::StoreU(vector, Tag<T>(), to);
}
template <class T>
HWY_INLINE Vector<T> splat(T value) {
  return hn::Set(Tag<T>(), value);
}

// Stops the compiler from loading a vector again for each of its uses.
template <class V>
HWY_INLINE void keep_in_register([[maybe_unused]] V& vector) {
#if HWY_ARCH_X86
  asm("" : "+v"(vector.raw));
#endif
}

// The first `count` lanes, and zeros. Memory beyond them is not touched.
template <class T>
HWY_INLINE Vector<T> load_first(const T* from, Index count) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  return hn::MaskedLoad(hn::FirstN(Tag<T>(), count), Tag<T>(), from);
#else
  std::array<T, lanes<T>> buffer{};
  for (Index i = 0; i < lanes<T>; ++i) buffer[i] = i < count ? from[i] : T{};
  return load(buffer.data());
#endif
}

// Stores a half, a quarter and so on, as the bits of `count` say: AVX2's masked store is slow.
template <class D>
HWY_INLINE void store_halves(D tag, hn::Vec<D> vector, hn::TFromD<D>* to, Index count) {
  constexpr Index half = hn::MaxLanes(D()) / 2;
  if (count >= Index{hn::MaxLanes(D())}) return hn::StoreU(vector, tag, to);
#if HWY_TARGET != HWY_SCALAR
  if constexpr (half > 0) {
    const hn::Half<D> narrow;
    if (count < half) return store_halves(narrow, hn::LowerHalf(narrow, vector), to, count);
    hn::StoreU(hn::LowerHalf(narrow, vector), narrow, to);
    store_halves(narrow, hn::UpperHalf(narrow, vector), to + half, count - half);
  }
#else
  static_cast<void>(half);
#endif
}

template <class T>
HWY_INLINE void store_first(Vector<T> vector, T* to, Index count) {
#if HWY_TARGET == HWY_AVX3
  hn::BlendedStore(vector, hn::FirstN(Tag<T>(), count), Tag<T>(), to);
#else
  store_halves(Tag<T>(), vector, to, count);
#endif
}

}  // namespace reel::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

// Loops over a register tile must be unrolled for the tile to stay in registers.
#define REEL_UNROLL _Pragma("GCC unroll 32")

#endif
