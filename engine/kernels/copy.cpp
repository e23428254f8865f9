#include <algorithm>
#include <reel/engine/kernels/axes.hpp>
#include <reel/engine/kernels/copy.hpp>
#include <reel/engine/kernels/loops.hpp>
#include <reel/engine/kernels/strips.hpp>
#include <reel/engine/kernels/threads.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reel/engine/kernels/copy.cpp"
#include <hwy/foreach_target.h>

#include <reel/engine/kernels/simd-inl.hpp>

HWY_BEFORE_NAMESPACE();
namespace reel::kernels::HWY_NAMESPACE {
namespace {

// One element at a time, with the longer side innermost.
template <class T>
void copy_elements(Patch patch, const T* from, T* to) {
  if (patch.width < 8 && patch.lines > patch.width) {
    patch = {patch.width,          patch.lines,   patch.from_step,
             patch.from_line_step, patch.to_step, patch.to_line_step};
  }
  for (Index line = 0; line < patch.lines; ++line) {
    const T* source = from + line * patch.from_line_step;
    T* target = to + line * patch.to_line_step;
    Index i = 0;
    for (; i + 4 <= patch.width;
         i += 4, source += 4 * patch.from_step, target += 4 * patch.to_step) {
      REEL_UNROLL
      for (int k = 0; k < 4; ++k) target[k * patch.to_step] = source[k * patch.from_step];
    }
    for (Index k = 0; i + k < patch.width; ++k)
      target[k * patch.to_step] = source[k * patch.from_step];
  }
}

#if HWY_TARGET != HWY_SCALAR
// Transposes squares whose side is one 128-bit vector. Zipping row i with row i + side / 2,
// log2(side) times over, transposes a square.
template <class T>
void copy_transposed(const Patch& patch, const T* from, T* to) {
  const hn::Full128<T> tag;
  constexpr Index side = 16 / sizeof(T);
  const Index lines = patch.lines / side * side;
  const Index width = patch.width / side * side;
  const Index from_step = patch.from_step;
  const Index to_line_step = patch.to_line_step;
  for (Index line = 0; line < lines; line += side) {
    for (Index column = 0; column < width; column += side) {
      std::array<hn::Vec128<T>, side> rows;
      REEL_UNROLL
      for (Index i = 0; i < side; ++i)
        rows[i] = hn::LoadU(tag, from + (column + i) * from_step + line);
      REEL_UNROLL
      for (Index round = 1; round < side; round *= 2) {
        const auto before = rows;
        REEL_UNROLL
        for (Index i = 0; i < side / 2; ++i) {
          rows[2 * i] = hn::InterleaveLower(tag, before[i], before[i + side / 2]);
          rows[2 * i + 1] = hn::InterleaveUpper(tag, before[i], before[i + side / 2]);
        }
      }
      REEL_UNROLL
      for (Index i = 0; i < side; ++i)
        hn::StoreU(rows[i], tag, to + (line + i) * to_line_step + column);
    }
  }
  copy_elements({lines, patch.width - width, 1, from_step, to_line_step, 1},
                from + width * from_step, to + width);
  copy_elements({patch.lines - lines, patch.width, 1, from_step, to_line_step, 1}, from + lines,
                to + lines * to_line_step);
}

// Lines of at least one vector. The last vector may overlap the one before.
template <class T>
void copy_reversed(const Patch patch, const T* from, T* to) {
  for (Index line = 0; line < patch.lines; ++line) {
    for (Index i = 0; i < patch.width; i += lanes<T>) {
      const Index at = std::min(i, patch.width - lanes<T>);
      store(hn::Reverse(Tag<T>(), load(from - at - (lanes<T> - 1))), to + at);
    }
    from += patch.from_line_step;
    to += patch.to_line_step;
  }
}
#endif

template <class T>
void copy_patch(const Patch& given, const void* source, void* target) {
  const Patch patch = given;  // a copy, so that the stores cannot alias it
  const T* from = static_cast<const T*>(source);
  T* to = static_cast<T*>(target);
  if (patch.width == 0) return;  // an empty tensor has no element to repeat
  if (patch.to_step == 1 && (patch.from_step == 0 || patch.from_step == 1)) {
    const Index whole = patch.width / lanes<T> * lanes<T>;
    const Index rest = patch.width - whole;
    for (Index line = 0; line < patch.lines; ++line) {
      if (patch.from_step == 0) {
        const Vector<T> value = splat(*from);
        for (Index i = 0; i < whole; i += lanes<T>) store(value, to + i);
        if (rest > 0) store_first(value, to + whole, rest);
      } else {
        for (Index i = 0; i < whole; i += lanes<T>) store(load(from + i), to + i);
        if constexpr (sizeof(T) == 1) {  // there is no masked load of bytes
          std::copy_n(from + whole, rest, to + whole);
        } else if (rest > 0) {
          store_first(load_first(from + whole, rest), to + whole, rest);
        }
      }
      from += patch.from_line_step;
      to += patch.to_line_step;
    }
    return;
  }
#if HWY_TARGET != HWY_SCALAR
  if constexpr (sizeof(T) > 1) {
    if (patch.to_step == 1 && patch.from_step == -1 && patch.width >= lanes<T>) {
      return copy_reversed(patch, from, to);
    }
    if (patch.to_step == 1 && patch.from_line_step == 1) return copy_transposed(patch, from, to);
  }
#endif
  copy_elements(patch, from, to);
}

}  // namespace

PatchCopy choose_patch_copy(DType dtype) {
  if (dtype == DType::float64) return copy_patch<double>;
  if (dtype == DType::float32) return copy_patch<float>;
  return dtype == DType::int64 ? copy_patch<Index> : copy_patch<std::uint8_t>;
}

}  // namespace reel::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reel::kernels {

HWY_EXPORT(choose_patch_copy);

PatchCopy patch_copy(DType dtype) { return HWY_DYNAMIC_DISPATCH(choose_patch_copy)(dtype); }

void copy(const View& from, const View& to) {
  constexpr Index patch_elements = 4096;
  const Index count = to.shape.elements();
  if (count == 0) return;
  if (count <= patch_elements && to.shape.rank() <= 1) {  // one line, with no axes to work out
    const Index step = from.shape.elements() == 1 ? 0 : from.strides[from.shape.rank() - 1];
    return patch_copy(to.dtype)({1, count, 0, step, 0, count == 1 ? 1 : to.strides[0]}, from.data,
                                to.data);
  }
  Shape shape = to.shape;
  std::array strides{to.strides, broadcast_strides(from, shape)};
  merge_axes(shape, strides, 2);
  auto& [to_strides, from_strides] = strides;
  const int last = shape.rank() - 1;
  const int line = last - 1;
  // A patch should span the source's fastest axis too, and not be so small that finding it costs
  // more than copying it.
  for (int axis = 0; axis < line; ++axis) {
    const bool enlarges =
        from_strides[line] != 1 && shape[line] * shape[last] < 256 && shape[axis] > shape[line];
    if (from_strides[axis] != 1 && !enlarges) continue;
    for (Shape* own : {&shape, &to_strides, &from_strides}) std::swap((*own)[axis], (*own)[line]);
  }

  // A patch that is transposed is kept square, so that both sides stay in the first-level cache.
  const Index width = std::min(shape[last], from_strides[last] > 1 ? 64 : patch_elements);
  const Index lines = std::min(shape[line], patch_elements / width);
  const Index across = ceil_divide(shape[last], width);
  const Index down = ceil_divide(shape[line], lines);
  const Index outer = shape.elements() / (shape[last] * shape[line]);
  const PatchCopy copy_patch = patch_copy(to.dtype);
  parallel_ranges(outer * down * across, lines * width, [&](Index begin, Index end) {
    for (Index patch = begin; patch < end; ++patch) {
      const Index column = patch % across * width;
      const Index row = patch / across % down * lines;
      const auto start = [&](const View& view, const Shape& own) {
        const Index offset = offset_of(patch / across / down, shape, own, line);
        return offset_by(view.data,
                         (offset + row * own[line] + column * own[last]) * size_of(view.dtype));
      };
      copy_patch({std::min(lines, shape[line] - row), std::min(width, shape[last] - column),
                  from_strides[line], from_strides[last], to_strides[line], to_strides[last]},
                 start(from, from_strides), start(to, to_strides));
    }
  });
}

void convert(const View& from, const View& to) {
  if (from.dtype == to.dtype) return copy(from, to);
  map(cast(from.dtype, to.dtype), {&from, 1}, to);
}

void fill_with_zeros(const View& to) {
  with_type(to.dtype, [&](auto zero) { copy(dense_view({to.dtype, {}}, &zero), to); });
}

std::vector<double> to_doubles(const View& from) {
  std::vector<double> values(from.shape.elements());
  convert(from, dense_view({DType::float64, from.shape}, values.data()));
  return values;
}

}  // namespace reel::kernels
#endif
