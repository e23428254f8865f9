#include <mutex>
#include <reel/engine/kernels/memory.hpp>
#include <reel/engine/kernels/threads.hpp>
#include <reel/engine/ops.hpp>
#include <reel/nn/train/ensemble.hpp>
#include <reel/nn/train/losses.hpp>

namespace reel::nn {

Moments mixture_moments(const Tensor& means, const Tensor& variances) {
  require_same_shape("mixture_moments", means, variances);
  return {mean(means, 0), mean(variances, 0) + variance(means, 0)};
}

Tensor mixture_logits(const Tensor& logits) {
  return logsumexp(log_softmax(logits), 0) - std::log(logits.shape(0));
}

void for_each_member(Index count, const TrainOptions& options,
                     const std::function<void(Index, const TrainOptions&)>& job,
                     const JobResults& results) {
  if (count < 1) fail("train_ensemble", "needs at least one member, got {}.", count);
  const std::vector<Index> seeds =
      Rng(options.seed).integers({count}, Index{1} << 40).to_vector<Index>();
  require_same_on_ranks("an ensemble", {tensor(seeds), scalar(options.learning_rate)});
  const Index own_count = kernels::ceil_divide(count - this_rank(), rank_count());
  std::mutex mutex;
  Index steps_done = 0;
  bool goes_on = true;
  const auto run_member = [&](Index member) {
    TrainOptions own = options;
    own.seed = seeds[member];
    if (options.monitor) {
      own.monitor = [&](TrainProgress now) {
        const std::lock_guard lock(mutex);
        now.step = ++steps_done;
        now.steps *= own_count;
        return goes_on = goes_on && options.monitor(now);
      };
    }
    job(member, own);
  };
  spread_jobs(count, thread_count(), run_member, results);
}

}  // namespace reel::nn
