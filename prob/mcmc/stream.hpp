// Random numbers one at a time, drawn from an Rng in batches.
#pragma once

#include <reel/engine/random/rng.hpp>

namespace reel::prob {

class Stream {
 public:
  explicit Stream(Rng rng) : rng_(std::move(rng)) {}

  double uniform() {
    if (uniforms_.left == 0) uniforms_.refill(rng_.uniform({batch}));
    return uniforms_.next();
  }
  double normal() {
    if (normals_.left == 0) normals_.refill(rng_.normal({batch}));
    return normals_.next();
  }
  const Rng& rng() const { return rng_; }  // which repeats nothing that was drawn so far
  constexpr auto fields() { return std::tie(rng_); }

 private:
  static constexpr Index batch = 1024;

  struct Batch {
    Tensor values;
    const double* data = nullptr;
    Index left = 0;

    void refill(Tensor fresh) {
      values = std::move(fresh);
      data = values.view().as<double>();
      left = batch;
    }
    double next() { return data[--left]; }
  };

  Rng rng_;
  Batch uniforms_, normals_;
};

}  // namespace reel::prob
