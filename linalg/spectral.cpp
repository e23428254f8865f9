#include <algorithm>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/random/rng.hpp>
#include <reel/linalg/gaps.hpp>
#include <reel/linalg/kernels/lapack.hpp>
#include <reel/linalg/least_squares.hpp>
#include <reel/linalg/matrix_op.hpp>
#include <reel/linalg/parts.hpp>
#include <reel/linalg/spectral.hpp>

namespace reel::linalg {
namespace {

// U diag(scales) V'.
Tensor recombine(const Tensor& u, const Tensor& scales, const Tensor& v) {
  return matmul(u * unsqueeze(scales, -2), transpose(v));
}

Tensor gradient_or_zeros(const Backward& step, std::size_t output) {
  const Tensor& gradient = step.gradients[output];
  return gradient.defined() ? gradient : zeros_like(step.outputs[output]);
}

// A = V diag(w) V'. With P = V' dA V, dw is P's diagonal, and (V' dV)[i, j] = P[i, j] / (w[j] -
// w[i]). `kept` is how many of the vectors reach the user; with none, they are not computed.
struct Eigh final : MatrixOp<Eigh> {
  explicit Eigh(Index kept) : kept(kept) {}
  Index kept;

  std::string_view name() const override { return "eigh"; }
  std::optional<std::string> settings() const override { return fmt::format("{} vectors", kept); }
  Types shape_rule(const Tensors& inputs) const override {
    const Tensor& a = inputs[0];
    Types types{{a.dtype(), batch_shape(a, {a.shape(-1)})}};
    if (kept > 0) types.push_back(a.type());
    return types;
  }

  template <class T>
  void kernel(const Problem<T>& problem) const {
    Lapack<T>::eigh(problem.input(0), problem.output(0).data, problem.output(1));
  }

  Tensors backward(const Backward& step) const override {
    const Tensor v = kept > 0 ? step.outputs[1] : eigh(step.inputs[0]).vectors;
    if (kept == 0 || !step.gradients[1].defined()) return {recombine(v, step.gradient(), v)};
    const Index n = v.shape(-1);
    const Tensor j = matmul(transpose(v), step.gradients[1]);
    const Tensor middle = diagonal_matrix(gradient_or_zeros(step, 0)) +
                          divide_by_gaps(j, step.outputs[0], n - kept, n) / 2;
    return {matmul(matmul(v, middle), transpose(v))};
  }
};

// A = U diag(s) V'. With P = U' dA V, ds is P's diagonal. P's symmetric part turns U and V
// together, by 1 / (s[j] - s[i]), and the rest turns them apart, by 1 / (s[i] + s[j]).
struct SvdOp final : MatrixOp<SvdOp> {
  explicit SvdOp(Index kept) : kept(kept) {}
  Index kept;

  std::string_view name() const override { return "svd"; }
  std::optional<std::string> settings() const override { return fmt::format("{} vectors", kept); }
  Types shape_rule(const Tensors& inputs) const override {
    const Tensor& a = inputs[0];
    const Index k = std::min(a.shape(-2), a.shape(-1));
    const Type values{a.dtype(), batch_shape(a, {k})};
    if (kept == 0) return {values};
    return {values,
            {a.dtype(), batch_shape(a, {a.shape(-2), k})},
            {a.dtype(), batch_shape(a, {a.shape(-1), k})}};
  }

  template <class T>
  void kernel(const Problem<T>& problem) const {
    Lapack<T>::svd(problem.input(0), problem.output(1), problem.output(0).data, problem.output(2));
  }

  Tensors backward(const Backward& step) const override {
    const Tensors& all = step.outputs;
    const auto [u, s, v] = kept > 0 ? Svd{all[1], all[0], all[2]} : svd(step.inputs[0]);
    if (kept == 0 || (!step.gradients[1].defined() && !step.gradients[2].defined())) {
      return {recombine(u, step.gradient(), v)};
    }
    const Tensor g_u = gradient_or_zeros(step, 1);
    const Tensor g_v = gradient_or_zeros(step, 2);
    const Tensor j = matmul(transpose(u), g_u);
    const Tensor k = matmul(transpose(v), g_v);
    const Tensor sums = unsqueeze(s, -1) + unsqueeze(s, -2);
    const Tensor apart = (j - k - transpose(j - k)) / where(sums > 0, sums, 1);
    const Tensor middle = diagonal_matrix(gradient_or_zeros(step, 0)) +
                          (divide_by_gaps(j + k, s, 0, kept) + apart) / 2;
    const Tensor within = matmul(matmul(u, middle), transpose(v));

    // On its longer side, A can also turn the vectors out of the space that they span.
    if (u.shape(-2) == v.shape(-2)) return {within};
    const Tensor scales = 1 / where((s == 0) & (arange(s.shape(-1)) >= kept), 1, s);
    return {within + (u.shape(-2) > v.shape(-2) ? recombine(g_u - matmul(u, j), scales, v)
                                                : recombine(u, scales, g_v - matmul(v, k)))};
  }
};

void check_count(std::string_view operation, const Tensor& a, Index count) {
  const Index most = std::min(as_matrix(operation, a).shape(-2), a.shape(-1));
  if (count < 1 || count > most) {
    fail(operation, "can keep 1 to {} vectors of a {} matrix, got {}.", most, a.shape(), count);
  }
}

Svd whole_svd(const Tensor& a, Index kept) {
  const Tensors results = call(std::make_shared<SvdOp>(kept), {as_matrix("svd", a)});
  return {results[1], results[0], results[2]};
}

Eigenpairs whole_eigh(const Tensor& a, Index kept) {
  const Tensors results = call(std::make_shared<Eigh>(kept), {as_square("eigh", a)});
  return {results[0], results[1]};
}

constexpr Index every = Index{1} << 31;  // more vectors than any matrix has

}  // namespace

Eigenpairs eigh(const Tensor& a) { return whole_eigh(a, every); }

Eigenpairs truncated_eigh(const Tensor& a, Index count) {
  check_count("truncated_eigh", a, count);
  const auto [values, vectors] = whole_eigh(a, count);
  return {flip(slice(values, -1, -count, to_end), -1),
          flip(slice(vectors, -1, -count, to_end), -1)};
}

Tensor eigenvalues(const Tensor& a) {
  return call_one(std::make_shared<Eigh>(0), as_square("eigenvalues", a));
}

Svd svd(const Tensor& a) { return whole_svd(a, every); }

Svd truncated_svd(const Tensor& a, Index count) {
  check_count("truncated_svd", a, count);
  const auto [u, values, v] = whole_svd(a, count);
  return {slice(u, -1, 0, count), slice(values, -1, 0, count), slice(v, -1, 0, count)};
}

Tensor singular_values(const Tensor& a) {
  return call_one(std::make_shared<SvdOp>(0), as_matrix("singular_values", a));
}

// Halko, Martinsson and Tropp 2011: find a basis for the range of A, and decompose A within it.
Svd randomized_svd(const Tensor& a, Index count, Rng& rng, RandomizedSvdOptions options) {
  check_count("randomized_svd", a, count);
  const Index width =
      std::min({count + std::max<Index>(options.oversampling, 0), a.shape(-2), a.shape(-1)});
  const Tensor probes = rng.normal({a.shape(-1), width}, as_matrix("randomized_svd", a).dtype());
  Tensor basis = qr(matmul(a, probes)).q;
  for (Index i = 0; i < options.iterations; ++i) {
    basis = qr(matmul(a, qr(matmul(transpose(a), basis)).q)).q;
  }
  const auto [u, values, v] = truncated_svd(matmul(transpose(basis), a), count);
  return {matmul(basis, u), values, v};
}

}  // namespace reel::linalg
