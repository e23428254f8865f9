#include <cmath>
#include <limits>
#include <reel/engine/error.hpp>
#include <reel/engine/kernels/axes.hpp>
#include <reel/engine/kernels/copy.hpp>
#include <reel/engine/kernels/indexing.hpp>
#include <reel/engine/kernels/threads.hpp>

namespace reel::kernels {
namespace {

// Calls visit(table element, picked element) for every pair.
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
        entry += place(*index);
        for (Index i = 0; i < width; ++i) visit(entry[i], element[i]);
      } else {
        for (Index i = 0; i < width; ++i) {
          visit(entry[place(index[i * index_step]) + i * table_step], element[i * picked_step]);
        }
      }
    }
  });
}

}  // namespace

void gather(const View& table, const View& indices, int axis, const View& picked) {
  with_type(table.dtype, [&]<class T>(T) {
    for_each_pair<T>("gather", table, indices, axis, picked, true,
                     [](const T& entry, T& element) { element = entry; });
  });
}

void scatter_add(const View& picked, const View& indices, int axis, const View& table) {
  fill_with_zeros(table);
  with_type(table.dtype, [&]<class T>(T) {
    for_each_pair<T>("scatter_add", table, indices, axis, picked, false,
                     [](T& entry, const T& element) { entry += element; });
  });
}

void scatter_max(const View& picked, const View& indices, int axis, const View& table) {
  with_type(table.dtype, [&]<class T>(T) {
    T lowest = -std::numeric_limits<T>::infinity();
    copy(dense_view({table.dtype, {}}, &lowest), table);
    for_each_pair<T>("scatter_max", table, indices, axis, picked, false,
                     [](T& entry, const T& element) {
                       entry = (element > entry) | std::isnan(element) ? element : entry;
                     });
  });
}

}  // namespace reel::kernels
