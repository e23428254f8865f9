#include <algorithm>
#include <limits>
#include <reel/engine/kernels/loops.hpp>
#include <reel/engine/kernels/memory.hpp>
#include <reel/engine/kernels/softmax.hpp>
#include <reel/engine/kernels/threads.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reel/engine/kernels/softmax.cpp"
#include <hwy/foreach_target.h>

#include <reel/engine/kernels/simd-inl.hpp>

HWY_BEFORE_NAMESPACE();
namespace reel::kernels::HWY_NAMESPACE {
namespace {

// Calls visit(read, write) for each vector of a row. Beyond the end, `read` gives `filler`.
template <class T, class Visit>
HWY_INLINE void for_each_vector(Index width, T filler, const Visit& visit) {
  Index i = 0;
  for (; i + lanes<T> <= width; i += lanes<T>) {
    visit([&](const T* row) HWY_ATTR { return load(row + i); },
          [&](Vector<T> vector, T* row) HWY_ATTR { store(vector, row + i); });
  }
  if (const Index rest = width - i; rest > 0) {
    const auto inside = hn::FirstN(Tag<T>(), rest);
    visit([&](const T* row)
              HWY_ATTR { return hn::IfThenElse(inside, load_first(row + i, rest), splat(filler)); },
          [&](Vector<T> vector, T* row) HWY_ATTR { store_first(vector, row + i, rest); });
  }
}

// A NaN may be lost from the maximum, but not from the sum.
template <class T>
void softmax_of(Index rows, Index width, const T* x, T* y) {
  constexpr T lowest = -std::numeric_limits<T>::infinity();
  for (Index at = 0; at < rows * width; at += width) {
    Vector<T> peak = splat(lowest);
    for_each_vector(width, lowest,
                    [&](auto read, auto) HWY_ATTR { peak = hn::Max(peak, read(x + at)); });
    peak = hn::MaxOfLanes(Tag<T>(), peak);
    for_each_vector(width, T{0}, [&](auto read, auto write) HWY_ATTR {
      write(hn::Sub(read(x + at), peak), y + at);
    });
  }
  kernels::exp(dtype_of<T>)(rows * width, y, std::array<const void*, 1>{y}.data());
  for (T* row = y; row < y + rows * width; row += width) {
    Vector<T> total = splat(T{0});
    for_each_vector(width, T{0},
                    [&](auto read, auto) HWY_ATTR { total = hn::Add(total, read(row)); });
    const Vector<T> scale = splat(1 / hn::GetLane(hn::SumOfLanes(Tag<T>(), total)));
    for_each_vector(width, T{0},
                    [&](auto read, auto write) HWY_ATTR { write(hn::Mul(read(row), scale), row); });
  }
}

template <class T>
void gradient_of(Index rows, Index width, const T* y, const T* g, T* result) {
  for (Index at = 0; at < rows * width; at += width) {
    Vector<T> mean = splat(T{0});
    for_each_vector(width, T{0}, [&](auto read, auto) HWY_ATTR {
      mean = hn::MulAdd(read(y + at), read(g + at), mean);
    });
    mean = hn::SumOfLanes(Tag<T>(), mean);
    for_each_vector(width, T{0}, [&](auto read, auto write) HWY_ATTR {
      write(hn::Mul(read(y + at), hn::Sub(read(g + at), mean)), result + at);
    });
  }
}

}  // namespace

void softmax_run(DType dtype, Index rows, Index width, const void* a, const void* g, void* result) {
  const auto run = [&]<class T>(T) {
    const auto* first = static_cast<const T*>(a);
    if (!g) return softmax_of(rows, width, first, static_cast<T*>(result));
    gradient_of(rows, width, first, static_cast<const T*>(g), static_cast<T*>(result));
  };
  dtype == DType::float32 ? run(float{}) : run(double{});
}

}  // namespace reel::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reel::kernels {

HWY_EXPORT(softmax_run);

void softmax_rows(DType dtype, Index rows, Index width, const void* a, const void* g,
                  void* result) {
  if (width == 0) return;
  const Index run = ceil_divide(2048, width);  // rows that stay in the first-level cache
  parallel_ranges(rows, 4 * width, [&](Index begin, Index end) {
    for (Index row = begin; row < end; row += run) {
      const Index bytes = row * width * size_of(dtype);
      HWY_DYNAMIC_DISPATCH(softmax_run)
      (dtype, std::min(run, end - row), width, offset_by(a, bytes),
       g ? offset_by(g, bytes) : nullptr, offset_by(result, bytes));
    }
  });
}

}  // namespace reel::kernels
#endif
