// A problem file, as far as the residuals of an untrained function.
#include <reel/apps/commands/solve/typed_problem.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/tape.hpp>
#include <reel/tests/fuzz/fuzz.hpp>

namespace reel::fuzz {

void read(const std::string& bytes) {
  const app::TypedProblem typed(app::read_problem_file(as_file(bytes)));
  const nn::PinnProblem problem = typed.problem();
  typed.short_of_conditions(problem);
  nn::check_problem(problem);

  Tape tape;
  Tensors x;
  for (const nn::Interval& side : problem.domain)
    x.push_back(tape.watch(matrix({{side.low}, {side.high}})));
  const Tensor u = exp(sum(concat(x, 1), 1, Keep::axes)) * ones({problem.outputs});
  for (const double guess : typed.file().guesses) x.push_back(full({2, 1}, guess));
  if (problem.region) problem.region(x);
  problem.residual(u, x);
  for (const nn::Condition& condition : problem.conditions) condition.residual(u, x);
}

}  // namespace reel::fuzz
