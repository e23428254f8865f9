// Every latent model has an `anomaly_score`, which is higher for stranger rows. Its units are the
// model's own; this turns it into a probability that means the same for all of them.
#pragma once

#include <reel/engine/tensor.hpp>

namespace reel::prob {

// For each score, the chance that an ordinary row scores at least as high: (1 + the number of
// `ordinary` scores that do) / (1 + their number). If those rows were not used for fitting,
// flagging values up to 0.01 raises false alarms at a rate of 1% at most.
Tensor tail_probability(const Tensor& scores, const Tensor& ordinary);

}  // namespace reel::prob
