#include <reel/engine/ops/creation.hpp>
#include <reel/engine/ops/elementwise.hpp>
#include <reel/engine/ops/operand.hpp>

namespace reel {
namespace {

// y = x. The sweep casts every gradient to its input's dtype, so the rule has nothing to do.
class Cast final : public ElementwiseOp {
 public:
  explicit Cast(DType dtype) : dtype_(dtype) {}
  std::string_view name() const override { return "cast"; }
  std::optional<std::string> settings() const override { return to_string(dtype_); }
  DType result_dtype(DType /*operand*/) const override { return dtype_; }
  kernels::Loop loop(DType from, DType to) const override { return kernels::cast(from, to); }
  Tensors backward(const Backward& step) const override { return {step.gradient()}; }

 private:
  DType dtype_;
};

}  // namespace

Tensor cast(const Tensor& x, DType dtype) {
  return x.dtype() == dtype ? x : call_one(std::make_shared<Cast>(dtype), x);
}

Tensor Operand::as(DType dtype) const {
  if (tensor_) return cast(*tensor_, dtype);
  if (dtype != DType::int64) return scalar(number_, dtype);
  return Tensor::filled({dtype, {}}, [&](const View& view) { *view.as<Index>() = whole_; });
}

DType common_dtype(const Operand& a, const Operand& b) {
  if (a.tensor_ && !b.tensor_ && is_floating(a.dtype_)) return a.dtype_;
  if (b.tensor_ && !a.tensor_ && is_floating(b.dtype_)) return b.dtype_;
  return std::max(a.dtype_, b.dtype_);
}

}  // namespace reel
