// X' f(X b) as one step, where X is a tall constant and f works row by row.
#pragma once

#include <reel/engine/compile/tiled.hpp>
#include <reel/engine/kernels/round_trip.hpp>

namespace reel::compiler {

// Its inputs are tiles_of(X), b, and f's other inputs. Its outputs are X' f(X b), and then f's.
class RoundTripOp final : public MergedOp {
 public:
  // The region is f. Its first input is X b, and its first output is what X' multiplies.
  RoundTripOp(Region region, const Type& tiles);
  std::string_view name() const override { return "round_trip"; }
  std::optional<std::string> settings() const override;
  const Graph* body() const override { return &block_; }
  kernels::BoundKernel bind(Views inputs, Views outputs) const override;
  // MergedOp's answer is for a body with the op's own operands, and f has others.
  bool can_overwrite(int /*input*/, int /*output*/) const override { return false; }

 private:
  Region region_;
  kernels::RoundTrip sizes_;
  Index block_rows_;
  Graph block_;
};

Tensor tiles_of(const Tensor& x);  // X in the order that the kernel reads it

}  // namespace reel::compiler
