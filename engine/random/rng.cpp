#include <Random123/philox.h>

#include <numbers>
#include <reel/engine/error.hpp>
#include <reel/engine/kernels/memory.hpp>
#include <reel/engine/kernels/threads.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/random/rng.hpp>

namespace reel {
namespace {

// Each block of 256 random bits gives four float64 or int64, or eight float32. A float is the
// middle of one of 2^52 (or 2^23) equal cells of the unit interval.
template <class T>
void fill_random(const Index* state, T* values, Index count) {
  constexpr Index per_block = 32 / sizeof(T);
  const auto word = [](Index value) { return static_cast<std::uint64_t>(value); };
  const r123::Philox4x64::key_type key{{word(state[0]), word(state[1])}};
  kernels::parallel_ranges(kernels::ceil_divide(count, per_block), 64, [&](Index begin, Index end) {
    for (Index block = begin; block < end; ++block) {
      const auto bits = r123::Philox4x64{}({{word(block), word(state[2]), 0, 0}}, key);
      T* next = values + block * per_block;
      for (Index i = 0; i < std::min(per_block, count - block * per_block); ++i) {
        if constexpr (std::is_same_v<T, float>) {
          const auto half = static_cast<std::uint32_t>(bits.v[i / 2] >> (i % 2 * 32));
          next[i] = (static_cast<float>(static_cast<int>(half >> 9)) + 0.5F) * 0x1p-23F;
        } else if constexpr (std::is_same_v<T, double>) {
          next[i] = (static_cast<double>(static_cast<Index>(bits.v[i] >> 12)) + 0.5) * 0x1p-52;
        } else {
          next[i] = static_cast<Index>(bits.v[i]);
        }
      }
    }
  });
}

// (state) -> (random values, the next state).
class Random final : public Op {
 public:
  explicit Random(const Type& type) : type_(type) {}
  std::string_view name() const override { return "random"; }
  std::optional<std::string> settings() const override { return to_string(type_); }
  Types shape_rule(const Tensors& inputs) const override { return {type_, inputs[0].type()}; }
  Tensors backward(const Backward& /*step*/) const override { return {Tensor{}}; }

  void run(Views inputs, Views outputs) const override {
    const Index* state = inputs[0].as<Index>();
    const View& values = outputs[0];
    const Index count = values.shape.elements();
    if (values.dtype == DType::float64) fill_random(state, values.as<double>(), count);
    if (values.dtype == DType::float32) fill_random(state, values.as<float>(), count);
    if (values.dtype == DType::int64) fill_random(state, values.as<Index>(), count);
    std::copy_n(state, 3, outputs[1].as<Index>());
    ++outputs[1].as<Index>()[2];
  }

 private:
  Type type_;
};

}  // namespace

Rng::Rng(std::uint64_t seed) : state_(indices({static_cast<Index>(seed), 0, 0})) {}

Tensor Rng::draw(const Type& type) {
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
