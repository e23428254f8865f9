// Learning-rate schedules.
#pragma once

#include <functional>

namespace reel::nn {

// Takes the fraction of the steps that are done, from 0 up to 1, and gives a factor on the rate.
using Schedule = std::function<double(double done)>;

// From 1 down to `last`.
Schedule cosine_decay(double last = 0);
Schedule linear_decay(double last = 0);
Schedule exponential_decay(double last);

// `stages` equal stages, each at `factor` times the rate of the one before.
Schedule step_decay(int stages, double factor = 0.1);

// Rises from 0 over the first `fraction` of the steps, and runs `then` (or stays at 1) in the rest.
Schedule warm_up(double fraction, Schedule then = {});

}  // namespace reel::nn
