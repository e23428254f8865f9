#include <algorithm>
#include <numeric>
#include <reel/engine/error.hpp>
#include <reel/engine/kernels/threads.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/mcmc/convergence.hpp>

namespace reel::prob {
namespace {

// Chains are the rows of a dense matrix throughout.

constexpr Index max_lag = 2000;

Tensor split_in_halves(const Tensor& chains) {
  const Index half = chains.shape(1) / 2;
  return concat({slice(chains, 1, 0, half), slice(chains, 1, -half, to_end)});
}

struct Variances {
  double within;  // the mean of the chains' variances
  double pooled;  // an estimate of the true variance that is too large until they have mixed
};

Variances variances_of(const Tensor& chains) {
  const auto length = static_cast<double>(chains.shape(1));
  const double biased = mean(variance(chains, 1)).item();
  return {biased * length / (length - 1),
          biased + variance(mean(chains, 1), {}, Keep::no, 1).item()};
}

double scale_reduction(const Tensor& chains) {
  const auto [within, pooled] = variances_of(chains);
  return std::sqrt(pooled / within);
}

// The draws over the autocorrelation time. Sums of neighbouring autocorrelations are positive and
// falling, so the sum stops where noise makes one negative (Geyer, 1992).
double effective_size(const Tensor& chains) {
  const Index length = chains.shape(1);
  const auto count = static_cast<double>(chains.size());
  const Variances variances = variances_of(chains);
  if (variances.pooled == 0) return count;
  // With zeros between the chains, one product of the whole with itself, shifted, serves them all.
  const Index gap = std::min(length, max_lag + 2);
  const Tensor line = flatten(pad(chains - mean(chains, 1, Keep::axes), 1, 0, gap));
  const auto correlation = [&](Index lag) {
    const double products = dot(slice(line, 0, 0, -lag), slice(line, 0, lag, to_end)).item();
    return 1 - (variances.within - products / count) / variances.pooled;
  };

  double total = 0;
  double even = 1;
  double pair = even + correlation(1);
  double smallest = pair;
  for (Index lag = 2; lag < length - 2 && pair > 0; lag += 2) {
    if (lag > max_lag) {  // means of blocks have the same mean, and a shorter memory
      const Tensor blocks =
          mean(reshape(slice(chains, 1, 0, length / 16 * 16), {chains.shape(0), -1, 16}), 2);
      return effective_size(blocks) * variances.pooled / variances_of(blocks).pooled;
    }
    smallest = std::min(smallest, pair);
    total += smallest;
    even = correlation(lag);
    pair = even + correlation(lag + 1);
  }
  const double time = 2 * total - 1 + (pair >= 0 || even > 0 ? even : 0);
  return count / std::max(time, 1 / std::log10(count));
}

// Values in increasing order, each with its position.
using Ranking = std::vector<std::pair<double, Index>>;

Ranking ranking_of(const Tensor& x) {
  Ranking ranking;
  ranking.reserve(x.size());
  for (const double value : x.to_vector()) ranking.emplace_back(value, std::ssize(ranking));
  std::ranges::sort(ranking, {}, &Ranking::value_type::first);
  return ranking;
}

double quantile(const Ranking& ranking, double probability) {
  const double place = probability * static_cast<double>(ranking.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  const std::size_t above = std::min(below + 1, ranking.size() - 1);
  return std::lerp(ranking[below].first, ranking[above].first, place - std::floor(place));
}

// By distance from the median: the lower half backwards, merged with the upper.
Ranking folded(Ranking ranking) {
  const double median = quantile(ranking, 0.5);
  const auto middle = ranking.begin() + std::ssize(ranking) / 2;
  for (auto& [value, position] : ranking) value = std::abs(value - median);
  std::reverse(ranking.begin(), middle);
  std::ranges::inplace_merge(ranking, middle, {}, &Ranking::value_type::first);
  return ranking;
}

// The normal quantiles of the ranks 1, 1.5, 2, ..., count. Ties share their mean rank.
std::vector<double> scores_for(Index count) {
  const Tensor ranks = 1 + 0.5 * arange(2 * count - 1, DType::float64);
  return normal_quantile((ranks - 0.375) / (static_cast<double>(count) + 0.25)).to_vector();
}

Tensor normal_scores(const Ranking& ranking, const std::vector<double>& scores,
                     const Shape& shape) {
  std::vector<double> values(ranking.size());
  for (std::size_t first = 0, end = 0; first < ranking.size(); first = end) {
    while (end < ranking.size() && ranking[end].first == ranking[first].first) ++end;
    for (std::size_t i = first; i < end; ++i) values[ranking[i].second] = scores[first + end - 1];
  }
  return tensor(values, shape);
}

Summary summary_of(const Tensor& draws, const std::vector<double>& scores) {
  Summary summary;
  if (draws.size() == 0) return {.undefined = "there are no draws"};
  summary.mean = mean(draws).item();
  if (!std::isfinite(summary.mean)) return {.undefined = "some draws are not finite"};

  // Scaled so that no square underflows, whatever the units.
  const bool is_constant = max(draws).item() == min(draws).item();
  const double scale = is_constant ? 1 : max(abs(draws - summary.mean)).item();
  const Tensor scaled = (draws - summary.mean) / scale;
  summary.sd = is_constant ? 0 : scale * standard_deviation(scaled, {}, Keep::no, 1).item();
  Ranking ranking = ranking_of(draws.shape(1) % 2 == 0 ? split_in_halves(draws) : draws);
  summary.q05 = quantile(ranking, 0.05);
  summary.median = quantile(ranking, 0.5);
  summary.q95 = quantile(ranking, 0.95);
  if (is_constant) summary.undefined = "all its draws are equal";
  if (draws.shape(1) < 4) summary.undefined = "a chain has fewer than 4 draws";
  if (!summary.undefined.empty()) return summary;

  const Tensor halves = split_in_halves(draws);
  if (halves.size() != draws.size()) ranking = ranking_of(halves);
  const Tensor bulk = normal_scores(ranking, scores, halves.shape());
  const Tensor tails = normal_scores(folded(ranking), scores, halves.shape());
  summary.r_hat = std::fmax(scale_reduction(bulk), scale_reduction(tails));
  summary.ess_bulk = effective_size(bulk);
  summary.ess_tail = std::min(effective_size(cast(halves <= summary.q05, DType::float64)),
                              effective_size(cast(halves <= summary.q95, DType::float64)));
  summary.mcse_mean = summary.sd / std::sqrt(effective_size(split_in_halves(scaled)));
  // The variance is a mean of squares, and the sd has half its relative error.
  const Tensor squares = square(scaled);
  const double error = variance(squares).item() / effective_size(split_in_halves(squares));
  summary.mcse_sd = scale * std::sqrt(error / mean(squares).item()) / 2;
  return summary;
}

}  // namespace

Summary summarize(const Tensor& draws) {
  if (draws.rank() != 2) fail("summarize", "needs [chains, draws], got {}.", draws.shape());
  return summarize(unsqueeze(draws, 2), {""})[0];
}

std::vector<Summary> summarize(const Tensor& draws, const std::vector<std::string>& names) {
  if (draws.rank() != 3 || draws.shape(2) != std::ssize(names)) {
    fail("summarize", "needs [chains, draws, {}], got {}.", names.size(), draws.shape());
  }
  const std::vector<double> scores =
      scores_for(std::max(draws.shape(0) * (draws.shape(1) / 2 * 2), Index{1}));
  std::vector<Summary> summaries(names.size());
  kernels::parallel_for(std::ssize(names), [&](Index i) {
    summaries[i] = summary_of(dense(cast(select(draws, 2, i), DType::float64)), scores);
    summaries[i].name = names[i];
  });
  return summaries;
}

Tensor energy_fraction(const Tensor& energy) {
  if (energy.shape(1) < 2) return full({energy.shape(0)}, NAN);
  const Tensor changes = slice(energy, 1, 1, to_end) - slice(energy, 1, 0, -1);
  return mean(square(changes), 1) / variance(energy, 1, Keep::no, 1);
}

}  // namespace reel::prob
