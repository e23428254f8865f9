#include <reel/engine/ops.hpp>
#include <reel/prob/optimization/acquisition.hpp>
#include <reel/prob/optimization/proposal.hpp>
#include <reel/prob/regression/distances.hpp>
#include <reel/prob/regression/subsets.hpp>
#include <reel/prob/sensitivity/designs.hpp>

namespace reel::prob {
namespace {

// Points all over the cube, and around the best runs at every scale, since late in a search the
// peaks of the acquisition are narrow.
Tensor candidates_for(const GpModel& process, Rng& rng) {
  constexpr Index count = 512;
  const Tensor points = process.sites.points;
  const Tensor leaders = slice(argsort(process.mean(points)), 0, 0, 8);
  const Tensor centres = gather(points, gather(leaders, rng.integers({count}, leaders.size())));
  const Tensor directions = rng.normal(centres.shape());
  const Tensor steps = pow(10.0, rng.uniform({count, 1}, -3, -0.5)) * directions;
  return concat({scrambled_sobol(count, points.shape(1), rng), clamp(centres + steps, 0, 1)});
}

Tensor sd_of(const Prediction& prediction) { return sqrt(prediction.model_variance + 1e-18); }

// The log of what a run promises. A bound or a draw promises the amount by which it beats `best`,
// smoothed so that it is never zero, which does not move its peak.
RowFunction log_promise(const GpModel& process, const Tensor& best, const OptimizerOptions& options,
                        Rng& rng) {
  const auto log_gain = [=](const Tensor& value) { return asinh((best - value) / 1e-3); };
  if (options.acquisition == Acquisition::thompson) {
    return [=, draw = draw_function(process, rng)](const Tensor& x) { return log_gain(draw(x)); };
  }
  return [=](const Tensor& x) {
    const Prediction at = process.predict(x);
    const Tensor sd = sd_of(at);
    if (options.acquisition == Acquisition::confidence_bound) {
      return log_gain(at.mean - options.exploration * sd);
    }
    // Times 1 - noise sd / total sd, since a run teaches little where the doubt is already below
    // the noise (Huang, Allen, Notz and Zeng, 2006).
    const Tensor total = sqrt(square(sd) + process.noise);
    return log_expected_improvement(at.mean, sd, best) +
           log(square(sd) / (total * (total + sqrt(process.noise))));
  };
}

// The chance counts to the fourth power. With the first, a trend that leads into the failing region
// outbids it, and most runs are lost there.
RowFunction times_chance_of_success(RowFunction promise, const std::optional<GpModel>& success) {
  if (!success) return promise;
  return [promise = std::move(promise), &success](const Tensor& x) {
    const Prediction at = success->predict(x);
    return promise(x) + 4 * log_probability_of_improvement(-at.mean, at.sd(), scalar(0));
  };
}

}  // namespace

Tensor propose(const Knowledge& knowledge, const OptimizerOptions& options, Rng& rng) {
  const auto& [objective, success, failed, pending] = knowledge;
  // A pending run may set the mark to beat, unless it is likely to fail.
  const Tensor hoped = success && pending.size() > 0
                           ? gather(pending, positions_where(success->mean(pending) > 0))
                           : pending;
  const Tensor best = min(objective.mean(concat({objective.sites.points, hoped})));
  const GpModel process = believing(objective, concat({failed, pending}));
  const Tensor candidates = candidates_for(objective, rng);
  Tensor point = maximize_on_cube(
      times_chance_of_success(log_promise(process, best, options, rng), success), candidates);

  // Without noise a repeat would teach nothing, so the run goes where least is known.
  const bool is_noisy = process.noise.item() > 1e-4;
  const Tensor taken = is_noisy ? concat({failed, pending}) : Tensor(process.sites.points);
  if (any(squared_distances(point, taken) < 1e-10).item() == 0) return point;
  const auto log_doubt = [&](const Tensor& x) { return log(sd_of(process.predict(x))); };
  point = maximize_on_cube(times_chance_of_success(log_doubt, success), candidates);
  if (any(squared_distances(point, taken) < 1e-10).item() == 0) return point;
  return rng.uniform(point.shape());
}

}  // namespace reel::prob
