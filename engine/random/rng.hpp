// Counter-based random numbers (Philox; Salmon and others, 2011). A draw is a pure function of the
// seed, the stream and how many draws came before, so it is the same for every thread count and
// standard library. The state is a tensor, so a compiled function that takes an `Rng&` draws afresh
// on every call.
#pragma once

#include <reel/engine/tree.hpp>

namespace reel {

class Rng {
 public:
  explicit Rng(std::uint64_t seed = 0);

  Tensor uniform(const Shape& shape, DType dtype = DType::float64);  // never exactly 0 or 1
  Tensor uniform(const Shape& shape, double low, double high, DType dtype = DType::float64);
  Tensor normal(const Shape& shape, DType dtype = DType::float64);
  Tensor bernoulli(const Shape& shape, double probability);  // bool
  Tensor integers(const Shape& shape, Index bound);          // from 0 to bound - 1
  Tensor permutation(Index count);

  // A generator independent of this one and of its other splits, such as one for each chain.
  Rng split();

  constexpr auto fields() { return std::tie(state_); }

 private:
  Tensor draw(const Type& type);

  State state_;  // int64: the key, the stream, and the number of draws so far
};

}  // namespace reel
