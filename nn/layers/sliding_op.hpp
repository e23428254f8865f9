// What the ops of convolution and pooling share.
#pragma once

#include <reel/engine/kernels/bound.hpp>
#include <reel/engine/kernels/sliding.hpp>
#include <reel/engine/op.hpp>
#include <reel/nn/layers/window.hpp>

namespace reel::nn {

using kernels::Sliding;

// Checks the settings, and gives each a number for every axis of `size`.
Sliding resolve(std::string_view operation, const Shape& size, const Window& window);

Shape lengths_of(const Tensor& image);  // its shape without the rows and the channels

// How many positions the window has along each axis of x.
Shape positions_in(std::string_view operation, const Tensor& x, const Sliding& window);

class SlidingOp : public Op, public kernels::Bindable {
 public:
  SlidingOp(const Sliding& sliding, const Shape& result) : window_(sliding), lengths_(result) {}

  std::optional<std::string> settings() const override;
  void run(Views inputs, Views outputs) const override;
  bool may_throw() const override { return false; }

 protected:
  Type image_type(const Tensor& like, Index channels) const;

  Sliding window_;
  Shape lengths_;  // of the result's sliding axes
};

}  // namespace reel::nn
