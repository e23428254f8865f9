#include <numbers>
#include <reel/engine/ops.hpp>
#include <reel/engine/random/method_rng.hpp>
#include <reel/nn/layers/activations.hpp>
#include <reel/nn/train/losses.hpp>
#include <reel/nn/train/train.hpp>
#include <reel/prob/generative/diffusion.hpp>
#include <reel/prob/generative/rows.hpp>

namespace reel::prob {
namespace {

constexpr double right_angle = std::numbers::pi / 2;
constexpr Index frequencies = 8;  // at which the network sees the angle, from 1 to 20

Tensor any_class(const Diffusion& model, Index rows) {
  return full({rows}, static_cast<double>(model.classes()), DType::int64);
}

Tensor checked_labels(const Diffusion& model, const Tensor& labels) {
  if (model.classes() == 0) fail("Diffusion", "got labels, but has no classes. Set `.classes`.");
  if (!labels.defined()) fail("Diffusion", "has {} classes, so it needs labels.", model.classes());
  if (labels.dtype() != DType::int64 || labels.rank() != 1) {
    fail("Diffusion", "needs int64 labels [rows], got {}.", labels.type());
  }
  if (any((labels < 0) | (labels >= model.classes())).item() != 0) {
    fail("Diffusion", "needs labels from 0 to {}, got {} to {}.", model.classes() - 1,
         min(labels).item(), max(labels).item());
  }
  return labels;
}

nn::Examples standardised(const Diffusion& model, const nn::Examples& data) {
  if (!data.x.defined()) return {};
  const Tensor x = model.units(data_like("train_diffusion", data.x, model.units));
  const bool labelled = model.classes() > 0 || data.y.defined();
  return {x, labelled ? checked_labels(model, data.y) : any_class(model, x.shape(0))};
}

Tensor guided_sample(const Diffusion& model, const Tensor& labels, Rng& rng, Index steps,
                     double guidance) {
  const Untaped untaped;
  const Tensor hidden = any_class(model, labels.size());
  const auto velocity = compile_closure([&](const Tensor& x, const Tensor& angles) {
    Tensor given = model.velocity(x, angles, labels);
    if (guidance == 1) return given;
    return guidance * given + (1 - guidance) * model.velocity(x, angles, hidden);
  });
  const Tensor& centre = model.units.centre;
  const Tensor noise = rng.normal({labels.size(), centre.size()}, centre.dtype());
  return model.units.restore(denoise(std::cref(velocity), noise, steps));
}

}  // namespace

Tensor diffusion_loss(const Velocity& velocity, const Tensor& data, Rng& rng) {
  if (data.rank() != 2) fail("diffusion_loss", "needs shape [rows, size], got {}.", data.shape());
  const Tensor angles = rng.uniform({data.shape(0), 1}, 0, right_angle, data.dtype());
  const Tensor noise = rng.normal(data.shape(), data.dtype());
  return nn::mse(velocity(cos(angles) * data + sin(angles) * noise, angles),
                 cos(angles) * noise - sin(angles) * data);
}

// The two-step Adams-Bashforth rule, which is of second order for one velocity a step.
Tensor denoise(const Velocity& velocity, const Tensor& noise, Index steps) {
  if (steps < 1) fail("denoise", "needs at least one step, got {}.", steps);
  const double length = right_angle / static_cast<double>(steps);
  Tensor x = noise, before;
  for (Index left = steps; left > 0; --left) {
    const Tensor now = velocity(x, full({x.shape(0), 1}, length * left, x.dtype()));
    x -= length * (before.defined() ? 1.5 * now - 0.5 * before : now);
    before = now;
  }
  return x;
}

Diffusion::Diffusion(const Tensor& x, Rng& rng, const DiffusionOptions& options)
    : units(standard_scaling(checked_inputs("Diffusion", x))) {
  const Index size = units.centre.size(), width = options.width;
  const Index patch = options.patch == 0 ? size : options.patch;
  if (patch < 1 || size % patch != 0) {
    fail("Diffusion", "needs a patch that divides the {} columns, got {}.", size, patch);
  }
  if (options.classes < 0 || options.blocks < 1) {
    fail("Diffusion", "needs 0 or more classes and at least one block, got {} and {}.",
         options.classes, options.blocks);
  }
  const DType dtype = units.centre.dtype();
  const Index reach = patch == size ? 0 : 1;  // to each side
  const auto conv = [&](Index inputs, Index outputs, Index dilation) {
    return nn::Conv(inputs, outputs, {2 * reach + 1}, rng,
                    {.padding = reach * dilation,
                     .dilation = dilation,
                     .initialization = nn::Initialization::glorot,
                     .dtype = dtype});
  };
  const auto linear = [&](Index inputs) {
    return nn::Linear(inputs, width, rng, {.dtype = dtype});
  };
  time = linear(2 * frequencies);
  label = nn::Embedding(options.classes + 1, width, rng, dtype);
  input = conv(patch, width, 1);
  for (Index i = 0; i < options.blocks; ++i)
    blocks.push_back({linear(width), linear(width), conv(width, width, Index{1} << (i % 4))});
  output = conv(width, patch, 1);
  output.weight = zeros_like(output.weight);  // no velocity is right for standard normal data
}

Tensor Diffusion::velocity(const Tensor& x, const Tensor& angles, const Tensor& labels) const {
  const Tensor phases = angles * exp(linspace(0, 3, frequencies, angles.dtype()));
  const Tensor condition = nn::silu(time(concat({sin(phases), cos(phases)}, 1)) + label(labels));
  const Index patch = input.weight.shape(1);
  Tensor hidden = input(reshape(x, {x.shape(0), x.shape(1) / patch, patch}));
  for (const Block& block : blocks) {
    const Tensor gain = unsqueeze(1 + block.gain(condition), 1);
    hidden += block.mix(nn::silu(gain * hidden + unsqueeze(block.shift(condition), 1)));
  }
  return reshape(output(hidden), x.shape());
}

Tensor Diffusion::sample(Index count, Rng& rng, const DenoiseOptions& options) const {
  return guided_sample(*this, any_class(*this, count), rng, options.steps, 1);
}

Tensor Diffusion::sample(const Tensor& labels, Rng& rng, const DenoiseOptions& options) const {
  if (!std::isfinite(options.guidance)) {
    fail("Diffusion", "needs a finite guidance, got {}.", options.guidance);
  }
  return guided_sample(*this, checked_labels(*this, labels), rng, options.steps, options.guidance);
}

nn::History train_diffusion(Diffusion& model, const nn::Examples& data,
                            const nn::Examples& validation, const nn::TrainOptions& options,
                            double unlabelled) {
  if (!(unlabelled >= 0 && unlabelled <= 1)) {
    fail("train_diffusion", "needs an unlabelled fraction from 0 to 1, got {}.", unlabelled);
  }
  const auto loss = [&](const Diffusion& at, const nn::Examples& batch, nn::Context& context) {
    Rng fixed = method_rng(options.seed);  // every epoch is validated on the same noise
    Rng& rng = context.is_training() ? context.rng() : fixed;
    const Tensor labels =
        where(rng.bernoulli(batch.y.shape(), unlabelled), any_class(at, batch.y.size()), batch.y);
    const auto velocity = [&](const Tensor& x, const Tensor& angles) {
      return at.velocity(x, angles, labels);
    };
    return diffusion_loss(velocity, batch.x, rng);
  };
  return nn::train(model, loss, standardised(model, data), standardised(model, validation),
                   options);
}

}  // namespace reel::prob
