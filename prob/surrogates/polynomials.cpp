#include <algorithm>
#include <cmath>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/regression/checks.hpp>
#include <reel/prob/surrogates/polynomials.hpp>

namespace reel::prob {
namespace {

using enum Input::Family;

struct Recurrence {
  double centre, scale;
  Tensor a, b;
};

Recurrence legendre(double low, double high, const Tensor& k) {
  return {low / 2 + high / 2, high / 2 - low / 2, zeros_like(k), k / sqrt(abs(4 * k * k - 1))};
}

// Stieltjes's procedure: Gram-Schmidt on t p[k], with the integrals as sums over narrow cells.
Recurrence computed(const Input& input, Index degree) {
  const double reach = input.family == triangular ? HUGE_VAL : 12 * input.spread;
  const double low = std::max(input.low, std::min(input.high, input.centre) - reach);
  const double high = std::min(input.high, std::max(input.low, input.centre) + reach);
  const Tensor edges = linspace(-1, 1, 20001);
  const double centre = low / 2 + high / 2, scale = high / 2 - low / 2;
  const Tensor below = input.cdf(centre + scale * edges);
  const Tensor t = (slice(edges, 0, 1, to_end) + slice(edges, 0, 0, -1)) / 2;
  const Tensor masses = relu(slice(below, 0, 1, to_end) - slice(below, 0, 0, -1));
  Tensors a, b{scalar(0)};
  Tensor before = zeros_like(t), p = ones_like(t);
  for (Index k = 0; k <= degree; ++k) {
    a.push_back(sum(masses * t * square(p)));
    const Tensor next = (t - a[k]) * p - b[k] * before;
    b.push_back(sqrt(sum(masses * square(next))));
    before = p;
    p = next / b.back();
  }
  b.pop_back();
  return {centre, scale, stack(a), stack(b)};
}

Recurrence recurrence_of(const Input& input, Index degree) {
  const Tensor k = arange(degree + 1, DType::float64);
  if (input.family == uniform) return legendre(input.low, input.high, k);
  if (input.family == log_uniform) return legendre(std::log(input.low), std::log(input.high), k);
  if (input.family != normal && input.family != log_normal) return computed(input, degree);
  return {input.centre, input.spread, zeros_like(k), sqrt(k)};
}

}  // namespace

OrthonormalPolynomials orthonormal_polynomials(const Inputs& inputs, Index degree) {
  if (inputs.empty() || degree < 1) fail("polynomials", "needs an input, and a degree from 1.");
  std::vector<double> logarithmic, centres, scales;
  Tensors a, b;
  for (const Input& input : inputs) {
    const Recurrence recurrence = recurrence_of(input, degree);
    logarithmic.push_back(input.family == log_uniform || input.family == log_normal ? 1 : 0);
    centres.push_back(recurrence.centre);
    scales.push_back(recurrence.scale);
    a.push_back(recurrence.a);
    b.push_back(recurrence.b);
  }
  return {tensor(logarithmic) > 0, {tensor(centres), tensor(scales)}, stack(a, 1), stack(b, 1)};
}

// A term has few factors even if there are many inputs, so each is gathered from one table.
Tensor OrthonormalPolynomials::operator()(const std::vector<Term>& terms, const Tensor& x) const {
  const Index inputs = a.shape(1), count = std::ssize(terms);
  std::vector<std::vector<Index>> factors(1, std::vector<Index>(count));  // row 0 of it is ones
  Index degree = 0;
  for (Index j = 0; j < count; ++j) {
    std::size_t factor = 0;
    for (auto run = terms[j].begin(); run != terms[j].end(); ++factor) {
      const auto end = std::upper_bound(run, terms[j].end(), *run);
      if (factor == factors.size()) factors.emplace_back(count);
      factors[factor][j] = (end - run) * inputs + *run;
      degree = std::max<Index>(degree, end - run);
      run = end;
    }
  }
  const Tensor rows = cast(as_rows("polynomials", x, inputs), DType::float64);
  const Tensor t = dense(transpose(scaling(where(takes_logarithm, log(rows), rows))));
  const auto at = [](const Tensor& all, Index k) { return unsqueeze(select(all, 0, k), 1); };
  Tensors p{ones_like(t)};
  for (Index k = 0; k < degree; ++k) {
    const Tensor next = (t - at(a, k)) * p[k];
    p.push_back((k == 0 ? next : next - at(b, k) * p[k - 1]) / at(b, k + 1));
  }
  const Tensor table = concat(p);
  Tensor product;
  for (const std::vector<Index>& positions : factors) {
    const Tensor factor = gather(table, tensor(positions));
    product = product.defined() ? product * factor : factor;
  }
  return product;
}

}  // namespace reel::prob
