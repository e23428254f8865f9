// Random values for an equation's parameters, from the part that each plays and from the data.
#pragma once

#include <reel/apps/models/start_search.hpp>
#include <reel/engine/random/rng.hpp>

namespace reel::app {

struct Role {
  enum class Kind : std::uint8_t {
    other,
    place,      // p in x - p: at x = factor p
    frequency,  // p in sin(p x) or cos(2 pi x / p): the angle's slope in x is factor p^power
    phase,      // p in sin(x + p)
  };

  Kind kind = Kind::other;
  Index variable = 0;  // that x
  double factor = 1;
  double power = 1;
};

std::vector<Role> roles_of(const FormulaModel& formula);  // one for each parameter

class Guesses {
 public:
  Guesses(std::vector<Role> roles, const Points& points, Rng rng);

  Tensor draw(Index count);  // [count, parameters]

  // From now on, places and periods are also drawn where these residuals show something.
  void aim_at(const Tensor& residuals);

 private:
  struct Clues {
    Tensor rows;      // with the largest values
    Tensors periods;  // the likeliest, for each variable that has a wave
  };
  Clues clues_in(const Tensor& values) const;
  Tensor any_of(const Tensor& values, Index count);
  Tensor any_size(Index count);
  Tensor in_role(const Role& role, const Clues& clues, Index count);

  std::vector<Role> roles_;
  Tensor x_, y_;
  Rng rng_;
  Clues in_data_, in_residuals_;
};

}  // namespace reel::app
