// The search for hyperparameters, which the exact and the sparse fit share.
#pragma once

#include <reel/prob/gp/gaussian_process.hpp>

namespace reel::prob {

// All that is searched for, in standardised units.
struct Candidate {
  Kernel kernel;
  Hyperparameter noise, slope_noise;  // above the floor
  Tensor inducing;

  constexpr auto fields() { return std::tie(kernel, noise, slope_noise, inducing); }
};

class Search {
 public:
  using Evidence = std::function<Tensor(const Candidate&)>;

  // Checks and standardises the data.
  Search(const GaussianProcess& method, const Tensor& given_x, const Tensor& given_y);

  Tensor noise_of(const Hyperparameter& noise) const;  // with the floor

  // The whole search, on rows of the standardised data. `evidence` is a sum over `observations`.
  Candidate explore(const Tensor& x, const Tensor& y, const Evidence& evidence, Index observations,
                    const Tensor& inducing = {});

  // Climbs from each start, and returns the highest.
  Candidate best_of(const std::vector<Candidate>& starts, const Evidence& evidence,
                    Index observations, Index max_iterations);

  // A model with all but its posterior.
  GpModel model_of(const Candidate& found) const;

  const GaussianProcess& method;
  Scaling x_scaling, y_scaling;
  Tensor x, y;
  Tensor optima;
  nn::Stop stop = nn::Stop::converged;

 private:
  // The method's own start and then the random ones.
  std::vector<Candidate> starts(const Tensor& x, const Tensor& y) const;
  std::optional<Candidate> finer_start(Candidate start, const Candidate& found, const Tensor& x,
                                       const Tensor& y) const;

  double floor_;
};

// Likely periods of y along one input, the likeliest first.
std::vector<double> likely_periods(const Tensor& x, const Tensor& y);

}  // namespace reel::prob
