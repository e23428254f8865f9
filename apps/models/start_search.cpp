#include <algorithm>
#include <cmath>
#include <reel/apps/models/guesses.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/random/method_rng.hpp>
#include <reel/engine/ranks/jobs.hpp>
#include <reel/engine/ranks/ranks.hpp>
#include <reel/linalg/least_squares.hpp>
#include <reel/prob/regression/design.hpp>
#include <reel/prob/regression/nonlinear.hpp>

namespace reel::app {
namespace {

using prob::NonlinearReport;

constexpr Index draws_per_start = 16;
constexpr Index starts_per_round = 4;  // ranks share them; a fixed number keeps the result the same
constexpr Index enough_agreeing = 3;   // fresh starts that end in the best minimum
constexpr Index least_in_vain = 20;    // starts since the last gain, if enough agree
constexpr Index most_in_vain = 60;     // and if not
constexpr Index most_starts = 300;

struct Draw {
  Tensor values;
  double rss = HUGE_VAL;
};

struct Attempt {
  Tensor draws;  // [draws_per_start, parameters], of which the best is the start
  bool is_fresh;
};

class StartSearch {
 public:
  StartSearch(const FormulaModel& formula, const Points& points, const Tensor& given,
              Guesses guesses)
      : residuals_(points.residuals(formula)),
        guesses_(std::move(guesses)),
        given_(given),
        size_(norm(points.y / points.sigma).item()),
        spread_(norm((points.y - mean(points.y)) / points.sigma).item() + 1e-9 * size_),
        is_linear_(zeros(given.shape(), DType::boolean)) {}

  Start run() {
    best_.values = where(is_nan(given_), 1.0, given_);
    consider(descend(best_.values), true);
    Tensor is_linear = is_nan(given_);  // at one point, an underflow could make anything look so
    for (int round = 0; round < 3; ++round) {
      is_linear = is_linear & (prob::linear_parameters(residuals_, best_of(fresh().draws)) != 0);
    }
    is_linear_ = is_linear;
    const Tensor drawn = prob::positions_where(is_nan(given_) & !is_linear_);
    if (drawn.size() == 0) {
      consider(descend(best_of(fresh().draws)), true);
      return {best_.values};
    }
    for (Index count = 0; count < most_starts && Session::progress(count, 0, "starts");) {
      if (in_vain_ >= (agreeing_ >= enough_agreeing ? least_in_vain : most_in_vain)) break;
      std::vector<Attempt> round;
      for (; std::ssize(round) < starts_per_round; ++count) {
        const bool is_fresh = count % 2 == 0 || !std::isfinite(best_.rss);
        round.push_back(is_fresh ? fresh() : redrawn(drawn, count / 2));
      }
      const auto found = map_over_ranks(starts_per_round,
                                        [&](Index i) { return descend(best_of(round[i].draws)); });
      for (Index i = 0; i < starts_per_round; ++i) consider(found[i], round[i].is_fresh);
    }
    return {best_.values, agreeing_ > 1};
  }

  // The minimum for all the rows may lie far along a valley from that for the sample.
  Tensor refined(const Tensor& values, prob::Residuals of_all_rows) {
    residuals_ = std::move(of_all_rows);
    best_.rss = HUGE_VAL;
    return descend(values).values;
  }

 private:
  Attempt fresh() { return {where(is_nan(given_), guesses_.draw(draws_per_start), given_), true}; }

  // One to three parameters that stand side by side, since those tend to belong to one term.
  Attempt redrawn(const Tensor& drawn, Index turn) {
    const Index first = turn % drawn.size();
    const Tensor some = slice(drawn, 0, first, first + 1 + (turn / drawn.size() + first) % 3);
    const Tensor is_redrawn = scatter_add(ones({some.size()}), some, given_.size()) != 0;
    return {where(is_redrawn, guesses_.draw(draws_per_start), best_.values),
            some.size() == drawn.size()};
  }

  Draw projected(const Tensor& values) const {
    const Tensor rest = where(is_linear_, 0.0, values);
    const Tensor misfit = residuals_.values(rest);
    const double rss = dot(misfit, misfit).item();
    if (!std::isfinite(rss)) return {values};
    const Tensor linear = prob::positions_where(is_linear_);
    if (linear.size() == 0) return {values, rss};
    const Tensor columns = gather(residuals_.jacobian(rest), linear, 1);
    const Tensor lengths = norm(columns, 0) + 1e-300;
    if (!std::isfinite(sum(lengths).item())) return {values};
    const prob::Spectrum spectrum =
        prob::spectrum_of(concat({columns / lengths, -unsqueeze(misfit, 1)}, 1), 1e-12);
    return {rest + scatter_add(spectrum.weights(0) / lengths, linear, rest.size()), spectrum.rest};
  }

  Tensor best_of(const Tensor& draws) const {
    Draw best{dense(select(draws, 0, 0))};
    for (Index i = 0; i < draws_per_start; ++i) {
      Draw next = projected(dense(select(draws, 0, i)));
      if (next.rss < best.rss) best = std::move(next);
    }
    return best.values;
  }

  // Of equal fits, such as a wave and its alias or a width and its negative, the plainest is the
  // one that changes least when its parameters change by a percent.
  double oddness(const NonlinearReport& report) const {
    const Tensor values = report.values;
    const Tensor effects = abs(values) * norm(residuals_.jacobian(values), 0) / spread_;
    return sum(log1p(effects) + 0.1 * step(-values)).item() + 1e3 * any(report.undetermined).item();
  }

  // The residuals with the linear parameters always at their best, and Kaufman's (1975) Jacobian:
  // what is left of each column once the linear ones have explained all that they can.
  prob::Residuals with_projection() const {
    const auto values = [this](const Tensor& at) {
      return residuals_.values(projected(at).values);
    };
    const auto jacobian = [this](const Tensor& at) {
      const Tensor all = residuals_.jacobian(projected(at).values);
      const Tensor basis = linalg::qr(gather(all, prob::positions_where(is_linear_), 1)).q;
      return where(is_linear_, 0.0, all - matmul(basis, matmul(transpose(basis), all)));
    };
    return {values, jacobian};
  }

  // A start that fits well but does not settle is in a long valley, which projection straightens.
  NonlinearReport descend(const Tensor& start) const {
    const prob::NonlinearOptions brief{.max_iterations = 50, .max_attempts = 1};
    NonlinearReport found = prob::levenberg_marquardt(residuals_, start, brief);
    const bool is_promising = found.rss < 2 * best_.rss || found.rss < 1e-3 * spread_ * spread_;
    if (found.stop != nn::Stop::iteration_limit || !is_promising || any(is_linear_).item() == 0) {
      return found;
    }
    const Tensor further = prob::levenberg_marquardt(with_projection(), found.values, brief).values;
    return prob::levenberg_marquardt(residuals_, projected(further).values, brief);
  }

  void consider(const NonlinearReport& found, bool is_fresh) {
    ++in_vain_;
    if (!std::isfinite(found.rss)) return;
    const bool ties = std::abs(found.rss - best_.rss) <= 1e-7 * found.rss + 1e-26 * size_ * size_;
    if (!ties && found.rss > best_.rss) return;
    agreeing_ = ties ? agreeing_ + (is_fresh && any(found.undetermined).item() == 0 ? 1 : 0) : 1;
    if (found.rss < 0.999 * best_.rss && !ties) in_vain_ = 0;
    if (ties && oddness(found) >= oddness(best_) - 1e-3) return;
    best_ = found;
    guesses_.aim_at(residuals_.values(found.values));
  }

  prob::Residuals residuals_;
  Guesses guesses_;
  Tensor given_;
  double size_, spread_;  // of y
  Tensor is_linear_;
  NonlinearReport best_{.rss = HUGE_VAL};
  Index agreeing_ = 0;
  Index in_vain_ = 0;
};

}  // namespace

prob::Residuals Points::residuals(const FormulaModel& formula) const {
  return prob::with_jacobian([curve = formula.curve(x), y = y, sigma = sigma](const Tensor& at) {
    return (curve(at) - y) / sigma;
  });
}

Start search_start(const FormulaModel& formula, const Points& points, const Tensor& given,
                   std::uint64_t seed) {
  if (any(is_nan(given)).item() == 0) return {given};
  Rng rng = method_rng(seed);
  std::vector<Role> roles = roles_of(formula);
  // A wave or a peak may be narrow, and then it takes more rows to see it.
  const auto is_plain = [](const Role& role) { return role.kind == Role::Kind::other; };
  const Index rows = std::ranges::all_of(roles, is_plain) ? 400 : 2000;
  const Tensor picks = slice(rng.permutation(points.y.size()), 0, 0, rows);
  const Points some{gather(points.x, picks), gather(points.y, picks), gather(points.sigma, picks)};
  require_same_on_ranks("fit", {some.x, some.y});
  StartSearch search(formula, some, given, Guesses(std::move(roles), some, rng));
  Start start = search.run();
  if (points.y.size() > rows)
    start.values = search.refined(start.values, points.residuals(formula));
  return start;
}

}  // namespace reel::app
