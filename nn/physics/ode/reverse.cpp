// Everything that leaves a step has the form y + h sum_i w_i k_i. So its gradient g goes straight
// to y, and gives stage k_i the seed h w_i g, which one compiled call carries back.
//
// Steps that suit y may be too long for its derivatives: at an equilibrium y has no error at all.
// So the same call, with the weights of the error estimate, checks the gradient, and a step that
// fails is taken as two halves.
#include <cmath>
#include <reel/engine/error.hpp>
#include <reel/nn/physics/ode/reverse.hpp>

namespace reel::nn::ode {
namespace {

constexpr int max_halvings = 30;
constexpr Index steps_between_checks = 8;

class Reverser {
 public:
  Reverser(const System& system, const compiler::Program& program, const Problem& problem,
           const double* seeds, std::span<double> gradient)
      : system_(system),
        method_(system.options.method),
        problem_(problem),
        size_(system.size()),
        seeds_(seeds),
        gradient_(gradient),
        times_left_(std::ssize(problem.times)),
        y_(size_),
        leaving_(size_),
        stage_seeds_(system.stage_count() * size_),
        weights_(system.stage_count()),
        part_(gradient.size()),
        call_(program) {
    call_.add(&t_);
    call_.add(&h_);
    call_.add(y_.data());
    call_.add(stage_seeds_.data(), system.stage_count(), size_);
    call_.add(problem.parameters);
    for (double* next = part_.data(); int output : program.graph().outputs) {
      call_.add(next);
      next += program.graph().shape(output).elements();
    }
  }

  void run(const Trail& trail) {
    std::ranges::fill(gradient_, 0);
    walk_back(trail, problem_.times.back());
    while (times_left_ > 0) add(seed(--times_left_), 1, gradient_.data());  // those at the start
  }

 private:
  void walk_back(const Trail& trail, double end) {
    std::vector<double> memory(trail.stride() > 1 ? trail_length(system_) : 0);
    Trail finer = trail_in(memory.data(), system_);
    for (Index slot = trail.count() - 1; slot >= 0; end = trail[slot--][Position::time]) {
      const Index steps = std::min(trail.stride(), trail.steps() - slot * trail.stride());
      if (steps == 1) {
        step_back(trail[slot], end, 0);
      } else {
        stepper().repeat(trail[slot], steps, finer);
        walk_back(finer, end);
      }
    }
  }

  void step_back(std::span<const double> position, double end, int halvings) {
    t_ = position[Position::time];
    h_ = end - t_;
    std::ranges::copy(position.subspan(Position::y, size_), y_.begin());
    Index first = times_left_;  // of the times in this step
    while (problem_.is_before(t_, problem_.times[first - 1])) --first;
    std::copy_n(gradient_.begin(), size_, leaving_.begin());
    for (Index i = first; i < times_left_; ++i) add(seed(i), 1, leaving_.data());
    const double error = needs_check(halvings) ? estimate_error() : 0;

    std::ranges::fill(stage_seeds_, 0);
    seed_stages(gradient_.data(), method_.b);
    for (Index i = first; i < times_left_; ++i) {
      const bool at_end = problem_.times[i] == end;
      if (!at_end) dense_weights(method_, (problem_.times[i] - t_) / h_, weights_);
      seed_stages(seed(i), at_end ? method_.b : weights_);
    }
    call_.run();

    if (error > 0 && halvings < max_halvings && error > allowed_error())
      return halve(position, end, halvings);
    std::ranges::copy(leaving_, gradient_.begin());
    for (std::size_t i = 0; i < part_.size(); ++i) gradient_[i] += part_[i];
    times_left_ = first;
  }

  void halve(std::span<const double> position, double end, int halvings) {
    const double middle = t_ + h_ / 2;
    if (++halved_ > system_.options.max_steps || middle == t_ || middle == end) {
      fail<NumericalError>("solve_ode",
                           "its gradient stopped at t = {:.6g}, where it needs more than max_steps "
                           "steps. If the system is stiff, use rodas().",
                           t_);
    }
    step_back(stepper().step_to(position, middle), end, halvings + 1);
    step_back(position, middle, halvings + 1);
    checked_step_ = 0;
  }

  // A check doubles the cost of a step, so one that passes also vouches for the next few.
  bool needs_check(int halvings) {
    if (system_.options.fixed_step > 0) return false;
    const bool vouched =
        halvings == 0 && std::abs(h_) < 1.5 * checked_step_ && ++unchecked_ < steps_between_checks;
    if (!vouched) std::tie(checked_step_, unchecked_) = std::pair{std::abs(h_), 0};
    return !vouched;
  }

  double estimate_error() {
    std::ranges::fill(stage_seeds_, 0);
    seed_stages(leaving_.data(), method_.error);
    call_.run();
    double error = 0;
    for (double number : part_) error = std::max(error, std::abs(number));
    return error;
  }

  // Loose, so that a solve whose steps are sound gets exactly the derivative of what it computed.
  double allowed_error() const {
    double scale = 0;
    for (double number : leaving_) scale = std::max(scale, std::abs(number));
    for (std::size_t i = size_; i < part_.size(); ++i)
      scale = std::max(scale, std::abs(gradient_[i] + part_[i]));
    return std::min(100 * system_.options.relative_tolerance, 0.03) * scale + 1e-290;
  }

  void seed_stages(const double* gradient, const Tableau::Row& weights) {
    for (Index j = 0; j < std::ssize(weights); ++j)
      add(gradient, h_ * weights[j], &stage_seeds_[j * size_]);
  }
  void add(const double* from, double weight, double* to) const {
    for (Index i = 0; i < size_; ++i) to[i] += weight * from[i];
  }
  const double* seed(Index time) const { return seeds_ + time * size_; }
  Stepper& stepper() { return stepper_ ? *stepper_ : stepper_.emplace(system_, problem_); }

  const System& system_;
  const Tableau& method_;
  const Problem& problem_;
  const Index size_;
  const double* seeds_;
  std::span<double> gradient_;  // of y where the walk has got to, and then of the parameters
  Index times_left_;
  double t_ = 0, h_ = 0;
  std::vector<double> y_;
  std::vector<double> leaving_;  // the total gradient of all that leaves this step
  std::vector<double> stage_seeds_, weights_, part_;
  Call call_;
  std::optional<Stepper> stepper_;
  double checked_step_ = 0;
  Index unchecked_ = 0;
  Index halved_ = 0;
};

}  // namespace

void pull_back_steps(const System& system, const compiler::Program& program, const Problem& problem,
                     const Trail& trail, const double* seeds, std::span<double> gradient) {
  Reverser(system, program, problem, seeds, gradient).run(trail);
}

}  // namespace reel::nn::ode
