#include <reel/engine/error.hpp>
#include <reel/engine/kernels/copy.hpp>
#include <reel/engine/kernels/memory.hpp>
#include <reel/engine/ops/elementwise.hpp>
#include <reel/engine/ops/views.hpp>
#include <reel/engine/ranks/link.hpp>
#include <reel/engine/ranks/ranks.hpp>
#include <reel/engine/ranks/sum.hpp>

namespace reel {
namespace {

class SumOverRanks final : public Op {
 public:
  std::string_view name() const override { return "sum_over_ranks"; }
  bool accepts_strides() const override { return true; }

  Types shape_rule(const Tensors& inputs) const override {
    Types types;
    for (const Tensor& input : inputs) types.push_back(input.type());
    return types;
  }

  // The tensors travel end to end: in float32 if all are, and otherwise in float64.
  void run(Views inputs, Views outputs) const override {
    Link* link = Link::current();
    if (!link) fail(name(), "was compiled for all the ranks, but is run by one that is alone.");
    Type type{DType::float32, {0}};
    for (const View& input : inputs) {
      if (input.dtype != DType::float32) type.dtype = DType::float64;
      type.shape[0] += input.shape.elements();
    }
    const Tensor buffer = Tensor::allocate(type);
    const auto for_each_part = [&](Views views, const auto& visit) {
      void* next = buffer.contents().view.data;
      for (const View& view : views) {
        const View part = dense_view({type.dtype, view.shape}, next);
        visit(view, part);
        next = kernels::offset_by(next, part.bytes());
      }
    };
    for_each_part(inputs, [](const View& own, const View& part) { kernels::convert(own, part); });
    link->meet(fmt::format("a sum of {} numbers", type.shape[0]), size_of(type.dtype));
    link->sum(buffer.contents().view);
    for_each_part(outputs, [](const View& own, const View& part) { kernels::convert(part, own); });
  }

  // Whether the ranks' losses are one and the same, or add up, would change it by a factor.
  Tensors backward(const Backward& /*step*/) const override {
    fail(name(), "has no derivative. Differentiate this rank's part, and sum the gradient.");
  }
};

// y = x, but not an Identity, which `simplify` would drop.
class SpreadRows final : public ViewOp {
 public:
  std::string_view name() const override { return "spread_rows"; }
  Types shape_rule(const Tensors& inputs) const override { return {inputs[0].type()}; }
  std::optional<Window> window(const View& input, const Shape& /*shape*/) const override {
    return Window{input.strides};
  }
  Tensors backward(const Backward& step) const override { return {step.gradient()}; }
  Splits splits(const Types& inputs, const Types& outputs) const override {
    return broadcast_splits(inputs, outputs);
  }
};

}  // namespace

const OpPointer& sum_over_ranks_op() { return the_op<SumOverRanks>(); }
const OpPointer& spread_rows_op() { return the_op<SpreadRows>(); }

Tensors sum_over_ranks(const Tensors& tensors) {
  return rank_count() == 1 || tensors.empty() ? tensors : call(sum_over_ranks_op(), tensors);
}

Tensor spread_rows(const Tensor& x) {
  if (x.rank() == 0) fail("spread_rows", "needs a tensor with rows, got a scalar.");
  return rank_count() == 1 ? x : call_one(spread_rows_op(), x);
}

}  // namespace reel
