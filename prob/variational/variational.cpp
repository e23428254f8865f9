// Adam climbs the ELBO in rounds. Each is twice as long as the last, takes shorter steps, and ends
// at the average of its iterates, so a round can travel further than the one before and has less
// noise. A round that ends where it began has converged. A Gaussian then becomes the frame of the
// next round, so that steps are always measured in the posterior's own sds and correlations.
#include <reel/engine/compile/compile.hpp>
#include <reel/engine/kernels/memory.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/transforms.hpp>
#include <reel/linalg/parts.hpp>
#include <reel/nn/train/updater.hpp>
#include <reel/prob/variational/elbo.hpp>

namespace reel::prob {
namespace {

constexpr Index first_round_steps = 100;
constexpr double rate_decay = 0.7;
constexpr Index probe_pairs = 32;
constexpr Index max_full_rank_size = 5000;

void check(const BatchedTarget& target, const VariationalOptions& options) {
  check_approximation("variational", target.whole, options.draws);
  const auto require = [](bool holds, std::string_view what, auto value) {
    if (!holds) fail("variational", "needs {}, got {}.", what, value);
  };
  require(options.batch_size >= 0, "a batch size of 0 or more", options.batch_size);
  require(options.batch_size == 0 || target.rows > 0, "`make_batched_target` for a batch size",
          options.batch_size);
  require(options.pairs >= 1 && options.pairs <= 256, "1 to 256 pairs", options.pairs);
  require(options.max_rounds >= 1 && options.max_rounds <= 24, "1 to 24 rounds",
          options.max_rounds);
  require(options.tolerance >= 0, "a tolerance of 0 or more", options.tolerance);
  require(options.learning_rate >= 0, "a learning rate of 0 or more", options.learning_rate);
  require(options.initial_sd > 0, "a positive initial sd", options.initial_sd);
}

// Deals out every row once before it shuffles again. Over such an epoch the noise from choosing
// rows cancels, which it would not if each batch were drawn afresh.
class Dealer {
 public:
  Dealer(Index rows, Index batch_size)
      : rows_(rows), batches_(batch_size == 0 ? 1 : kernels::ceil_divide(rows, batch_size)) {}

  Index whole_epochs(Index steps) const { return kernels::round_up(steps, batches_); }

  Batch next(Rng& rng) {
    if (batches_ == 1) return {};
    const Index batch = dealt_++ % batches_;
    if (batch == 0) order_ = rng.permutation(rows_);
    return {slice(order_, 0, rows_ * batch / batches_, rows_ * (batch + 1) / batches_),
            static_cast<double>(batches_)};
  }

 private:
  Index rows_, batches_, dealt_ = 0;
  Tensor order_;
};

struct Round {
  Tensors parameters, totals;
  nn::Adam adam;
  Tensor count = scalar(0);
};

// Holding q's density fixed drops a term of the gradient whose mean is zero. What is left has no
// noise at all once q equals the posterior (Roeder, Wu and Duvenaud, 2017).
Tensor take_step(const BatchedTarget& target, const AnyFamily& family, Index pairs, Round& round,
                 Rng& rng, const Gaussian& frame, const Batch& batch) {
  const Tensor noise = opposite_draws(rng, pairs, frame.size());
  const auto loss = [&](const Tensors& values) {
    return -estimate_elbo(target, batch, frame, family, values, round.parameters, noise);
  };
  auto [value, gradients] = value_and_grad(loss, round.parameters);
  const Tensor usable = is_finite(value + nn::total_norm(gradients));
  for (Tensor& gradient : gradients) gradient = where(usable, gradient, 0.0);
  round.adam.step(round.parameters, gradients);
  for (std::size_t i = 0; i < gradients.size(); ++i) round.totals[i] += round.parameters[i];
  round.count += 1;
  return where(usable, -value, NAN);
}

void advise_on_run(VariationalFit& fit, const Change& change, bool interrupted) {
  if (!fit.converged) {
    fit.advice.push_back(
        {fmt::format("The fit {} after {} steps, when {} was still moving by {:.2g} sds a round.{}",
                     interrupted ? "was stopped" : "had not converged", fit.steps,
                     change.coordinate, change.size,
                     interrupted ? "" : " Allow more rounds, or take more draws or rows a step."),
         true});
  }
  if (fit.rejected > 0) {
    fit.advice.push_back({fmt::format("{} of {} steps met a density or gradient that is not "
                                      "finite, and were left out.",
                                      fit.rejected, fit.steps),
                          10 * fit.rejected > fit.steps});
  }
  if (!fit.eager_reason.empty()) {
    fit.advice.push_back(
        {fmt::format("The density ran op by op, which is slow ({}).", fit.eager_reason)});
  }
}

FamilyFit<AnyFamily> climb(const BatchedTarget& target, Gaussian frame, AnyFamily family,
                           bool is_gaussian, Rng& rng, const VariationalOptions& options) {
  const auto step =
      compile_closure([&](Round& round, Rng& own, const Gaussian& in, const Batch& on) {
        return take_step(target, family, options.pairs, round, own, in, on);
      });
  const Tensor probes = opposite_draws(rng, probe_pairs, frame.size());
  const auto probe = [&] { return frame.transform(family.transform(family.parameters, probes)); };
  Dealer dealer(target.rows, options.batch_size);
  const Index first_steps = dealer.whole_epochs(first_round_steps);
  const Index most_steps = (first_steps << options.max_rounds) - first_steps;
  double rate = options.learning_rate > 0 ? options.learning_rate : is_gaussian ? 0.1 : 0.01;

  VariationalFit fit;
  Change change{.coordinate = "the fit"};
  bool go_on = true;
  for (int number = 0; number < options.max_rounds && go_on && !fit.converged; ++number) {
    Round round{family.parameters, {}, nn::Adam(family.parameters, {.learning_rate = rate})};
    for (const Tensor& parameter : family.parameters) round.totals.push_back(zeros_like(parameter));
    const Index steps = first_steps << number;
    Index rejected = 0;
    for (Index i = 0; i < steps && go_on; ++i) {
      double elbo = NAN;
      try {
        elbo = step(round, rng, frame, dealer.next(rng)).item();
      } catch (const NumericalError&) {
        rng = rng.split();  // a step that throws leaves its state as it was
      }
      rejected += std::isnan(elbo) ? 1 : 0;
      fit.elbo_trace.push_back(elbo);
      ++fit.steps;
      go_on = !options.monitor || options.monitor(fit.steps, most_steps);
    }
    fit.rejected += rejected;
    if (round.count.item() == 0) break;

    const Tensor before = probe();
    for (Tensor& total : round.totals) total = total / round.count;
    if (is_gaussian) {
      frame = frame.after(offset_gaussian(round.totals));
    } else {
      family.parameters = round.totals;
    }
    change = change_between(target.whole, before, probe());
    fit.converged = go_on && number > 0 && change.size <= options.tolerance && 2 * rejected < steps;
    rate *= rate_decay;
  }

  const Tensor offsets =
      family.transform(family.parameters, rng.normal({options.draws, frame.size()}));
  static_cast<Approximation&>(fit) =
      assess(target.whole, frame.transform(offsets),
             family.log_density(family.parameters, offsets) - frame.log_volume());
  fit.last_change = change.size;
  fit.eager_reason = step.eager_reason();
  advise_on_run(fit, change, !go_on);
  return {fit, frame, family};
}

}  // namespace

GaussianFit variational(const BatchedTarget& target, Rng& rng, const VariationalOptions& options) {
  const Untaped untaped;
  check(target, options);
  const Index size = target.whole.size();
  const bool full_rank = options.kind == GaussianKind::full_rank ||
                         (options.kind == GaussianKind::automatic && size <= 100);
  if (full_rank && size > max_full_rank_size) {
    fail("variational", "full rank takes at most {} parameters, got {}. Try mean-field.",
         max_full_rank_size, size);
  }
  Gaussian frame = find_frame(target, rng, options);
  if (full_rank) frame.scale = linalg::diagonal_matrix(frame.scale);
  const auto fit = climb(target, frame, gaussian_family(size, full_rank), true, rng, options);
  return {fit, fit.frame};
}

FamilyFit<AnyFamily> fit_family(const BatchedTarget& target, AnyFamily family, Rng& rng,
                                const VariationalOptions& options) {
  const Untaped untaped;
  check(target, options);
  const Gaussian frame = find_frame(target, rng, options);
  return climb(target, frame, std::move(family), false, rng, options);
}

}  // namespace reel::prob
