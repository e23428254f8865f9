// The forward loop of a solve: tries compiled steps, and chooses their lengths.
#pragma once

#include <reel/nn/physics/ode/system.hpp>
#include <reel/nn/physics/ode/trail.hpp>

namespace reel::nn::ode {

// The operands of one solve.
struct Problem {
  explicit Problem(Views inputs);  // y0, the times, and then the parameters

  std::span<const double> y0;
  std::span<const double> times;
  Views parameters;
  double direction;  // 1 if the times rise, -1 if they fall

  bool is_before(double first, double second) const { return direction * (second - first) > 0; }
};

// All that decides the later steps, as one run of numbers, so that a trail can keep it.
struct Position {
  static constexpr Index time = 0, step_size = 1, y = 2;  // and after y, its slope
  static Index width(const System& system) { return y + 2 * system.size(); }
};

Trail trail_in(double* memory, const System& system);
Index trail_length(const System& system);

// The weight of each stage in y(t + fraction h).
void dense_weights(const Tableau& method, double fraction, std::span<double> weights);

class Stepper {
 public:
  Stepper(const System& system, const Problem& problem);
  Stepper(const Stepper&) = delete;  // its calls point at its members
  Stepper& operator=(const Stepper&) = delete;

  // The whole solve. Fills a row of `states` for each time.
  void solve(double* states, Trail& trail);

  // Takes `steps` steps from `position` again, just as `solve` did.
  void repeat(std::span<const double> position, Index steps, Trail& trail);

  // The position after one step to time `end`, whatever its error.
  std::vector<double> step_to(std::span<const double> position, double end);

  Index rejected() const { return rejected_; }

 private:
  std::vector<double> slope_at_y0(double at) const;
  double typical_size() const;
  void start();
  double find_step();  // returns its end, and leaves its results in `next_` and `stages_`
  double end_of_step(double step_size) const;
  bool attempt(double end);  // whether the results are finite
  double error_ratio() const;
  void interpolate(double at, double* state);

  double time() const { return here_[Position::time]; }
  double tolerance(double y) const { return absolute_ + options_.relative_tolerance * y; }

  const System& system_;
  const OdeOptions& options_;
  const Problem& problem_;
  const Index size_;
  double absolute_;
  double h_ = 0;  // of the latest attempt, with its sign
  std::vector<double> here_, next_, stages_, weights_;
  Call step_;
  Index rejected_ = 0;
};

}  // namespace reel::nn::ode
