#include <boost/math/special_functions/gamma.hpp>
#include <numbers>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/ops/elementwise.hpp>
#include <reel/prob/distributions/terms.hpp>
#include <reel/prob/distributions/variates.hpp>

namespace reel::prob {
namespace {

using InDouble = boost::math::policies::policy<boost::math::policies::promote_double<false>>;

// Above this variance the normal approximation with a skewness term is right to a millionth.
constexpr double large_variance = 1e6;

// Cornish and Fisher's expansion.
double nearly_normal_quantile(double mean, double variance, double third_cumulant, double u) {
  const double z = -std::numbers::sqrt2 * boost::math::erfc_inv(2 * u, InDouble{});
  return mean + std::sqrt(variance) * z + third_cumulant / variance * (z * z - 1) / 6;
}

double gamma_quantile(double concentration, double u) {
  if (concentration <= 0 || !std::isfinite(concentration)) return std::nan("");
  if (concentration > large_variance) {
    return nearly_normal_quantile(concentration, concentration, 2 * concentration, u);
  }
  return boost::math::gamma_p_inv(concentration, u, InDouble{});
}

// The quantile is analytic in the concentration, so a central difference is right to nine digits.
struct GammaQuantileSlope {
  static constexpr std::string_view name = "gamma_quantile_slope";
  static double value(double concentration, double u) {
    const double h = 1e-5 * concentration;
    return (gamma_quantile(concentration + h, u) - gamma_quantile(concentration - h, u)) / (2 * h);
  }
  static Tensor left(In /*g*/, In /*concentration*/, In /*u*/, In /*y*/) {
    fail("sample", "a gamma, beta, Dirichlet or Student t draw has only a first derivative.");
  }
  static Tensor right(In /*g*/, In /*concentration*/, In /*u*/, In /*y*/) { return {}; }
};

struct GammaQuantile {
  static constexpr std::string_view name = "gamma_quantile";
  static double value(double concentration, double u) { return gamma_quantile(concentration, u); }
  static Tensor left(In g, In concentration, In u, In /*y*/) {
    return g * elementwise<GammaQuantileSlope>(concentration, u);
  }
  static Tensor right(In /*g*/, In /*concentration*/, In /*u*/, In /*y*/) { return {}; }
};

// Spends u on the counts in the order mode, mode + 1, mode - 1, ..., which takes about a standard
// deviation of steps. ratio(k) is p(k + 1) / p(k).
template <class Ratio>
double search_from_mode(double mode, double log_mass, const Ratio& ratio, double u) {
  double above = std::exp(log_mass);
  double below = above;
  u -= above;
  for (Index steps = 1; u > 0 && above + below > 1e-20; ++steps) {
    const auto distance = static_cast<double>(steps);
    above *= ratio(mode + distance - 1);
    if ((u -= above) <= 0) return mode + distance;
    below = distance > mode ? 0 : below / ratio(mode - distance);
    if ((u -= below) <= 0) return mode - distance;
  }
  return mode;
}

double log_factorial(double k) { return boost::math::lgamma(k + 1, InDouble{}); }

struct PoissonDraw {
  static constexpr std::string_view name = "poisson_draw";
  static double value(double rate, double u) {
    if (rate <= 0 || !std::isfinite(rate)) return rate == 0 ? 0 : std::nan("");
    if (rate > large_variance) return std::round(nearly_normal_quantile(rate, rate, rate, u));
    const double mode = std::floor(rate);
    const auto ratio = [=](double k) { return rate / (k + 1); };
    return search_from_mode(mode, mode * std::log(rate) - rate - log_factorial(mode), ratio, u);
  }
};

double binomial_draw(double n, double p, double u) {
  if (n < 0 || n > 0x1p53 || n != std::floor(n) || p < 0 || p > 1 || std::isnan(p))
    return std::nan("");
  if (p > 0.5) return n - binomial_draw(n, 1 - p, u);
  if (p == 0 || n == 0) return 0;
  if (const double variance = n * p * (1 - p); variance > large_variance) {
    return std::round(nearly_normal_quantile(n * p, variance, variance * (1 - 2 * p), u));
  }
  if (n > 1e9) return std::min(n, PoissonDraw::value(n * p, u));  // factorials lose their digits
  const double mode = std::floor((n + 1) * p);
  const double log_mass = log_factorial(n) - log_factorial(mode) - log_factorial(n - mode) +
                          mode * std::log(p) + (n - mode) * std::log1p(-p);
  return search_from_mode(
      mode, log_mass, [=](double k) { return (n - k) / (k + 1) * p / (1 - p); }, u);
}

struct BinomialDraw final : ElementwiseOp {
  std::string_view name() const override { return "binomial_draw"; }
  bool is_differentiable() const override { return false; }
  Tensors backward(const Backward& /*step*/) const override { return Tensors(3); }
  kernels::Loop loop(DType /*operand*/, DType /*result*/) const override {
    return [](Index count, void* output, const void* const* inputs) {
      const auto in = [&](int input) { return static_cast<const double*>(inputs[input]); };
      for (Index i = 0; i < count; ++i) {
        static_cast<double*>(output)[i] = binomial_draw(in(0)[i], in(1)[i], in(2)[i]);
      }
    };
  }
};

}  // namespace

// If G is Gamma(a + 1) and U is uniform, G U^(1 / a) is Gamma(a).
Tensor log_gamma_variates(Rng& rng, const Tensor& concentration, const Shape& shape) {
  const Tensor a = if_positive(concentration);
  const Tensor larger = elementwise<GammaQuantile>(a + 1, rng.uniform(shape, a.dtype()));
  return log(larger) + log(rng.uniform(shape, a.dtype())) / a;
}

Tensor poisson_variates(Rng& rng, const Tensor& rate, const Shape& shape) {
  return cast(elementwise<PoissonDraw>(rate, rng.uniform(shape)), rate.dtype());
}

Tensor binomial_variates(Rng& rng, const Tensor& trials, const Tensor& probability,
                         const Shape& shape) {
  const Tensor draws = call_one(the_op<BinomialDraw>(), cast(trials, DType::float64),
                                cast(probability, DType::float64), rng.uniform(shape));
  return cast(draws, probability.dtype());
}

}  // namespace reel::prob
