#include <reel/engine/error.hpp>
#include <reel/nn/physics/ode/tableau.hpp>

namespace reel::nn {

const Tableau& euler() {
  static const Tableau method{.order = 1, .a = {{}}, .b = {1}, .c = {0}};
  return method;
}

const Tableau& rk4() {
  static const Tableau method{
      .order = 4,
      .a = {{}, {0.5}, {0, 0.5}, {0, 0, 1}},
      .b = {1. / 6, 1. / 3, 1. / 3, 1. / 6},
      .c = {0, 0.5, 0.5, 1},
  };
  return method;
}

// Dormand and Prince (1980), with the interpolant of Shampine (1986).
const Tableau& dormand_prince() {
  static const Tableau method{
      .order = 5,
      .a = {{},
            {1. / 5},
            {3. / 40, 9. / 40},
            {44. / 45, -56. / 15, 32. / 9},
            {19372. / 6561, -25360. / 2187, 64448. / 6561, -212. / 729},
            {9017. / 3168, -355. / 33, 46732. / 5247, 49. / 176, -5103. / 18656},
            {35. / 384, 0, 500. / 1113, 125. / 192, -2187. / 6784, 11. / 84}},
      .b = {35. / 384, 0, 500. / 1113, 125. / 192, -2187. / 6784, 11. / 84, 0},
      .c = {0, 1. / 5, 3. / 10, 4. / 5, 8. / 9, 1, 1},
      .error = {71. / 57600, 0, -71. / 16695, 71. / 1920, -17253. / 339200, 22. / 525, -1. / 40},
      .dense = {{1, -8048581381. / 2820520608, 8663915743. / 2820520608,
                 -12715105075. / 11282082432},
                {0, 0, 0, 0},
                {0, 131558114200. / 32700410799, -68118460800. / 10900136933,
                 87487479700. / 32700410799},
                {0, -1754552775. / 470086768, 14199869525. / 1410260304,
                 -10690763875. / 1880347072},
                {0, 127303824393. / 49829197408, -318862633887. / 49829197408,
                 701980252875. / 199316789632},
                {0, -282668133. / 205662961, 2019193451. / 616988883, -1453857185. / 822651844},
                {0, 40617522. / 29380423, -110615467. / 29380423, 69997945. / 29380423}},
  };
  return method;
}

// Hairer and Wanner's RODAS, in the form that needs no product with J (volume II, section IV.7).
const Tableau& rodas() {
  static const Tableau method{
      .order = 4,
      .a = {{},
            {1.544},
            {0.9466785280815826, 0.2557011698983284},
            {3.314825187068521, 2.896124015972201, 0.9986419139977817},
            {1.221224509226641, 6.019134481288629, 12.53708332932087, -0.6878860361058950},
            {1.221224509226641, 6.019134481288629, 12.53708332932087, -0.6878860361058950, 1}},
      .b = {1.221224509226641, 6.019134481288629, 12.53708332932087, -0.6878860361058950, 1, 1},
      .c = {0, 0.386, 0.21, 0.63, 1, 1},
      .error = {0, 0, 0, 0, 0, 1},
      .gamma = 0.25,
      .coupling = {{},
                   {-5.6688},
                   {-2.430093356833875, -0.2063599157091915},
                   {-0.1073529058151375, -9.594562251023355, -20.47028614809616},
                   {7.496443313967647, -10.24680431464352, -33.99990352819905, 11.70890893206160},
                   {8.083246795921522, -7.981132988064893, -31.52159432874371, 16.31930543123136,
                    -6.058818238834054}},
      .drift = {0.25, -0.1043, 0.1035, -0.0362, 0, 0},
  };
  return method;
}

void check_tableau(const Tableau& method) {
  const std::size_t stages = method.b.size();
  const auto is_triangle = [&](const std::vector<Tableau::Row>& rows) {
    bool fits = rows.size() == stages;
    for (std::size_t i = 0; i < rows.size(); ++i) fits &= rows[i].size() == i;
    return fits;
  };
  const auto is_optional = [&](const auto& part) { return part.empty() || part.size() == stages; };
  const bool fits =
      stages > 0 && is_triangle(method.a) && method.c.size() == stages && method.c[0] == 0 &&
      is_optional(method.error) && is_optional(method.dense) &&
      (!method.is_implicit() || (is_triangle(method.coupling) && method.drift.size() == stages));
  if (!fits) {
    fail("Tableau",
         "b has {} stages, so each other part needs as many entries, row i of a needs i, and c "
         "must start at 0.",
         stages);
  }
}

}  // namespace reel::nn
