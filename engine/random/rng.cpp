#include <algorithm>
#include <numbers>
#include <reel/engine/error.hpp>
#include <reel/engine/kernels/never_throws.hpp>
#include <reel/engine/kernels/random_bits.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/random/rng.hpp>
#include <reel/engine/tape.hpp>

namespace reel {
namespace {

// (state) -> (random values, the next state).
class Random final : public Op, public kernels::NeverThrows {
 public:
  explicit Random(const Type& type) : type_(type) {}
  std::string_view name() const override { return "random"; }
  std::optional<std::string> settings() const override { return to_string(type_); }
  Types shape_rule(const Tensors& inputs) const override { return {type_, inputs[0].type()}; }
  Tensors backward(const Backward& /*step*/) const override { return {Tensor{}}; }

  void run(Views inputs, Views outputs) const override {
    const Index* state = inputs[0].as<Index>();
    kernels::fill_random(state[0], state[1], state[2], outputs[0]);
    std::copy_n(state, 3, outputs[1].as<Index>());
    ++outputs[1].as<Index>()[2];
  }

 private:
  Type type_;
};

}  // namespace

Rng::Rng(std::uint64_t seed) : state_(indices({static_cast<Index>(seed), 0, 0})) {}

Tensor Rng::draw(const Type& type) {
  // A captured state would be a constant, and every replay would repeat the first draws.
  const Recording* recording = Recording::current();
  if (recording && recording->recorder && state_.contents().origin.tape != recording->serial) {
    fail<NotRecordable>("compile",
                        "an Rng from outside the function would not advance in a replay. Pass it "
                        "as an argument, by reference.");
  }
  const Tensors results = call(std::make_shared<Random>(type), {state_});
  state_ = results[1];
  return results[0];
}

Tensor Rng::uniform(const Shape& shape, DType dtype) {
  if (!is_floating(dtype))
    fail("Rng", "draws floats, not {}. See `integers` and `bernoulli`.", dtype);
  return draw({dtype, shape});
}

Tensor Rng::uniform(const Shape& shape, double low, double high, DType dtype) {
  return low + (high - low) * uniform(shape, dtype);
}

// Box and Muller's transform: a Rayleigh radius at a uniform angle.
Tensor Rng::normal(const Shape& shape, DType dtype) {
  const Tensor radius = sqrt(-2 * log(uniform(shape, dtype)));
  return radius * cos(2 * std::numbers::pi * uniform(shape, dtype));
}

Tensor Rng::bernoulli(const Shape& shape, double probability) {
  if (!(probability >= 0 && probability <= 1)) {
    fail("bernoulli", "needs a probability from 0 to 1, got {}.", probability);
  }
  return uniform(shape) < probability;
}

Tensor Rng::integers(const Shape& shape, Index bound) {
  if (bound < 1 || bound > Index{1} << 40) {
    fail("integers", "needs a bound from 1 to 2^40, got {}.", bound);
  }
  return cast(uniform(shape) * bound, DType::int64);
}

Tensor Rng::permutation(Index count) { return argsort(draw({DType::int64, {count}})); }

Rng Rng::split() {
  Rng child;
  child.state_ = pad(draw({DType::int64, {2}}), 0, 0, 1);
  return child;
}

}  // namespace reel
