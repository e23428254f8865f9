#include <limits>
#include <reel/engine/error.hpp>
#include <reel/engine/ops/comparison.hpp>
#include <reel/engine/ops/elementwise.hpp>

namespace reel {
namespace {

struct Test {
  static constexpr bool gives_bool = true;
};

struct Less : Test {
  static constexpr std::string_view name = "less";
  static constexpr auto kernel = kernels::less;
};

struct LessEqual : Test {
  static constexpr std::string_view name = "less_equal";
  static constexpr auto kernel = kernels::less_equal;
};

struct Equal : Test {
  static constexpr std::string_view name = "equal";
  static constexpr auto kernel = kernels::equal;
};

struct NotEqual : Test {
  static constexpr std::string_view name = "not_equal";
  static constexpr auto kernel = kernels::not_equal;
};

struct And : Test {
  static constexpr std::string_view name = "and";
  static constexpr auto kernel = kernels::logical_and;
};

struct Or : Test {
  static constexpr std::string_view name = "or";
  static constexpr auto kernel = kernels::logical_or;
};

// Each element's gradient goes to the branch that it came from.
class Where final : public ElementwiseOp {
 public:
  std::string_view name() const override { return "where"; }
  kernels::Loop loop(DType operand, DType /*result*/) const override {
    return kernels::where(operand);
  }
  Masking masking() const override { return Masking::starts; }
  Tensors backward(const Backward& step) const override {
    const Tensor& condition = step.inputs[0];
    return {{},
            step.needs(1) ? where(condition, step.gradient(), 0) : Tensor{},
            step.needs(2) ? where(condition, 0, step.gradient()) : Tensor{}};
  }
};

}  // namespace

Tensor operator<(const Operand& a, const Operand& b) { return elementwise<Less>(a, b); }
Tensor operator<=(const Operand& a, const Operand& b) { return elementwise<LessEqual>(a, b); }
Tensor operator>(const Operand& a, const Operand& b) { return b < a; }
Tensor operator>=(const Operand& a, const Operand& b) { return b <= a; }
Tensor operator==(const Operand& a, const Operand& b) { return elementwise<Equal>(a, b); }
Tensor operator!=(const Operand& a, const Operand& b) { return elementwise<NotEqual>(a, b); }

Tensor operator&(const Tensor& a, const Tensor& b) { return elementwise<And>(a, b); }
Tensor operator|(const Tensor& a, const Tensor& b) { return elementwise<Or>(a, b); }
Tensor operator!(const Tensor& x) { return x == false; }

Tensor is_nan(const Tensor& x) { return elementwise<NotEqual>(x, x); }
Tensor is_finite(const Tensor& x) { return abs(x) < std::numeric_limits<double>::infinity(); }

Tensor where(const Tensor& condition, const Operand& if_true, const Operand& if_false) {
  if (condition.dtype() != DType::boolean) {
    fail("where", "needs a bool condition, got {}. Is a comparison missing?", condition.type());
  }
  const DType dtype = common_dtype(if_true, if_false);
  return call_one(the_op<Where>(), condition, if_true.as(dtype), if_false.as(dtype));
}

}  // namespace reel
