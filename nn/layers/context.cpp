#include <reel/engine/error.hpp>
#include <reel/engine/ops/views.hpp>
#include <reel/nn/layers/context.hpp>

namespace reel::nn {

Rng& Context::rng() const {
  if (!is_training()) fail("Context", "has no generator in evaluation. Use Context(model, rng).");
  return *rng_;
}

std::optional<std::size_t> Context::find(const State& state) const {
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    if (&slots_[i].original.contents() == &state.contents()) return i;
  }
  return std::nullopt;
}

// Copies of one layer start with the same handles, yet each must keep its own statistics.
void Context::enrol(State& state) {
  while (find(state)) state = stop_gradient(state);
  slots_.push_back({state, state});
}

Tensor Context::latest(const State& state) const {
  const auto slot = find(state);
  return slot ? slots_[*slot].latest : state;
}

void Context::update(const State& state, const Tensor& value) {
  const auto slot = find(state);
  if (!slot) {
    fail("Context", "was not made for the model that holds this layer. Use Context(model, rng).");
  }
  if (value.type() != state.type()) {
    fail("Context", "needs the new state to be {}, got {}.", state.type(), value.type());
  }
  slots_[*slot].latest = stop_gradient(value);
}

}  // namespace reel::nn
