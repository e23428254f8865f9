// Reductions: over everything, over one axis as in sum(x, 0), or over several as in sum(x, {0, 2}).
#pragma once

#include <optional>
#include <reel/engine/tensor.hpp>

namespace reel {

class Axes {
 public:
  Axes() = default;  // all of them
  Axes(int axis) : listed_(Shape{axis}) {}
  Axes(std::initializer_list<Index> axes) : listed_(axes) {}
  Axes(const Shape& axes) : listed_(axes) {}

  Shape resolve(std::string_view operation, int rank) const;  // checked, and in increasing order

 private:
  std::optional<Shape> listed_;
};

// Whether reduced axes stay, with length 1, so that the result broadcasts against the input.
enum class Keep : std::uint8_t { no, axes };

Tensor sum(const Tensor& x, const Axes& axes = {}, Keep keep = Keep::no);
Tensor mean(const Tensor& x, const Axes& axes = {}, Keep keep = Keep::no);
Tensor prod(const Tensor& x, const Axes& axes = {}, Keep keep = Keep::no);

// A NaN wins. Elements that tie share the gradient equally.
Tensor max(const Tensor& x, const Axes& axes = {}, Keep keep = Keep::no);
Tensor min(const Tensor& x, const Axes& axes = {}, Keep keep = Keep::no);

Tensor any(const Tensor& x, const Axes& axes = {}, Keep keep = Keep::no);
Tensor all(const Tensor& x, const Axes& axes = {}, Keep keep = Keep::no);

// The divisor is n - correction.
Tensor variance(const Tensor& x, const Axes& axes = {}, Keep keep = Keep::no, int correction = 0);
Tensor standard_deviation(const Tensor& x, const Axes& axes = {}, Keep keep = Keep::no,
                          int correction = 0);

// The Euclidean length. At zero its gradient is zero, and its second derivatives are NaN.
Tensor norm(const Tensor& x, const Axes& axes = {}, Keep keep = Keep::no);

// These neither overflow nor underflow.
Tensor logsumexp(const Tensor& x, const Axes& axes = {}, Keep keep = Keep::no);
Tensor softmax(const Tensor& x, int axis = -1);
Tensor log_softmax(const Tensor& x, int axis = -1);

// The reverse of broadcasting: sums x down to a shape that broadcasts to it.
Tensor sum_to(const Tensor& x, const Shape& shape);

}  // namespace reel
