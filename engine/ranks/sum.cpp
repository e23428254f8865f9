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

// An int64 may have more digits than a float64, so it travels as two halves of 32 bits.
Index places_for(const View& own) {
  return own.shape.elements() * (own.dtype == DType::int64 ? 2 : 1);
}

void pack(const View& own, const View& places) {
  if (own.dtype != DType::int64) {
    return kernels::convert(own, dense_view({places.dtype, own.shape}, places.data));
  }
  std::vector<Index> numbers(own.shape.elements());
  kernels::copy(own, dense_view(own, numbers.data()));
  for (auto* next = places.as<double>(); const Index number : numbers) {
    *next++ = static_cast<double>(number >> 32);
    *next++ = static_cast<std::uint32_t>(number);
  }
}

void unpack(const View& own, const View& places) {
  if (own.dtype != DType::int64) {
    return kernels::convert(dense_view({places.dtype, own.shape}, places.data), own);
  }
  std::vector<Index> numbers(own.shape.elements());
  for (const auto* next = places.as<double>(); Index & number : numbers) {
    number = (static_cast<Index>(next[0]) << 32) + static_cast<Index>(next[1]);
    next += 2;
  }
  kernels::copy(dense_view(own, numbers.data()), own);
}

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
      type.shape[0] += places_for(input);
    }
    const Tensor buffer = Tensor::allocate(type);
    const auto for_each_part = [&](Views views, const auto& visit) {
      void* next = buffer.contents().view.data;
      for (const View& view : views) {
        const View part = dense_view({type.dtype, {places_for(view)}}, next);
        visit(view, part);
        next = kernels::offset_by(next, part.bytes());
      }
    };
    for_each_part(inputs, pack);
    link->meet(fmt::format("a sum of {} numbers", type.shape[0]), size_of(type.dtype));
    link->sum(buffer.contents().view);
    for_each_part(outputs, unpack);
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
