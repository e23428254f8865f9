#include <cmath>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/regression/checks.hpp>
#include <reel/prob/sensitivity/inputs.hpp>

namespace reel::prob {
namespace {

using enum Input::Family;

void require(bool holds, const Input& input, std::string_view need) {
  if (!holds) fail(input.name, "{} needs {}.", input, need);
}

Input with_bounds(Input input) {
  require(std::isfinite(input.high - input.low) && input.low < input.high, input,
          "finite bounds, the lower one first");
  return input;
}

Input with_spread(Input input) {
  require(std::isfinite(input.centre + input.spread) && input.spread > 0, input,
          "a finite mean and a positive sd");
  return input;
}

// The part of a normal's probability that lies between the bounds, from `start` to `start + mass`.
// Far above the mean the cdf rounds to 1, so there `scale` is negative and mirrors the normal.
struct Window {
  double scale, start, mass;
};

Window window_of(const Input& input) {
  const double scale = input.low > input.centre ? -input.spread : input.spread;
  const auto below = [&](double x) { return std::erfc((input.centre - x) / scale / M_SQRT2) / 2; };
  return {scale, below(input.low), below(input.high) - below(input.low)};
}

Tensor by_column(const Inputs& inputs, const Tensor& rows,
                 Tensor (Input::*function)(const Tensor&) const) {
  if (inputs.empty()) fail("Inputs", "needs at least one input.");
  const Tensor matrix = as_rows("Inputs", rows, std::ssize(inputs));
  Tensors columns;
  for (const Input& input : inputs)
    columns.push_back((input.*function)(select(matrix, 1, std::ssize(columns))));
  return stack(columns, 1);
}

}  // namespace

Input Input::uniform(std::string name, double low, double high) {
  return with_bounds({std::move(name), Family::uniform, low, high});
}

Input Input::log_uniform(std::string name, double low, double high) {
  Input input = with_bounds({std::move(name), Family::log_uniform, low, high});
  require(low > 0, input, "positive bounds");
  return input;
}

Input Input::triangular(std::string name, double low, double mode, double high) {
  Input input = with_bounds({std::move(name), Family::triangular, low, high, mode});
  require(low <= mode && mode <= high, input, "the order low, mode, high");
  return input;
}

Input Input::normal(std::string name, double mean, double sd) {
  return with_spread({std::move(name), Family::normal, -HUGE_VAL, HUGE_VAL, mean, sd});
}

Input Input::truncated_normal(std::string name, double mean, double sd, double low, double high) {
  Input input = with_spread({std::move(name), Family::truncated_normal, low, high, mean, sd});
  require(low < high, input, "the lower bound first");
  require(std::abs(window_of(input).mass) > 1e-280, input, "bounds nearer to its mean");
  return input;
}

Input Input::log_normal(std::string name, double mean_of_log, double sd_of_log) {
  return with_spread({std::move(name), Family::log_normal, 0, HUGE_VAL, mean_of_log, sd_of_log});
}

Tensor Input::quantile(const Tensor& probability) const {
  const double width = high - low;
  switch (family) {
    case Family::uniform:
      return low * (1 - probability) + high * probability;  // exact at both ends
    case Family::log_uniform:
      return pow(low, 1 - probability) * pow(high, probability);
    case Family::triangular:
      return where(probability < (centre - low) / width,
                   low + sqrt(probability * (width * (centre - low))),
                   high - sqrt((1 - probability) * (width * (high - centre))));
    case Family::log_normal:
      return exp(centre + spread * normal_quantile(probability));
    default:
      const auto [scale, start, mass] = window_of(*this);
      return clamp(centre + scale * normal_quantile(start + mass * probability), low, high);
  }
}

Tensor Input::cdf(const Tensor& x) const {
  const double width = high - low;
  switch (family) {
    case Family::uniform:
      return (x - low) / width;
    case Family::log_uniform:
      return log(x / low) / std::log(high / low);
    case Family::triangular: {
      const Tensor inside = clamp(x, low, high);
      return where(centre == high ? inside <= centre : inside < centre,
                   square(inside - low) / (width * (centre - low)),
                   1 - square(high - inside) / (width * (high - centre)));
    }
    case Family::log_normal:
      return normal_cdf((log(x) - centre) / spread);
    default:
      const auto [scale, start, mass] = window_of(*this);
      return (normal_cdf((clamp(x, low, high) - centre) / scale) - start) / mass;
  }
}

bool Input::is_bounded() const { return std::isfinite(high - low); }

Inputs uniform_inputs(const Tensor& low, const Tensor& high) {
  if (low.rank() != 1 || low.shape() != high.shape())
    fail("uniform_inputs", "needs two vectors of one length, got {} and {}.", low.shape(),
         high.shape());
  Inputs inputs;
  for (Index i = 0; i < low.size(); ++i)
    inputs.push_back(Input::uniform(fmt::format("x{}", i + 1), low.at({i}), high.at({i})));
  return inputs;
}

Tensor from_unit_cube(const Inputs& inputs, const Tensor& unit) {
  return by_column(inputs, unit, &Input::quantile);
}

Tensor to_unit_cube(const Inputs& inputs, const Tensor& points) {
  return by_column(inputs, points, &Input::cdf);
}

std::vector<std::string> names_of(const Inputs& inputs) {
  std::vector<std::string> names;
  names.reserve(inputs.size());
  for (const Input& input : inputs) names.push_back(input.name);
  return names;
}

std::string to_string(const Input& input) {
  const auto& [name, family, low, high, centre, spread] = input;
  switch (family) {
    case uniform:
      return fmt::format("uniform({:.10g}, {:.10g})", low, high);
    case log_uniform:
      return fmt::format("log_uniform({:.10g}, {:.10g})", low, high);
    case triangular:
      return fmt::format("triangular({:.10g}, {:.10g}, {:.10g})", low, centre, high);
    case normal:
      return fmt::format("normal({:.10g}, {:.10g})", centre, spread);
    case truncated_normal:
      return fmt::format("truncated_normal({:.10g}, {:.10g}, {:.10g}, {:.10g})", centre, spread,
                         low, high);
    default:
      return fmt::format("log_normal({:.10g}, {:.10g})", centre, spread);
  }
}

}  // namespace reel::prob
