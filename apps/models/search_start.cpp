#include <cmath>
#include <reel/apps/models/formula_model.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/random/rng.hpp>
#include <reel/engine/ranks/jobs.hpp>
#include <reel/engine/ranks/ranks.hpp>

namespace reel::app {
namespace {

constexpr Index least_starts = 16;
constexpr Index most_starts = 60;
constexpr Index enough_agreeing = 4;  // starts that end in the best minimum
constexpr Index draws_per_start = 30;

// A parameter is usually a pure number, a place, a width, a rate, a height or a slope. Each element
// of the result is one of those at random.
Tensor plausible_values(const Shape& shape, const Tensor& x, const Tensor& y, Rng& rng) {
  const auto any_of = [&](const Tensor& values) {
    return gather(flatten(values), rng.integers(shape, values.size()));
  };
  const auto decades = [&](double low, double high) {
    return pow(10.0, rng.uniform(shape, low, high));
  };
  const Tensor inputs = x.size() > 0 ? x : ones({1, 1});
  const Tensor spans = max(inputs, 0) - min(inputs, 0);
  const Tensor width = any_of(where(spans > 0, spans, 1.0));
  const Tensor height = max(abs(y));
  const Tensor kinds =
      stack({decades(-0.5, 0.5), any_of(inputs), width * decades(-1.5, 0), decades(-0.5, 2) / width,
             any_of(y), height * decades(-0.2, 0.2), height / width * decades(-1, 1)});
  const Tensor chosen = gather_along(kinds, unsqueeze(rng.integers(shape, kinds.shape(0)), 0), 0);
  return squeeze(chosen, 0) * where(rng.bernoulli(shape, 0.15), scalar(-1), 1.0);
}

// Among equal fits, such as a width and its negative or a frequency and its alias, lower is
// plainer.
double oddness(const prob::NonlinearReport& report) {
  const Tensor values = report.values;
  return sum(log1p(abs(values)) + 0.5 * step(-values)).item() +
         1e3 * any(report.undetermined).item();
}

}  // namespace

Tensor search_start(Session& session, const prob::Residuals& residuals, const Tensor& start,
                    const Tensor& x, const Tensor& y) {
  Rng rng(session.seed);
  const Tensor is_free = is_nan(start);
  const auto next_draws = [&] {
    return where(is_free, plausible_values({draws_per_start, start.size()}, x, y, rng), start);
  };
  const auto best_of = [&](const Tensor& draws) {
    Tensors misfits;
    for (Index i = 0; i < draws_per_start; ++i) {
      misfits.push_back(norm(residuals.values(dense(select(draws, 0, i)))));
    }
    const Tensor all = stack(misfits);
    return gather(draws, argmin(where(is_nan(all), HUGE_VAL, all)));
  };

  prob::NonlinearReport best{.values = where(is_free, 1.0, start), .rss = HUGE_VAL};
  const Tensor first = best.values;
  // One start for each rank at a time. They are judged in order, so the ranks change nothing.
  const Index ranks = rank_count();
  const auto fit_from_next = [&](Index count) {
    Tensors draws;
    for (Index i = 0; i < ranks; ++i) draws.push_back(count + i == 0 ? Tensor{} : next_draws());
    return map_over_ranks(ranks, [&](Index i) {
      return prob::levenberg_marquardt(residuals, count + i == 0 ? first : best_of(draws[i]),
                                       {.max_iterations = 50, .max_attempts = 1});
    });
  };
  require_same_on_ranks("fit", {x, y});
  std::vector<prob::NonlinearReport> fits;
  Index agreeing = 0;
  for (Index count = 0; count < least_starts || agreeing < enough_agreeing; ++count) {
    if (count == most_starts || !Session::progress(count, most_starts, "starts")) break;
    if (count % ranks == 0) fits = fit_from_next(count);
    const prob::NonlinearReport& found = fits[count % ranks];
    if (!std::isfinite(found.rss)) continue;
    const bool ties = std::abs(found.rss - best.rss) <= 1e-7 * found.rss + 1e-26 * dot(y, y).item();
    if (!ties && found.rss > best.rss) continue;
    agreeing = (ties ? agreeing : 0) + (any(found.undetermined).item() == 0 ? 1 : 0);
    if (!ties || oddness(found) < oddness(best) - 1e-3) best = found;
  }
  if (agreeing == 1) {
    session.warn(
        "Only one of many starts led to this minimum, so there may be a better one. Look at the "
        "residuals, or give --start.");
  }
  return best.values;
}

}  // namespace reel::app
