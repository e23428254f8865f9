// What a tensor is apart from its numbers: an element type and a length for each axis.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <type_traits>

namespace reel {

using Index = std::int64_t;

// In order of promotion: mixing two gives the later one.
enum class DType : std::uint8_t { boolean, int64, float32, float64 };

constexpr bool is_floating(DType dtype) { return dtype >= DType::float32; }

// Turns a run-time dtype into a compile-time type: calls `function` with a zero of that type.
template <class Function>
constexpr decltype(auto) with_type(DType dtype, Function&& function) {
  if (dtype == DType::float64) return function(double{});
  if (dtype == DType::float32) return function(float{});
  if (dtype == DType::int64) return function(Index{});
  return function(bool{});
}

template <class T>
constexpr DType dtype_of = std::is_same_v<T, bool>    ? DType::boolean
                           : std::is_integral_v<T>    ? DType::int64
                           : std::is_same_v<T, float> ? DType::float32
                                                      : DType::float64;

constexpr Index size_of(DType dtype) {
  return with_type(dtype, [](auto zero) { return static_cast<Index>(sizeof zero); });
}

// One integer per axis, stored in place. It holds lengths, strides and lists of axes.
class Shape {
 public:
  static constexpr int max_rank = 8;

  Shape() = default;
  Shape(std::initializer_list<Index> lengths);
  static Shape filled(int rank, Index value);

  int rank() const { return rank_; }
  Index elements() const {
    Index product = 1;
    for (Index length : *this) product *= length;
    return product;
  }
  Index& operator[](Index axis) { return lengths_[axis]; }
  Index operator[](Index axis) const { return lengths_[axis]; }
  const Index* begin() const { return lengths_.data(); }
  const Index* end() const { return lengths_.data() + rank_; }
  bool operator==(const Shape& other) const;

  void push_back(Index length);
  Shape with(int axis, Index length) const;      // one length replaced
  Shape inserted(int axis, Index length) const;  // one axis more
  Shape without(int axis) const;                 // one axis fewer

 private:
  std::array<Index, max_rank> lengths_{};
  int rank_ = 0;
};

struct Type {
  DType dtype = DType::float64;
  Shape shape;

  Index bytes() const { return shape.elements() * size_of(dtype); }
  bool operator==(const Type&) const = default;
};

// Row-major strides: a step along an axis skips all the elements of the later axes.
Shape dense_strides(const Shape& shape);

// NumPy's rule: line the shapes up at their last axes; a length of 1 stretches to fit the other.
Shape broadcast_shapes(std::string_view operation, const Shape& left, const Shape& right);
bool broadcasts_to(const Shape& from, const Shape& to);

// Checks an axis, and counts a negative one from the end.
int resolve_axis(std::string_view operation, Index axis, int rank);

std::string to_string(DType dtype);
std::string to_string(const Shape& shape);
std::string to_string(const Type& type);

}  // namespace reel
