#include <algorithm>
#include <cmath>
#include <limits>
#include <reel/engine/error.hpp>
#include <reel/engine/kernels/axes.hpp>
#include <reel/engine/kernels/copy.hpp>
#include <reel/engine/kernels/indexing.hpp>
#include <reel/engine/kernels/loops.hpp>
#include <reel/engine/kernels/threads.hpp>

namespace reel::kernels {
namespace {

// Calls visit(table elements, picked elements, count) for dense runs that cover every pair.
template <class T, class Visit>
void for_each_pair(std::string_view operation, const View& table, const View& indices, int axis,
                   const View& picked, bool parallel, const Visit& visit) {
  if (picked.shape.elements() == 0) return;
  Shape shape = picked.shape;
  std::array strides{picked.strides, broadcast_strides(indices, shape),
                     table.strides.with(axis, 0)};
  merge_axes(shape, strides, 1);
  const int last = shape.rank() - 1;
  const Index width = shape[last];
  const Index picked_step = strides[0][last];
  const Index index_step = strides[1][last];
  const Index table_step = strides[2][last];
  const Index length = table.shape[axis];
  const Index axis_stride = table.strides[axis];
  const auto place = [&](Index index) {
    if (index < -length || index >= length) {
      fail(operation, "index {} is outside axis {}, of length {}.", index, axis, length);
    }
    return (index < 0 ? index + length : index) * axis_stride;
  };
  parallel_ranges(shape.elements() / width, parallel ? width : 0, [&](Index begin, Index end) {
    for (Index line = begin; line < end; ++line) {
      T* element = picked.as<T>() + offset_of(line, shape, strides[0], last);
      const Index* index = indices.as<Index>() + offset_of(line, shape, strides[1], last);
      T* entry = table.as<T>() + offset_of(line, shape, strides[2], last);
      if (index_step == 0 && picked_step == 1 && table_step == 1) {  // whole rows, which vectorise
        if (last == 1 &&
            line + 16 < end) {  // rows are picked at random, so the processor cannot guess
          const Index ahead = index[16 * strides[1][0]];
          if (ahead >= 0 && ahead < length) __builtin_prefetch(entry + ahead * axis_stride);
        }
        visit(entry + place(*index), element, width);
      } else {
        for (Index i = 0; i < width; ++i) {
          visit(entry + place(index[i * index_step]) + i * table_step, element + i * picked_step,
                1);
        }
      }
    }
  });
}

}  // namespace

void gather(const View& table, const View& indices, int axis, const View& picked) {
  with_type(table.dtype, [&]<class T>(T) {
    for_each_pair<T>(
        "gather", table, indices, axis, picked, true,
        [](const T* entries, T* elements, Index count) { std::copy_n(entries, count, elements); });
  });
}

void scatter_add(const View& picked, const View& indices, int axis, const View& table) {
  fill_with_zeros(table);
  with_type(table.dtype, [&]<class T>(T) {
    const auto add_run = [loop = add(table.dtype)](T* entries, const T* elements, Index count) {
      if (count >= 16)
        return loop(count, entries, std::array<const void*, 2>{entries, elements}.data());
      for (Index i = 0; i < count; ++i) entries[i] += elements[i];
    };
    for_each_pair<T>("scatter_add", table, indices, axis, picked, false, add_run);
  });
}

void scatter_max(const View& picked, const View& indices, int axis, const View& table) {
  with_type(table.dtype, [&]<class T>(T) {
    T lowest = -std::numeric_limits<T>::infinity();
    copy(dense_view({table.dtype, {}}, &lowest), table);
    const auto raise_run = [](T* entries, const T* elements, Index count) {
      for (Index i = 0; i < count; ++i) {
        entries[i] =
            ((elements[i] > entries[i]) | std::isnan(elements[i])) ? elements[i] : entries[i];
      }
    };
    for_each_pair<T>("scatter_max", table, indices, axis, picked, false, raise_run);
  });
}

}  // namespace reel::kernels
