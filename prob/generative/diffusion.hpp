// Denoising diffusion (Ho, Jain and Abbeel, 2020). Data turns into noise along a quarter circle,
//   x(angle) = cos(angle) data + sin(angle) noise,
// and a network learns the mean velocity dx/d(angle) at each point (Salimans and Ho, 2022).
// Following that velocity back from pure noise gives a sample.
//
//   Diffusion model(x, rng, {.classes = 10});
//   train_diffusion(model, {x, labels}, {}, {.epochs = 200});
//   Tensor drawn = model.sample(indices({3, 3, 7}), rng, {.guidance = 3});
#pragma once

#include <reel/nn/layers/convolution.hpp>
#include <reel/nn/layers/embedding.hpp>
#include <reel/nn/train/data.hpp>
#include <reel/nn/train/history.hpp>
#include <reel/prob/regression/scaling.hpp>

namespace reel::prob {

// The method, for any network. x is [rows, size] with a variance near 1, and `angles` is [rows, 1].
using Velocity = std::function<Tensor(const Tensor& x, const Tensor& angles)>;

// The mean squared error of the velocity, at a random angle and noise for each row.
Tensor diffusion_loss(const Velocity& velocity, const Tensor& data, Rng& rng);

// Integrates from the angle pi / 2 down to 0. The error falls as 1 / steps^2.
Tensor denoise(const Velocity& velocity, const Tensor& noise, Index steps);

struct DiffusionOptions {
  Index classes = 0;  // 0 for data without labels
  Index width = 64;
  Index blocks = 3;
  // For signals: the network is convolutional, with this many neighbouring numbers at each
  // position. With 0 it is dense.
  Index patch = 0;
};

struct DenoiseOptions {
  Index steps = 32;
  // Classifier-free guidance (Ho and Salimans, 2022): v = v(any class) + guidance (v(label) -
  // v(any class)). 0 ignores the label, 1 samples its class, and more exaggerates it.
  double guidance = 1;
};

class Diffusion {
 public:
  Diffusion() = default;
  // `x` [rows, size] gives the size, the precision and the units, but is not trained on.
  Diffusion(const Tensor& x, Rng& rng, const DiffusionOptions& options = {});

  Index classes() const { return label.weight.shape(0) - 1; }

  // For standardised x. The label `classes()` stands for any class.
  Tensor velocity(const Tensor& x, const Tensor& angles, const Tensor& labels) const;

  Tensor sample(Index count, Rng& rng, const DenoiseOptions& options = {}) const;  // of any class
  Tensor sample(const Tensor& labels, Rng& rng, const DenoiseOptions& options = {}) const;

  constexpr auto fields() { return std::tie(time, label, input, blocks, output, units); }

  // A residual block, whose input is scaled and shifted according to the angle and the label.
  struct Block {
    nn::Linear gain, shift;
    nn::Conv mix;
  };
  nn::Linear time;
  nn::Embedding label;
  nn::Conv input;
  std::vector<Block> blocks;
  nn::Conv output;
  Scaling units;
};

// `y` has int64 labels if the model has classes, and is otherwise undefined. The fraction
// `unlabelled` of them is hidden in each batch, so that one network learns both velocities that
// guidance needs. `validation` may be empty.
nn::History train_diffusion(Diffusion& model, const nn::Examples& data,
                            const nn::Examples& validation, const nn::TrainOptions& options = {},
                            double unlabelled = 0.15);

}  // namespace reel::prob
