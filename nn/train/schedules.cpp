#include <cmath>
#include <numbers>
#include <reel/engine/error.hpp>
#include <reel/nn/train/schedules.hpp>

namespace reel::nn {

Schedule cosine_decay(double last) {
  return
      [=](double done) { return std::lerp(last, 1, (1 + std::cos(std::numbers::pi * done)) / 2); };
}

Schedule linear_decay(double last) {
  return [=](double done) { return std::lerp(1, last, done); };
}

Schedule exponential_decay(double last) {
  if (!(last > 0)) fail("exponential_decay", "needs a last factor above 0, got {}.", last);
  return [=](double done) { return std::pow(last, done); };
}

Schedule step_decay(int stages, double factor) {
  if (stages < 1) fail("step_decay", "needs at least one stage, got {}.", stages);
  return [=](double done) { return std::pow(factor, std::floor(done * stages)); };
}

Schedule warm_up(double fraction, Schedule then) {
  const bool is_fraction = fraction >= 0 && fraction < 1;  // false for NaN
  if (!is_fraction) {
    fail("warm_up", "needs a fraction of the steps, from 0 to below 1, got {}.", fraction);
  }
  return [fraction, then = std::move(then)](double done) {
    if (done < fraction) return done / fraction;
    return then ? then((done - fraction) / (1 - fraction)) : 1;
  };
}

}  // namespace reel::nn
