#include <Random123/philox.h>

#include <algorithm>
#include <limits>
#include <reel/engine/kernels/memory.hpp>
#include <reel/engine/kernels/random_bits.hpp>
#include <reel/engine/kernels/threads.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reel/engine/kernels/random_bits.cpp"
#include <hwy/foreach_target.h>

#include <reel/engine/kernels/simd-inl.hpp>

HWY_BEFORE_NAMESPACE();
namespace reel::kernels::HWY_NAMESPACE {
namespace {

using Word = std::uint64_t;
constexpr Index blocks_at_once = 16;
using Words = std::array<Word, 4 * blocks_at_once>;

#if HWY_TARGET == HWY_AVX3
struct WideProduct {
  Vector<Word> high, low;
};

// Vectors multiply only 32 bits by 32, so this is long multiplication with two digits.
HWY_INLINE WideProduct multiply_wide(Vector<Word> x, Word factor) {
  const auto times = [](Vector<Word> a, Word b) HWY_ATTR {
    const Tag<std::uint32_t> digits;
    return hn::MulEven(hn::BitCast(digits, a), hn::BitCast(digits, splat(b)));
  };
  const Vector<Word> digit = splat(Word{0xffffffff});
  const Vector<Word> upper = hn::ShiftRight<32>(x);
  const Vector<Word> least = times(x, factor);
  const Vector<Word> cross = hn::Add(times(upper, factor), hn::ShiftRight<32>(least));
  const Vector<Word> middle = hn::Add(times(x, factor >> 32), hn::And(cross, digit));
  const Vector<Word> carries = hn::Add(hn::ShiftRight<32>(cross), hn::ShiftRight<32>(middle));
  return {hn::Add(times(upper, factor >> 32), carries),
          hn::OrAnd(hn::ShiftLeft<32>(middle), least, digit)};
}

// One block in each lane, and two vectors of them side by side to hide the latency of a round.
HWY_INLINE void philox_vectors(Word key, Word stream, Word draw, Index first, Words& words) {
  std::array<std::array<Vector<Word>, 4>, blocks_at_once / lanes<Word>> counters;
  for (Index block = first; auto& counter : counters) {
    counter = {hn::Iota(Tag<Word>(), block), splat(draw), splat(Word{0}), splat(Word{0})};
    block += lanes<Word>;
  }
  for (int round = 0; round < 10; ++round, key += PHILOX_W64_0, stream += PHILOX_W64_1) {
    REEL_UNROLL
    for (auto& counter : counters) {
      const WideProduct a = multiply_wide(counter[0], PHILOX_M4x64_0);
      const WideProduct b = multiply_wide(counter[2], PHILOX_M4x64_1);
      counter = {hn::Xor(b.high, hn::Xor(counter[1], splat(key))), b.low,
                 hn::Xor(a.high, hn::Xor(counter[3], splat(stream))), a.low};
    }
  }
  for (Word* next = words.data(); const auto& counter : counters) {
    hn::StoreInterleaved4(counter[0], counter[1], counter[2], counter[3], Tag<Word>(), next);
    next += 4 * lanes<Word>;
  }
}
#endif

// Narrower vectors, or a few blocks, are no match for the scalar 64-bit multiplication.
HWY_INLINE void philox(Word key, Word stream, Word draw, Index first, Index count, Words& words) {
#if HWY_TARGET == HWY_AVX3
  if (count > 4) return philox_vectors(key, stream, draw, first, words);
#endif
  for (Index i = 0; i < count; ++i) {
    const auto bits =
        r123::Philox4x64{}({{static_cast<Word>(first + i), draw, 0, 0}}, {{key, stream}});
    std::copy_n(bits.data(), 4, &words[4 * i]);
  }
}

// The leading bits become the fraction of a number in [1, 2), from which the float just below 1 is
// taken. That is exact, and leaves the middle of a cell.
template <class T>
HWY_INLINE void to_uniform(const Words& words, T* values, Index count) {
  using Bits = hwy::MakeUnsigned<T>;
  constexpr int spare_bits = 8 * sizeof(T) - (std::numeric_limits<T>::digits - 1);
  const Vector<T> below_one = splat(1 - std::numeric_limits<T>::epsilon() / 2);
  for (Index i = 0; i < count; i += lanes<T>) {
    const Vector<Bits> bits = load(reinterpret_cast<const Bits*>(words.data()) + i);
    const Vector<T> fraction = hn::BitCast(Tag<T>(), hn::ShiftRight<spare_bits>(bits));
    store_first(hn::Sub(hn::Or(fraction, splat(T{1})), below_one), values + i,
                std::min(lanes<T>, count - i));
  }
}

}  // namespace

void fill_blocks(Index key, Index stream, Index draw, const View& values, Index begin, Index end) {
  const Index per_block = 32 / size_of(values.dtype);
  const Index total = values.shape.elements();
  Words words{};
  for (Index block = begin; block < end; block += blocks_at_once) {
    const Index blocks = std::min(blocks_at_once, end - block);
    philox(key, stream, draw, block, blocks, words);
    const Index first = block * per_block;
    const Index count = std::min(blocks * per_block, total - first);
    if (values.dtype == DType::float32) to_uniform(words, values.as<float>() + first, count);
    if (values.dtype == DType::float64) to_uniform(words, values.as<double>() + first, count);
    if (values.dtype == DType::int64) std::copy_n(words.data(), count, values.as<Index>() + first);
  }
}

}  // namespace reel::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reel::kernels {

HWY_EXPORT(fill_blocks);
void fill_random(Index key, Index stream, Index draw, const View& values) {
  parallel_ranges(ceil_divide(values.bytes(), 32), 24, [&](Index begin, Index end) {
    HWY_DYNAMIC_DISPATCH(fill_blocks)(key, stream, draw, values, begin, end);
  });
}

}  // namespace reel::kernels
#endif
