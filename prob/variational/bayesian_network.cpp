#include <algorithm>
#include <reel/engine/compile/compile.hpp>
#include <reel/engine/kernels/memory.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/random/method_rng.hpp>
#include <reel/nn/optim/minimize.hpp>
#include <reel/prob/distributions/continuous.hpp>
#include <reel/prob/mcmc/sampler.hpp>
#include <reel/prob/regression/checks.hpp>
#include <reel/prob/variational/bayesian_network.hpp>
#include <reel/prob/variational/variational.hpp>

namespace reel::prob {
namespace {

constexpr Index compared_rows = 50;
constexpr double least_noise = 1e-3;  // of the sd of y

struct Unknowns {
  Tensor weights;
  Positive noise;  // undefined if it is known
};

Tensor output_of(const nn::Mlp& shape, const Tensor& weights, const Tensor& x) {
  return flatten(unflatten_parameters(weights, shape)(x));
}

Tensor prior_sds(nn::Mlp shape, double weight_sd) {
  for (nn::Linear& layer : shape.layers) {
    layer = {full(layer.weight.shape(), weight_sd / std::sqrt(layer.weight.shape(0))),
             full(layer.bias.shape(), weight_sd)};
  }
  return flatten_parameters(shape);
}

BatchedTarget network_target(const nn::Mlp& shape, double weight_sd, const nn::Examples& data,
                             const Tensor& known_noise = {}) {
  const bool is_known = known_noise.defined();
  const auto log_prior = [is_known, sds = prior_sds(shape, weight_sd)](const Unknowns& at) {
    const Tensor of_weights = sum(Normal(0, sds).log_density(at.weights));
    return is_known ? of_weights : of_weights + HalfNormal(1).log_density(at.noise);
  };
  const auto log_likelihood = [=](const Unknowns& at, const nn::Examples& batch) {
    const Tensor noise = is_known ? known_noise : at.noise.value();
    return sum(Normal(output_of(shape, at.weights, batch.x), noise).log_density(batch.y));
  };
  return make_batched_target(
      log_prior, log_likelihood, data,
      Unknowns{flatten_parameters(shape), is_known ? Positive() : Positive(0.1)});
}

// Mean-field pays so much for each weight that it pins down that, left to choose the noise level,
// it calls the signal noise. So the level is held at the error of the most probable network on rows
// that it did not see. That network is also the start.
void draw_by_variational(BayesianNetwork& network, const BayesianMlp& method,
                         const nn::Examples& data, Rng& rng) {
  const auto parts = nn::hold_out(data, 0.2, rng);
  const Target pilot = network_target(network.shape, method.weight_sd, parts.train).whole;
  const auto energy = [&](const Tensor& free) { return -pilot.log_density(free); };
  const Tensor mode = slice(nn::minimize(energy, pilot.start, {.max_iterations = 300}).x, 0, 0, -1);
  const Tensor errors = output_of(network.shape, mode, parts.validation.x) - parts.validation.y;
  const Tensor noise = maximum(sqrt(mean(square(errors))), least_noise);

  const GaussianFit fit = variational(
      network_target(unflatten_parameters(mode, network.shape), method.weight_sd, data, noise), rng,
      {.kind = GaussianKind::mean_field,
       .batch_size = method.batch_size,
       .pairs = 1,
       .tolerance = 0.25,
       .max_rounds = method.rounds,
       .initial_sd = 0.01,
       .search = false,
       .draws = method.draws,
       .monitor = method.monitor});
  network.weights = dense(fit["weights"]);
  network.noise_sd = broadcast_to(noise * network.output.scale, {method.draws});
  network.converged = fit.converged;
}

void draw_by_nuts(BayesianNetwork& network, const BayesianMlp& method, const nn::Examples& data,
                  Rng& rng) {
  const Posterior posterior =
      sample(Algorithm::nuts, network_target(network.shape, method.weight_sd, data).whole, rng,
             {.chains = method.chains,
              .warmup = method.warmup,
              .draws = kernels::ceil_divide(method.draws, method.chains),
              .target_acceptance = 0.9,
              .monitor = method.monitor});
  if (posterior.length() == 0) fail<NumericalError>("BayesianMlp", "was stopped before any draw.");
  network.weights = dense(posterior["weights"]);
  network.noise_sd = posterior["noise"] * network.output.scale;
  network.divergences = posterior.divergences;
}

double largest_r_hat(const BayesianNetwork& network, const Tensor& x, Index chains) {
  const Index stride = kernels::ceil_divide(x.shape(0), compared_rows);
  const Tensor functions = network.functions(slice(x, 0, 0, to_end, stride));
  double largest = 0;
  for (Index row = 0; row < functions.shape(1); ++row) {
    const double r_hat = summarize(reshape(select(functions, 1, row), {chains, -1})).r_hat;
    if (std::isnan(r_hat)) return r_hat;
    largest = std::max(largest, r_hat);
  }
  return largest;
}

}  // namespace

BayesianNetwork fit(const BayesianMlp& method, const Tensor& x, const Tensor& y) {
  const Tensor rows = cast(checked_inputs("BayesianMlp", x), DType::float64);
  const Tensor targets = cast(checked_targets("BayesianMlp", y, rows.shape(0)), DType::float64);
  if (!(method.weight_sd > 0) || method.chains < 1) {
    fail("BayesianMlp", "needs a positive weight sd and number of chains, got {} and {}.",
         method.weight_sd, method.chains);
  }
  Rng rng = method_rng(method.seed);
  std::vector<Index> widths = method.hidden;
  widths.insert(widths.begin(), rows.shape(1));
  widths.push_back(1);
  BayesianNetwork network{standard_scaling(rows), standard_scaling(targets),
                          nn::Mlp(widths, rng, {.activation = method.activation})};
  const nn::Examples data{network.inputs(rows), network.output(targets)};
  if (method.inference == Inference::variational) {
    draw_by_variational(network, method, data, rng);
  } else {
    draw_by_nuts(network, method, data, rng);
    network.r_hat = largest_r_hat(network, rows, method.chains);
    network.converged = network.r_hat < 1.05;
  }
  return network;
}

Tensor BayesianNetwork::functions(const Tensor& x) const {
  const Tensor scaled = inputs(as_rows("predict", x, inputs.centre.size()));
  const auto at = compile_closure(
      [&](const Tensor& draw) { return output.restore(output_of(shape, draw, scaled)); });
  Tensors all;
  for (Index draw = 0; draw < weights.shape(0); ++draw) all.push_back(at(select(weights, 0, draw)));
  return stack(all);
}

Prediction BayesianNetwork::predict(const Tensor& x) const {
  constexpr Index rows_at_once = 4096;  // bounds the memory for [draws, rows]
  const Tensor rows = as_rows("predict", x, inputs.centre.size());
  Tensors means{zeros({0})};
  Tensors variances{zeros({0})};
  for (Index start = 0; start < rows.shape(0); start += rows_at_once) {
    const Tensor values =
        functions(slice(rows, 0, start, std::min(start + rows_at_once, rows.shape(0))));
    means.push_back(mean(values, 0));
    variances.push_back(variance(values, 0));
  }
  return {concat(means), concat(variances), broadcast_to(mean(square(noise_sd)), {rows.shape(0)})};
}

}  // namespace reel::prob
