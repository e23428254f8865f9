// The ops that the fuse pass makes.
#pragma once

#include <reel/engine/compile/graph.hpp>

namespace reel::compiler {

// (A, B, C, D, ...) -> A B + C D + ..., plus the last input if their number is odd.
struct SumOfProducts final : MergedOp {
  std::string_view name() const override { return "product"; }
  Splits splits(const Types& inputs, const Types& outputs) const override;
  kernels::BoundKernel bind(Views inputs, Views outputs) const override;
};

// An element-wise sum of scaled products of its inputs. It runs only inside a Fused op.
class Polynomial final : public MergedOp {
 public:
  // The coefficient times the next `factors` inputs.
  struct Term {
    double coefficient = 1;
    int factors = 0;
  };

  explicit Polynomial(std::vector<Term> terms) : terms_(std::move(terms)) {}
  std::string_view name() const override { return "polynomial"; }
  std::optional<std::string> settings() const override;
  kernels::BoundKernel bind(Views inputs, Views outputs) const override;
  bool can_overwrite(int /*input*/, int /*output*/) const override { return true; }
  std::span<const Term> terms() const { return terms_; }

 private:
  std::vector<Term> terms_;
};

// Element-wise steps of one shape, run strip by strip.
class Fused final : public MergedOp {
 public:
  explicit Fused(Graph body) : body_(std::move(body)) {}
  std::string_view name() const override { return "fused"; }
  const Graph* body() const override { return &body_; }
  Splits splits(const Types& inputs, const Types& outputs) const override;
  kernels::BoundKernel bind(Views inputs, Views outputs) const override;

 private:
  Graph body_;
};

}  // namespace reel::compiler
