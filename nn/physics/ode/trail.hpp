// Checkpoints for a solve whose length is not known in advance.
//
// A trail keeps the state before every `stride`-th step. When its slots are full, it drops every
// other one and doubles the stride. The backward pass walks each gap again with a new trail, so n
// steps need about log n / log(slots / 2) trails, and as many forward passes.
#pragma once

#include <algorithm>
#include <reel/engine/shape.hpp>
#include <span>

namespace reel::nn::ode {

// It lies in memory that it is given, so that it can be the output of an op.
class Trail {
 public:
  static Index length(Index slots, Index width) { return header + slots * width; }

  Trail(double* memory, Index slots, Index width) : memory_(memory), slots_(slots), width_(width) {}

  void clear() { std::ranges::copy(std::array{0.0, 1.0}, memory_); }
  Index steps() const { return static_cast<Index>(memory_[0]); }
  Index stride() const { return static_cast<Index>(memory_[1]); }
  Index count() const { return (steps() + stride() - 1) / stride(); }
  std::span<double> operator[](Index slot) const {
    return {memory_ + header + slot * width_, static_cast<std::size_t>(width_)};
  }

  // Call it before each step.
  void pass(std::span<const double> position) {
    if (slots_ > 0 && steps() == slots_ * stride()) {
      for (Index slot = 1; 2 * slot < slots_; ++slot)
        std::ranges::copy((*this)[2 * slot], (*this)[slot].begin());
      memory_[1] *= 2;
    }
    if (slots_ > 0 && steps() % stride() == 0)
      std::ranges::copy(position, (*this)[steps() / stride()].begin());
    ++memory_[0];
  }

 private:
  static constexpr Index header = 2;  // the steps passed, and the stride

  double* memory_;
  Index slots_;
  Index width_;
};

}  // namespace reel::nn::ode
