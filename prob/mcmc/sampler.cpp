#include <algorithm>
#include <atomic>
#include <cmath>
#include <mutex>
#include <reel/engine/error.hpp>
#include <reel/engine/kernels/memory.hpp>
#include <reel/engine/kernels/threads.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/ranks/jobs.hpp>
#include <reel/engine/ranks/ranks.hpp>
#include <reel/engine/tape.hpp>
#include <reel/prob/mcmc/chain.hpp>

namespace reel::prob {
namespace {

constexpr Index max_dense_size = 2000;
constexpr Index max_chains = 10000;
constexpr Index max_iterations = Index{1} << 40;

void check(const std::string& name, const SamplerOptions& options, Index size) {
  const auto require = [&](bool holds, std::string_view what, auto given) {
    if (!holds) fail(name, "needs {}, got {}.", what, given);
  };
  require(size > 0, "at least one parameter", size);
  require(options.chains >= 1 && options.chains <= max_chains, "1 to 10,000 chains",
          options.chains);
  require(options.warmup >= 0 && options.warmup <= max_iterations, "a warm-up of 0 to 2^40",
          options.warmup);
  require(options.draws >= 1 && options.draws <= max_iterations, "1 to 2^40 draws", options.draws);
  require(options.target_acceptance > 0 && options.target_acceptance < 1,
          "a target acceptance between 0 and 1", options.target_acceptance);
  require(options.max_depth >= 1 && options.max_depth <= 30, "a max_depth from 1 to 30",
          options.max_depth);
  require(options.steps >= 0, "0 or more steps", options.steps);
  require(options.spread >= 0 && std::isfinite(options.spread), "a spread of 0 or more",
          options.spread);
  require(options.metric != MetricKind::dense || size <= max_dense_size,
          "at most 2,000 parameters for a dense metric", size);
  // The chains' own records, the free draws and the quantities.
  const Index row_bytes = 3 * (size + Chain::Record::count) * Index{sizeof(double)};
  require(options.draws <= kernels::physical_memory_bytes() / row_bytes / options.chains,
          "no more draws than fit in memory", options.draws);
}

// A random walk needs about 3 n proposals to forget where it was in n dimensions, and does best
// when 44% are accepted in one dimension and 23% in many (Gelman, Roberts and Gilks, 1996).
SamplerOptions settled(SamplerOptions options, Algorithm algorithm, Index size) {
  const bool walks = algorithm == Algorithm::metropolis;
  if (options.metric == MetricKind::automatic) {
    options.metric = walks && size <= 100 ? MetricKind::dense : MetricKind::diagonal;
  }
  if (options.target_acceptance == 0) {
    options.target_acceptance = walks ? 0.234 + 0.206 / static_cast<double>(size) : 0.8;
  }
  if (walks && options.steps == 0) options.steps = 4 * size;
  if (!options.resume.empty()) {
    options.chains = std::ssize(options.resume);
    options.warmup = 0;
  }
  check(to_string(algorithm), options, size);
  return options;
}

// The first `length` rows of each chain's record, as [chains, length, width].
Tensor gather_rows(const std::vector<Chain>& chains, Vector Chain::Record::* part, Index length,
                   Index width) {
  return Tensor::filled({DType::float64, {std::ssize(chains), length, width}}, [&](const View& to) {
    double* next = to.as<double>();
    for (const Chain& chain : chains) {
      next = std::copy_n((chain.record().*part).data(), length * width, next);
    }
  });
}

}  // namespace

struct Sampler::Parts {
  Algorithm algorithm;
  Target target;
  SamplerOptions options;
  Prepared density, quantities;
  Quantities layout;  // at the start, for their names and shapes
  std::vector<Chain> chains;

  int most_threads(const Prepared& prepared) const {
    return prepared.eager_reason.empty() || options.thread_safe ? thread_count() : 1;
  }
  Quantities quantities_at(const Tensor& free) const;
};

Sampler::Sampler(Algorithm algorithm, Target target, SamplerOptions options) {
  const Untaped untaped;
  options = settled(std::move(options), algorithm, target.size());
  parts_ = std::make_unique<Parts>(Parts{algorithm, std::move(target), std::move(options)});
  parts_->density = prepare_density(parts_->target, algorithm != Algorithm::metropolis);
  parts_->quantities = prepare_quantities(parts_->target);
}

Sampler::~Sampler() = default;

void Sampler::start(Rng& rng) {
  const Untaped untaped;
  const SamplerOptions& options = parts_->options;
  std::vector<Chain> chains;
  chains.reserve(options.chains);
  for (Index c = 0; c < options.chains; ++c) {
    const bool is_new = options.resume.empty();
    Chain& chain = chains.emplace_back(parts_->algorithm, options, parts_->density.function,
                                       is_new ? rng.split() : options.resume[c].rng);
    is_new ? chain.start(parts_->target) : chain.resume(options.resume[c], parts_->target);
  }
  const Tensor first = chains[0].state().position;
  require_same_on_ranks(to_string(parts_->algorithm),
                        {first, indices({options.warmup, options.draws})});
  parts_->layout = parts_->target.quantities(first);
  parts_->chains = std::move(chains);
}

bool Sampler::run() {
  const Untaped untaped;
  const SamplerOptions& options = parts_->options;
  std::vector<Chain>& chains = parts_->chains;
  if (chains.empty()) fail("Sampler", "has no chains yet. Call `start` first.");
  const Index total = options.warmup + options.draws;
  Index done = 0;
  for (const Chain& chain : chains) done += chain.iterations();

  std::mutex mutex;
  std::atomic<bool> stopped = false;
  const auto report = [&, ranks = rank_count()] {  // the other ranks are taken to keep pace
    const std::lock_guard lock(mutex);
    done = std::min(done + ranks, total * options.chains);
    if (!options.monitor(done, total * options.chains)) stopped = true;
  };
  // A run that may be stopped goes in rounds, so that every chain has draws to show by then.
  const Index round = options.monitor ? kernels::ceil_divide(total, 20) : total;
  for (Index goal = 0; goal < total && !stopped;) {
    goal = std::min(goal + round, total);
    const auto advance = [&](Index c) {
      while (chains[c].iterations() < goal && !stopped) {
        chains[c].iterate();
        if (options.monitor) report();
      }
    };
    spread_jobs(options.chains, parts_->most_threads(parts_->density), advance, results_in());
    stopped = !is_true_on_all_ranks(!stopped);
  }
  spread_jobs(options.chains, 1, [](Index /*chain*/) {}, results_in(chains));  // only sends them
  return std::ranges::all_of(chains, [&](const Chain& c) { return c.iterations() == total; });
}

void Sampler::extend(Index draws) {
  if (draws < 0 || draws > max_iterations) fail("extend", "needs 0 to 2^40 draws, got {}.", draws);
  SamplerOptions longer = parts_->options;
  longer.draws += draws;
  check("extend", longer, parts_->target.size());
  parts_->options.draws = longer.draws;
}

Quantities Sampler::Parts::quantities_at(const Tensor& free) const {
  const Index length = free.shape(1);
  const Index size = free.shape(2);
  const Index width = join_values(layout).size();
  const auto fill = [&](const View& to) {
    kernels::parallel_for(free.shape(0), most_threads(quantities), [&](Index c, int /*worker*/) {
      const RawFunction own = quantities.function;
      for (Index row = c * length; row < (c + 1) * length; ++row) {
        double* values = to.as<double>() + row * width;
        if (std::isnan(own(free.view().as<double>() + row * size, values))) {
          std::fill_n(values, width, std::nan(""));
        }
      }
    });
  };
  const Tensor table = Tensor::filled({DType::float64, free.shape().with(2, width)}, fill);
  Quantities all;
  for (Index column = 0; const auto& [name, value] : layout) {
    const Shape shape = value.shape().inserted(0, length).inserted(0, free.shape(0));
    all.push_back({name, reshape(slice(table, 2, column, column + value.size()), shape)});
    column += value.size();
  }
  return all;
}

Draws Sampler::draws() const {
  const Untaped untaped;
  const SamplerOptions& options = parts_->options;
  const std::vector<Chain>& chains = parts_->chains;
  if (chains.empty()) fail("Sampler", "has no chains yet. Call `start` first.");
  const Index reached = std::ranges::min_element(chains, {}, &Chain::iterations)->iterations();
  const Index length = std::max(reached - options.warmup, Index{0});

  Draws draws{parts_->algorithm, options.warmup, options.max_depth, options.target_acceptance};
  draws.free = gather_rows(chains, &Chain::Record::positions, length, parts_->target.size());
  draws.quantities = parts_->quantities_at(draws.free);
  const Tensor statistics =
      gather_rows(chains, &Chain::Record::statistics, length, Chain::Record::count);
  for (Index column = 0; Tensor * statistic : {&draws.log_density, &draws.acceptance, &draws.energy,
                                               &draws.steps, &draws.depth, &draws.divergent}) {
    *statistic = select(statistics, 2, column++);
  }
  for (const Chain& chain : chains) {
    if (reached >= options.warmup) draws.states.push_back(chain.state());
    draws.evaluations += chain.record().evaluations;
  }
  draws.interrupted = length < options.draws;
  draws.eager_reason = parts_->density.eager_reason;
  return draws;
}

Posterior sample(Algorithm algorithm, const Target& target, Rng& rng,
                 const SamplerOptions& options) {
  Sampler sampler(algorithm, target, options);
  sampler.start(rng);
  sampler.run();
  return diagnose(sampler.draws());
}

}  // namespace reel::prob
