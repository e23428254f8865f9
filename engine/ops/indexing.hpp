// Picking elements by int64 indices, and adding them back. Negative indices count from the end.
#pragma once

#include <reel/engine/tensor.hpp>

namespace reel {

// Whole slices: gather(x, {2, 0}) is rows 2 and 0. The axes of `positions` replace `axis`.
Tensor gather(const Tensor& x, const Tensor& positions, int axis = 0);

// Adds slice i of `values` to slice positions[i] of zeros that have `length` along the axis.
Tensor scatter_add(const Tensor& values, const Tensor& positions, Index length, int axis = 0);

// Single elements: with axis 1, result[i, j] = x[i, positions[i, j]]. On the other axes,
// `positions` has x's lengths or 1.
Tensor gather_along(const Tensor& x, const Tensor& positions, int axis);
Tensor scatter_add_along(const Tensor& values, const Tensor& positions, Index length, int axis);

Tensor flip(const Tensor& x, int axis = 0);

// A new last axis of length `classes`, with 1 at each label.
Tensor one_hot(const Tensor& labels, Index classes, DType dtype = DType::float64);

}  // namespace reel
