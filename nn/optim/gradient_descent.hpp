// First-order optimisers. All their state is in tensors, so they work as arguments of `compile`,
// and a new learning rate does not record again.
#pragma once

#include <reel/engine/tree.hpp>

namespace reel::nn {

// `Rule` provides step(parameters, gradients), which changes the parameters.
template <class Rule>
class Optimizer {
 public:
  template <class Model>
  void update(Model& model, const Model& gradient) {
    Tensors values = parameters(model);
    static_cast<Rule&>(*this).step(values, parameters(gradient));
    update_parameters(model, [&](const Tensor&, std::size_t i) { return values[i]; });
  }

 private:
  Optimizer() = default;
  friend Rule;
};

struct SgdOptions {
  double learning_rate = 0.01;
  double momentum = 0;
};

// v = momentum v + g, then w -= learning_rate v.
class Sgd : public Optimizer<Sgd> {
 public:
  Sgd() = default;
  template <class Model>
  explicit Sgd(const Model& model, const SgdOptions& options = {}) : options_(options) {
    start(parameters(model));
  }

  void step(Tensors& values, const Tensors& gradients);
  constexpr auto fields() { return std::tie(learning_rate, velocities_, options_); }

  State learning_rate;  // a scalar, which a schedule may replace

 private:
  void start(const Tensors& values);

  std::vector<State> velocities_;
  SgdOptions options_;
};

struct AdamOptions {
  double learning_rate = 1e-3;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  double weight_decay = 0;  // applied apart from the gradient, which makes this AdamW
};

// Kingma and Ba (2015): w -= learning_rate m / (sqrt(v) + epsilon), where m and v are running
// means of g and g^2, corrected for having started at zero.
class Adam : public Optimizer<Adam> {
 public:
  Adam() = default;
  template <class Model>
  explicit Adam(const Model& model, const AdamOptions& options = {}) : options_(options) {
    start(parameters(model));
  }

  void step(Tensors& values, const Tensors& gradients);
  constexpr auto fields() { return std::tie(learning_rate, steps_, means_, squares_, options_); }

  State learning_rate;  // a scalar, which a schedule may replace

 private:
  void start(const Tensors& values);

  State steps_;
  std::vector<State> means_;
  std::vector<State> squares_;
  AdamOptions options_;
};

}  // namespace reel::nn
