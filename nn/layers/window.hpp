// How a convolution or a pooling slides over the middle axes of [rows, lengths..., channels].
#pragma once

#include <reel/engine/tensor.hpp>
#include <tuple>

namespace reel::nn {

// One number for every axis, as in `.stride = 2`, or one for each, as in `.stride = {2, 1}`.
struct PerAxis {
  PerAxis(Index all = 0) : numbers{all} {}
  PerAxis(std::initializer_list<Index> each) : numbers(each) {}
  PerAxis(const Shape& each) : numbers(each) {}

  Shape resolve(std::string_view operation, std::string_view what, int axes, Index least) const;
  constexpr auto fields() { return std::tie(numbers); }

  Shape numbers;
};

struct Window {
  PerAxis stride = 1;
  PerAxis padding = 0;   // zeros on both sides
  PerAxis dilation = 1;  // the distance between taps
};

}  // namespace reel::nn
