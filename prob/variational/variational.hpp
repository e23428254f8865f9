// Variational inference: find the member q of a family that is closest to the posterior, by raising
// the evidence lower bound, ELBO = E_q[log p(x, data) - log q(x)] = log evidence - KL(q,
// posterior). Writing x = transform(noise) lets gradients pass through the draws (Kucukelbir and
// others, 2017).
//
//   GaussianFit fit = variational(log_joint, Schools{...}, rng);
//   std::cout << fit;   // the summary, and advice if anything is wrong
#pragma once

#include <reel/prob/variational/approximation.hpp>
#include <reel/prob/variational/batches.hpp>
#include <reel/prob/variational/gaussian.hpp>

namespace reel::prob {

enum class GaussianKind : std::uint8_t {
  automatic,   // full rank in up to 100 dimensions
  mean_field,  // independent coordinates: too narrow where the posterior has correlations
  full_rank,   // at a cost of size^2 a step
};

struct VariationalOptions {
  GaussianKind kind = GaussianKind::automatic;
  Index batch_size = 0;  // for a target with rows; 0 for all of them
  Index pairs = 2;       // of opposite draws, for each step

  // Converged means that a round moved no mean or sd by more than this many sds. The first round
  // has 100 steps, and each further one twice as many.
  double tolerance = 0.03;
  int max_rounds = 10;
  double learning_rate = 0;  // of the first round, in sds; 0 is 0.1, or 0.01 for another family

  double initial_sd = 0.1;
  // First find the posterior's place and scale with L-BFGS. Turn it off for a network, which would
  // fit the few draws that this uses.
  bool search = true;

  Index draws = 1000;  // from the result; each takes one pass over all the data
  std::function<bool(Index done, Index most)> monitor;  // after each step; false stops the fit
};

struct VariationalFit : Approximation {
  bool converged = false;
  double last_change = 0;  // the last round's, in sds
  Index steps = 0;
  Index rejected = 0;              // steps whose density or gradient was not finite
  std::vector<double> elbo_trace;  // each step's estimate
  std::string eager_reason;        // why the density could not be compiled, if so
};

struct GaussianFit : VariationalFit {
  Gaussian gaussian;  // over the free vector
};

GaussianFit variational(const BatchedTarget& target, Rng& rng,
                        const VariationalOptions& options = {});

// `log_joint` takes a tree like `start` and returns one number. It may capture its data.
template <class LogJoint, class Tree>
  requires std::invocable<LogJoint, Tree>
GaussianFit variational(const LogJoint& log_joint, const Tree& start, Rng& rng,
                        const VariationalOptions& options = {}) {
  return variational(make_target(log_joint, start), rng, options);
}

// Any other family, such as a flow, is a float64 tree that maps standard normal noise [draws, size]
// to points, and knows its density. It should start near the identity.
template <class T>
concept VariationalFamily = requires(const T& family, const Tensor& x) {
  { family.transform(x) } -> std::convertible_to<Tensor>;
  { family.log_density(x) } -> std::convertible_to<Tensor>;
};

// The family works in the units of a frame: a free vector is frame.transform(family.transform(z)).
template <class Family>
struct FamilyFit : VariationalFit {
  Gaussian frame;
  Family family;
};

// A family with its type left behind, for the code that is not a template.
struct AnyFamily {
  Tensors parameters;
  std::function<Tensor(const Tensors& parameters, const Tensor& noise)> transform;
  std::function<Tensor(const Tensors& parameters, const Tensor& points)> log_density;
};

FamilyFit<AnyFamily> fit_family(const BatchedTarget& target, AnyFamily family, Rng& rng,
                                const VariationalOptions& options);

template <VariationalFamily Family>
FamilyFit<Family> variational(const BatchedTarget& target, const Family& start, Rng& rng,
                              const VariationalOptions& options = {}) {
  const auto transform = [&](const Tensors& values, const Tensor& noise) {
    return with_parameters(start, values).transform(noise);
  };
  const auto log_density = [&](const Tensors& values, const Tensor& points) {
    return with_parameters(start, values).log_density(points);
  };
  const auto fit = fit_family(target, {parameters(start), transform, log_density}, rng, options);
  return {fit, fit.frame, with_parameters(start, fit.family.parameters)};
}

}  // namespace reel::prob
