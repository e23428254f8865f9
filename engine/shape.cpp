#include <fmt/format.h>

#include <algorithm>
#include <reel/engine/error.hpp>
#include <reel/engine/shape.hpp>

namespace reel {

Shape::Shape(std::initializer_list<Index> lengths) {
  for (Index length : lengths) push_back(length);
}

Shape Shape::filled(int rank, Index value) {
  Shape shape;
  for (int axis = 0; axis < rank; ++axis) shape.push_back(value);
  return shape;
}

bool Shape::operator==(const Shape& other) const {
  bool same = rank_ == other.rank_;
  for (int axis = 0; same && axis < rank_; ++axis) same = lengths_[axis] == other[axis];
  return same;
}

void Shape::push_back(Index length) {
  if (rank_ == max_rank) fail("shape", "a tensor has at most {} axes. Merge some.", max_rank);
  lengths_[rank_++] = length;
}

Shape Shape::with(int axis, Index length) const {
  Shape result = *this;
  result[axis] = length;
  return result;
}

Shape Shape::inserted(int axis, Index length) const {
  Shape result = *this;
  result.push_back(length);
  std::rotate(&result[axis], &result[rank_], &result[rank_] + 1);
  return result;
}

Shape Shape::without(int axis) const {
  Shape result = *this;
  std::copy(begin() + axis + 1, end(), &result[axis]);
  --result.rank_;
  return result;
}

Shape dense_strides(const Shape& shape) {
  Shape strides = shape;
  Index stride = 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= shape[axis];
  }
  return strides;
}

bool broadcasts_to(const Shape& from, const Shape& to) {
  return from.rank() <= to.rank() &&
         std::equal(from.begin(), from.end(), to.end() - from.rank(),
                    [](Index own, Index target) { return own == 1 || own == target; });
}

Shape broadcast_shapes(std::string_view operation, const Shape& left, const Shape& right) {
  const Shape& shorter = left.rank() < right.rank() ? left : right;
  Shape result = left.rank() < right.rank() ? right : left;
  const int added = result.rank() - shorter.rank();
  for (int axis = 0; axis < shorter.rank(); ++axis) {
    if (result[added + axis] == 1) result[added + axis] = shorter[axis];
  }
  if (!broadcasts_to(shorter, result)) {
    fail(operation,
         "needs shapes whose last axes are equal or 1, got {} and {}. "
         "Is a reshape or a transpose missing?",
         left, right);
  }
  return result;
}

int resolve_axis(std::string_view operation, Index axis, int rank) {
  if (axis < -rank || axis >= rank) {
    fail(operation, "got axis {} of a tensor with {} axes. Axes count from 0, or back from -1.",
         axis, rank);
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

std::string to_string(DType dtype) {
  return std::array{"bool", "int64", "float32", "float64"}[static_cast<int>(dtype)];
}

std::string to_string(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ", ")); }

std::string to_string(const Type& type) { return to_string(type.dtype) + to_string(type.shape); }

}  // namespace reel
