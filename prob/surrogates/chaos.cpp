#include <algorithm>
#include <reel/engine/error.hpp>
#include <reel/engine/kernels/threads.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/random/method_rng.hpp>
#include <reel/prob/regression/cross_validation.hpp>
#include <reel/prob/regression/design.hpp>
#include <reel/prob/surrogates/chaos.hpp>
#include <reel/prob/surrogates/selection.hpp>

namespace reel::prob {
namespace {

constexpr Index block_rows = 4096;
constexpr Index rows_for_selection = 1000;  // the coefficients come from all of them
constexpr Index rows_for_validation = 150;

Inputs inputs_for(const PolynomialChaos& method, const Tensor& x) {
  if (method.inputs.empty()) {
    const Scaling range = range_scaling(x);
    const Tensor reach = maximum(range.scale, 1e-15 * abs(range.centre));
    return uniform_inputs(range.centre - reach, range.centre + reach);
  }
  if (std::ssize(method.inputs) != x.shape(1)) {
    fail("polynomial chaos", "has {} inputs, but x has {} columns.", method.inputs.size(),
         x.shape(1));
  }
  return method.inputs;
}

void require_logarithms(const OrthonormalPolynomials& polynomials, const Inputs& inputs,
                        const Tensor& x) {
  const Tensor least = min(x, 0);
  for (const Index i :
       positions_where(polynomials.takes_logarithm & (least <= 0)).to_vector<Index>()) {
    fail("polynomial chaos", "{} is {}, so it must be positive, but a row has {}.", inputs[i].name,
         inputs[i], least.at({i}));
  }
}

ChaosModel expand(const OrthonormalPolynomials& polynomials, const Tensor& x, const Tensor& y,
                  std::uint64_t seed) {
  const Scaling scaling = standard_scaling(y);
  const Tensor targets = scaling(y);
  const Tensor some = slice(Rng(seed).permutation(y.size()), 0, 0, rows_for_selection);
  ChaosModel model{polynomials, select_terms(polynomials, gather(x, some), gather(targets, some))};
  Tensors system = row_blocks(concat({x, unsqueeze(targets, 1)}, 1), block_rows);
  for (Tensor& block : system) {
    const Tensor z = transpose(polynomials(model.terms, slice(block, 1, 0, -1)));
    block = compress_rows(concat({z, slice(block, 1, -1, to_end)}, 1));
  }
  const Spectrum spectrum = spectrum_of(concat(system), 1e-13);
  const Tensor centre = pad(unsqueeze(scaling.centre, 0), 0, 0, std::ssize(model.terms) - 1);
  model.coefficients = centre + scaling.scale * spectrum.weights(0);
  model.covariance_root = spectrum.inverse_root(0);
  const Index spare = std::max<Index>(y.size() - spectrum.rank, 1);
  model.noise_variance = (square(scaling.scale) * spectrum.rest / spare).item();
  return model;
}

// The noise variance under which the errors on rows left out have the size that is predicted.
double validated_noise(const OrthonormalPolynomials& polynomials, const Tensor& x, const Tensor& y,
                       std::uint64_t seed) {
  Rng rng = method_rng(seed);
  Folds folds = k_fold(y.size(), std::min<Index>(y.size(), 5), rng);
  folds.resize(std::min<Index>(std::ssize(folds), 1 + 5 * rows_for_validation / y.size()));
  Tensors ratios(folds.size());
  kernels::parallel_for(std::ssize(folds), [&](Index i) {
    const auto& [train, test] = folds[i];
    ChaosModel model = expand(polynomials, gather(x, train), gather(y, train), seed);
    model.noise_variance = 1;
    const Prediction prediction = model.predict(gather(x, test));
    ratios[i] = square(prediction.mean - gather(y, test)) / prediction.variance();
  });
  return mean(concat(ratios)).item();
}

// [terms, inputs]: 1 where the term depends on the input.
Tensor dependence(const ChaosModel& model) {
  const Index inputs = model.polynomials.a.shape(1), count = std::ssize(model.terms);
  std::vector<double> marks(count * inputs);
  for (Index j = 0; j < count; ++j) {
    for (const Index input : model.terms[j]) marks[j * inputs + input] = 1;
  }
  return tensor(marks, {count, inputs});
}

// Each term's share of the variance, or 0 unless it depends on that many inputs.
Tensor shares(const ChaosModel& model, std::optional<Index> order = {}) {
  const Tensor orders = sum(dependence(model), 1);
  const Tensor counts = order ? orders == *order : orders > 0;
  const double variance = model.output_variance();
  return where(counts, square(model.coefficients) / (variance > 0 ? variance : 1), 0.0);
}

}  // namespace

ChaosModel fit(const PolynomialChaos& method, const Tensor& x, const Tensor& y) {
  const Tensor rows = cast(checked_inputs("polynomial chaos", x), DType::float64);
  const Tensor values = cast(checked_targets("polynomial chaos", y, rows.shape(0)), DType::float64);
  if (values.size() < 3 || method.degree < 1 || method.degree > 50) {
    fail("polynomial chaos", "needs 3 rows or more and a degree from 1 to 50, got {} and {}.",
         values.size(), method.degree);
  }
  const Inputs inputs = inputs_for(method, rows);
  const OrthonormalPolynomials polynomials = orthonormal_polynomials(inputs, method.degree);
  require_logarithms(polynomials, inputs, rows);
  ChaosModel model = expand(polynomials, rows, values, method.seed);
  if (method.validate) {
    model.noise_variance =
        std::max(model.noise_variance, validated_noise(polynomials, rows, values, method.seed));
  }
  return model;
}

Tensor ChaosModel::mean(const Tensor& x) const {
  Tensors means = row_blocks(as_rows("predict", x, polynomials.a.shape(1)), block_rows);
  for (Tensor& block : means) block = matmul(coefficients, polynomials(terms, block));
  return concat(means);
}

Prediction ChaosModel::predict(const Tensor& x) const {
  Tensors means, leverages;
  for (const Tensor& block :
       row_blocks(as_rows("predict", x, polynomials.a.shape(1)), block_rows)) {
    const Tensor z = polynomials(terms, block);
    means.push_back(matmul(coefficients, z));
    leverages.push_back(sum(square(matmul(transpose(covariance_root), z)), 0));
  }
  return {concat(means), noise_variance * concat(leverages), full({x.shape(0)}, noise_variance)};
}

double ChaosModel::output_mean() const { return coefficients.at({0}); }

double ChaosModel::output_variance() const {
  return sum(square(slice(coefficients, 0, 1, to_end))).item();
}

Tensor ChaosModel::first_order_indices() const {
  return matmul(shares(*this, 1), dependence(*this));
}

Tensor ChaosModel::total_indices() const { return matmul(shares(*this), dependence(*this)); }

Tensor ChaosModel::second_order_indices() const {
  const Tensor marks = dependence(*this);
  return matmul(transpose(marks) * shares(*this, 2), marks) * (1 - eye(marks.shape(1)));
}

Index ChaosModel::degree() const { return std::ssize(std::ranges::max(terms, {}, &Term::size)); }

}  // namespace reel::prob
