// Moving numbers between layouts.
#pragma once

#include <reel/engine/tensor.hpp>

namespace reel::kernels {

// Any strides on both sides; `from` is broadcast to the shape of `to`.
void copy(const View& from, const View& to);
void convert(const View& from, const View& to);  // also between dtypes; `to` is dense
void fill_with_zeros(const View& to);
std::vector<double> to_doubles(const View& from);

// Part of a matrix. Steps are counted in elements.
struct Patch {
  Index lines;
  Index width;
  Index from_line_step;
  Index from_step;
  Index to_line_step;
  Index to_step;
};
using PatchCopy = void (*)(const Patch& patch, const void* from, void* to);
PatchCopy patch_copy(DType dtype);

}  // namespace reel::kernels
