// Written directly, a kernel's formula leaves several n x n arrays on the tape, and computes each
// entry twice over. So for large n it runs on one square tile of the lower triangle at a time: once
// to fill K, and once more to pull back that tile of (a a' - inverse(K)) / 2.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <reel/engine/compile/compile.hpp>
#include <reel/engine/kernels/copy.hpp>
#include <reel/engine/kernels/memory.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/ops/custom.hpp>
#include <reel/engine/transforms.hpp>
#include <reel/linalg/cholesky.hpp>
#include <reel/linalg/kernels/triangular.hpp>
#include <reel/linalg/matrix_op.hpp>
#include <reel/linalg/parts.hpp>
#include <reel/linalg/solve.hpp>
#include <reel/prob/gp/blocks.hpp>
#include <reel/prob/gp/marginal_likelihood.hpp>
#include <reel/prob/regression/checks.hpp>
#include <reel/prob/regression/subsets.hpp>

namespace reel::prob {
namespace {

using Matrix = linalg::Matrix<double>;

constexpr Index largest_tile = 96;
const double log_two_pi = std::log(2 * std::numbers::pi);

// The inputs of the ops below are x, y, the noise of each row, and then the kernel's parameters.
Tensors kernel_part(const Tensors& inputs) { return {inputs.begin() + 3, inputs.end()}; }

Tensor whole_likelihood(const Kernel& like, const Tensors& inputs) {
  const Kernel kernel = with_parameters(like, kernel_part(inputs));
  return gaussian_log_density(inputs[1],
                              kernel(inputs[0], inputs[0]) + linalg::diagonal_matrix(inputs[2]));
}

struct Tiles {
  explicit Tiles(const Tensor& x)
      : side(kernels::round_up(
            kernels::ceil_divide(x.shape(0), kernels::ceil_divide(x.shape(0), largest_tile)), 8)),
        points(row_blocks(x, side)) {
    for (Index i = 0; i < std::ssize(points); ++i) {
      for (Index j = 0; j <= i; ++j) places.emplace_back(i, j);
    }
  }
  Matrix part(Matrix whole, Index i, Index j) const {
    return whole.block(i * side, j * side, points[i].shape(0), points[j].shape(0));
  }

  Index side;
  Tensors points;
  std::vector<std::pair<Index, Index>> places;
};

// One tile of (a a' - inverse(K)) / 2. An entry below the diagonal counts for its mirror image too.
Tensor tile_weights(Matrix inverse, const double* a_rows, const double* a_columns, bool diagonal) {
  return Tensor::filled({DType::float64, {inverse.rows, inverse.columns}}, [&](const View& view) {
    for (Index i = 0; i < inverse.rows; ++i) {
      double* row = view.as<double>() + i * inverse.columns;
      const double* given = &inverse(i, 0);
      const double a = a_rows[i];
      const Index end = diagonal ? i + 1 : inverse.columns;
      for (Index j = 0; j < end; ++j) row[j] = a * a_columns[j] - given[j];
      std::fill(row + end, row + inverse.columns, 0.0);
      if (diagonal) row[i] /= 2;
    }
  });
}

// The gradients of all inputs but x. Two more inputs follow the usual ones: L and a.
class LikelihoodGradient final : public Op {
 public:
  explicit LikelihoodGradient(Kernel kernel) : kernel_(std::move(kernel)) {}
  std::string_view name() const override { return "log_marginal_likelihood_gradient"; }

  Types shape_rule(const Tensors& inputs) const override {
    Types types;
    for (std::size_t i = 1; i + 2 < inputs.size(); ++i) types.push_back(inputs[i].type());
    return types;
  }

  void run(Views inputs, Views outputs) const override {
    const Tensors given = as_tensors(inputs.first(inputs.size() - 2));
    const Index n = given[0].shape(0);
    const double* a = inputs.back().as<double>();
    const auto storage = kernels::allocate_storage(n * n * Index{sizeof(double)});
    const Matrix inverse{static_cast<double*>(storage.get()), n, n};
    linalg::triangular<double>().invert({inputs[given.size()].as<double>(), n, n}, inverse, true);
    for (Index i = 0; i < n; ++i) {
      outputs[0].as<double>()[i] = -a[i];
      outputs[1].as<double>()[i] = (a[i] * a[i] - inverse(i, i)) / 2;
    }
    const Tiles tiles(given[0]);
    const Tensors values = kernel_part(given);
    const auto term = [&](Index tile) {
      const auto [i, j] = tiles.places[tile];
      return pull_back_(
          values, tiles.points[i], tiles.points[j],
          tile_weights(tiles.part(inverse, i, j), a + i * tiles.side, a + j * tiles.side, i == j));
    };
    write_outputs(sum_of_terms(std::ssize(tiles.places), term), outputs.subspan(2));
  }

  // Higher derivatives use the direct formula, in which L and a are not separate inputs.
  Tensors backward(const Backward& step) const override {
    const auto gradients = [&](const Tensors& inputs) {
      const Tensors all =
          grad([&](const Tensors& at) { return whole_likelihood(kernel_, at); }, inputs);
      return Tensors(all.begin() + 1, all.end());
    };
    const Tensors usual(step.inputs.begin(), step.inputs.end() - 2);
    Tensors parts =
        pull_back_through(gradients, {usual, step.outputs, step.gradients, step.dependence});
    parts.resize(step.inputs.size());
    return parts;
  }

 private:
  Kernel kernel_;
  Compiled<Tensors(const Tensors&, const Tensor&, const Tensor&, const Tensor&)> pull_back_ =
      compile_closure(
          [this](const Tensors& values, const Tensor& a, const Tensor& b, const Tensor& weights) {
            const auto tile = [&](const Tensors& at) { return with_parameters(kernel_, at)(a, b); };
            return vjp(tile, values, weights).derivative;
          },
          {.tile = false});
};

// The outputs are the value and, for the gradient's use only, L and a.
class Likelihood final : public Op {
 public:
  explicit Likelihood(Kernel kernel) : kernel_(std::move(kernel)) {}
  std::string_view name() const override { return "log_marginal_likelihood"; }

  Types shape_rule(const Tensors& inputs) const override {
    const Index n = inputs[0].shape(0);
    return {{DType::float64, {}}, {DType::float64, {n, n}}, {DType::float64, {n}}};
  }

  void run(Views inputs, Views outputs) const override {
    for (const View& data : inputs.first(3)) linalg::require_finite(name(), data);
    const Tensors given = as_tensors(inputs);
    const Index n = given[0].shape(0);
    const Matrix factor{outputs[1].as<double>(), n, n};
    const Tiles tiles(given[0]);
    const Tensors values = kernel_part(given);
    kernels::parallel_for(std::ssize(tiles.places), [&](Index tile) {
      const auto [i, j] = tiles.places[tile];
      const Tensor covariance = covariance_(values, tiles.points[i], tiles.points[j]);
      kernels::copy(covariance.contents().view, tiles.part(factor, i, j).view());
    });
    for (Index i = 0; i < n; ++i) factor(i, i) += inputs[2].as<double>()[i];

    const auto& triangular = linalg::triangular<double>();
    if (const Index pivot = triangular.factor(factor)) {
      fail<NumericalError>(name(), "the covariance is not positive definite (pivot {} of {}). {}",
                           pivot, n, "Is the noise too small?");
    }
    const Matrix a{outputs[2].as<double>(), n, 1};
    kernels::copy(inputs[1], outputs[2]);
    triangular.solve(factor, false, a);
    double total = 0;
    for (Index i = 0; i < n; ++i) total += a(i, 0) * a(i, 0) + 2 * std::log(factor(i, i));
    triangular.solve(factor.transposed(), true, a);
    *outputs[0].as<double>() = -(total + static_cast<double>(n) * log_two_pi) / 2;
  }

  Tensors backward(const Backward& step) const override {
    if (step.needs(0)) {
      const auto whole = [&](const Tensors& at) { return whole_likelihood(kernel_, at); };
      return vjp(whole, step.inputs, step.gradient()).derivative;
    }
    Tensors inputs = step.inputs;
    inputs.insert(inputs.end(), {stop_gradient(step.outputs[1]), stop_gradient(step.outputs[2])});
    Tensors parts{Tensor{}};
    for (const Tensor& part : call(std::make_shared<LikelihoodGradient>(kernel_), inputs)) {
      parts.push_back(step.gradient() * part);
    }
    return parts;
  }

 private:
  Kernel kernel_;
  Compiled<Tensor(const Tensors&, const Tensor&, const Tensor&)> covariance_ =
      compile_closure([this](const Tensors& values, const Tensor& a,
                             const Tensor& b) { return with_parameters(kernel_, values)(a, b); },
                      {.tile = false});
};

}  // namespace

Tensor gaussian_log_density(const Tensor& y, const Tensor& covariance) {
  if (y.rank() != 1 || covariance.shape() != Shape{y.size(), y.size()}) {
    fail("gaussian_log_density", "needs shapes [n] and [n, n], got {} and {}.", y.shape(),
         covariance.shape());
  }
  const Tensor factor = linalg::cholesky(covariance);
  const Tensor value = -0.5 * (sum(square(linalg::solve_triangular(factor, y))) +
                               linalg::cholesky_log_determinant(factor) +
                               static_cast<double>(y.size()) * log_two_pi);
  const auto rule = [](const Backward& step) -> Tensors {
    const Tensor a = linalg::cholesky_solve(step.inputs[2], step.inputs[0]);
    if (!step.needs(1)) return {-step.gradient() * a, Tensor{}, Tensor{}};
    const Tensor inverse = linalg::cholesky_inverse(step.inputs[2]);
    return {-step.gradient() * a, step.gradient() / 2 * (outer(a, a) - inverse), Tensor{}};
  };
  return custom_gradient("gaussian_log_density", {y, covariance, factor}, {value}, rule)[0];
}

Tensor log_marginal_likelihood(const Kernel& kernel, const Tensor& noise, const Tensor& x,
                               const Tensor& y) {
  const Tensor rows = as_rows("log_marginal_likelihood", x);
  const Index n = rows.shape(0);
  if (y.shape() != Shape{n} || !broadcasts_to(noise.shape(), {n})) {
    fail("log_marginal_likelihood", "needs y [{0}] and noise [] or [{0}], got {1} and {2}.", n,
         y.shape(), noise.shape());
  }
  require_memory_for(n, 2);
  Tensors inputs = parameters(kernel);
  inputs.insert(inputs.begin(), {rows, y, broadcast_to(noise, {n})});
  for (Tensor& input : inputs) input = cast(input, DType::float64);
  if (n <= largest_tile || NanCheck::is_on()) return whole_likelihood(kernel, inputs);
  return call(std::make_shared<Likelihood>(kernel), inputs)[0];
}

void require_memory_for(Index observations, int arrays) {
  const double bytes = 8.0 * arrays * std::pow(static_cast<double>(observations), 2);
  const auto available = static_cast<double>(kernels::physical_memory_bytes());
  if (bytes <= 0.9 * available) return;
  fail("Gaussian process",
       "an exact one on {} observations needs {:.0f} GB, and this machine has {:.0f}. Use the "
       "sparse one, SparseGaussianProcess.",
       observations, bytes / 1e9, available / 1e9);
}

}  // namespace reel::prob
