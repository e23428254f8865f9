#include <algorithm>
#include <cmath>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/linalg/gaps.hpp>
#include <reel/linalg/matrix_op.hpp>
#include <reel/linalg/parts.hpp>

namespace reel::linalg {
namespace {

// F[i, j] = 1 / (w[j] - w[i]), from a bool matrix and w. Where the values are equal to rounding,
// F is 0 if the matrix excuses that pair, and otherwise this throws.
struct ReciprocalGaps final : Op {
  std::string_view name() const override { return "reciprocal_gaps"; }
  Types shape_rule(const Tensors& inputs) const override {
    return {{inputs[1].dtype(), inputs[0].shape()}};
  }

  template <class T>
  static void kernel(const bool* excused, const T* w, Matrix<T> f) {
    const Index n = f.rows;
    const double rounding =
        16 * epsilon_of(dtype_of<T>) * std::max(std::abs(w[0]), std::abs(w[n - 1]));
    for (Index i = 0; i < n; ++i) {
      for (Index j = 0; j < n; ++j) {
        const bool repeated = std::abs(w[j] - w[i]) <= rounding;
        f(i, j) = repeated ? 0 : 1 / (w[j] - w[i]);
        if (!repeated || i == j || excused[i * n + j]) continue;
        fail<NumericalError>("eigh or svd",
                             "values {} and {} are both {}, so their vectors have no derivative. "
                             "Use only the values, or truncate before the repeat.",
                             i, j, w[i]);
      }
    }
  }
  void run(Views inputs, Views outputs) const override {
    const Index n = inputs[1].shape[inputs[1].shape.rank() - 1];
    const auto each = [&]<class T>(T* w) {
      for (Index at = 0; at < inputs[1].shape.elements(); at += n) {
        kernel<T>(inputs[0].as<bool>() + at * n, w + at, {outputs[0].as<T>() + at * n, n, n});
      }
    };
    inputs[1].dtype == DType::float32 ? each(inputs[1].as<float>()) : each(inputs[1].as<double>());
  }

  // dF[i, j] = F[i, j]^2 (dw[i] - dw[j]). An excuse holds for the first derivative only.
  Tensors backward(const Backward& step) const override {
    const Tensor f = call_one(the_op<ReciprocalGaps>(), zeros_like(step.inputs[0]), step.inputs[1]);
    const Tensor weighted = step.gradient() * square(f);
    return {Tensor{}, sum(weighted, -1) - sum(weighted, -2)};
  }
};

}  // namespace

// At a repeat this is 0 / 0, and calling it 0 would be wrong for one entry of V diag(w) V'. It is
// right if neither vector is used, or if J shows that both are, but without being mixed.
Tensor divide_by_gaps(const Tensor& j, const Tensor& values, Index first, Index last) {
  const Tensor position = arange(values.shape(-1));
  const Tensor unused = (position < first) | (position >= last);
  const Tensor size = abs(stop_gradient(j));
  const Tensor own = diagonal(size);
  const Tensor unmixed =
      size + transpose(size) <
      std::sqrt(epsilon_of(j.dtype())) * minimum(unsqueeze(own, -1), unsqueeze(own, -2));
  const Tensor excused = unmixed | (unsqueeze(unused, 1) & unused);
  return (j - transpose(j)) * call_one(the_op<ReciprocalGaps>(), excused, values);
}

}  // namespace reel::linalg
