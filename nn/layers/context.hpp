// What a pass through a model needs besides its input: whether it is training, random numbers, and
// a place for the new values of State leaves, since the model itself is const.
//
//   Tensor train_step(Model& model, nn::Adam& adam, Rng& rng, const Batch& batch) {
//     nn::Context context(model, rng);
//     auto [loss, gradient] = value_and_grad(batch_loss, model, batch, context);
//     adam.update(model, gradient);
//     context.commit(model);
//     return loss;
//   }
//
// A Context lasts for one pass, so a compiled function makes its own.
#pragma once

#include <reel/engine/random/rng.hpp>

namespace reel::nn {

class Context {
 public:
  Context() = default;  // for evaluation

  // For training. The model's numbers do not change until `commit`.
  template <class Model>
  Context(Model& model, Rng& rng) : rng_(&rng) {
    for_each_state(model, [&](State& state) { enrol(state); });
  }

  bool is_training() const { return rng_ != nullptr; }
  Rng& rng() const;

  // For layers. A layer that is called twice in a pass sees its first update.
  Tensor latest(const State& state) const;
  void update(const State& state, const Tensor& value);

  // Writes the updates into the model.
  template <class Model>
  void commit(Model& model) const {
    for_each_state(model, [&](State& state) { state = latest(state); });
  }

 private:
  // A leaf is known by its handle, which survives the copy that `grad` makes of the model.
  struct Slot {
    Tensor original, latest;
  };

  template <class Model, class Visit>
  static void for_each_state(Model& model, const Visit& visit) {
    static_assert(!std::is_const_v<Model>, "Training changes a model, so it cannot be const.");
    for_each_leaf(model, [&](auto& leaf) {
      if constexpr (std::is_same_v<decltype(leaf), State&>) visit(leaf);
    });
  }
  void enrol(State& state);
  std::optional<std::size_t> find(const State& state) const;

  Rng* rng_ = nullptr;
  std::vector<Slot> slots_;
};

// layer(x, context), or layer(x) for one that behaves the same in training and evaluation.
template <class Layer, class Input>
auto forward(const Layer& layer, const Input& x, Context& context) {
  if constexpr (requires { layer(x, context); }) {
    return layer(x, context);
  } else {
    return layer(x);
  }
}

// The same, in evaluation mode.
template <class Layer, class Input>
auto evaluate(const Layer& layer, const Input& x) {
  Context context;
  return nn::forward(layer, x, context);
}

}  // namespace reel::nn
