#include <cmath>
#include <numbers>
#include <reel/engine/compile/compile.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/ranks/jobs.hpp>
#include <reel/engine/ranks/ranks.hpp>
#include <reel/linalg/parts.hpp>
#include <reel/linalg/solve.hpp>
#include <reel/linalg/spectral.hpp>
#include <reel/prob/latent/kmeans.hpp>
#include <reel/prob/latent/mixture.hpp>
#include <reel/prob/latent/moments.hpp>
#include <reel/prob/regression/checks.hpp>

namespace reel::prob {
namespace {

struct Components {
  Tensor weights, means, whitening, log_volumes;
};

Components components_of(const MixtureModel& model) {
  return {model.weights, model.means, model.whitening, model.log_volumes};
}

// log(weight N(x | mean, covariance)), as [rows, components].
Tensor log_joint(const Components& components, const Tensor& x) {
  Tensors distances;
  for (Index k = 0; k < components.means.shape(0); ++k) {
    const Tensor z = matmul(x - select(components.means, 0, k), select(components.whitening, 0, k));
    distances.push_back(sum(square(z), 1));
  }
  const double constant = 0.5 * static_cast<double>(x.shape(1)) * std::log(2 * std::numbers::pi);
  return log(components.weights) - components.log_volumes - constant - 0.5 * stack(distances, 1);
}

Tensor log_joint(const MixtureModel& model, std::string_view operation, const Tensor& x) {
  return log_joint(components_of(model), as_rows(operation, x, model.means.shape(1)));
}

// Each component's share of the rows, and of their moments about `origins`.
struct Shares {
  Tensor counts, origins, first, second;
  Tensor log_likelihood;
};

Shares share_out(const Tensor& x, const Tensor& responsibilities, const Tensor& origins) {
  Tensors first, second;
  for (Index k = 0; k < origins.shape(0); ++k) {
    const Tensor offsets = x - select(origins, 0, k);
    const Tensor weighted = offsets * slice(responsibilities, 1, k, k + 1);
    first.push_back(sum(weighted, 0));
    second.push_back(matmul(transpose(weighted), offsets));
  }
  return {sum(responsibilities, 0), origins, stack(first), stack(second)};
}

Shares expectation(const Components& components, const Tensor& x) {
  const Tensor joint = log_joint(components, x);
  const Tensor density = logsumexp(joint, 1, Keep::axes);
  Shares shares = share_out(x, exp(joint - density), components.means);
  shares.log_likelihood = mean(density);
  return shares;
}

// One far row can make an input's sd dwarf its clusters. So this is at most ten times the range of
// the middle half of the rows, though not so far below the sd that rounding would take over.
Tensor usual_spread(const Tensor& x, const Tensor& sd) {
  const Tensor sorted = sort(slice(x, 0, 0, to_end, 1 + x.shape(0) / 1000), 0);
  const Index quarter = sorted.shape(0) / 4;
  const Tensor middle = select(sorted, 0, -1 - quarter) - select(sorted, 0, quarter);
  return where(middle > 0, minimum(maximum(10 * middle, 1e-3 * sd), sd), sd);
}

class Em {
 public:
  Em(const GaussianMixture& method, const Tensor& x) : method_(method), x_(x) {
    const auto [scaling, correlation] = moments(x, true);
    scaling_ = {scaling.centre, usual_spread(x, scaling.scale)};
    const double floor = method.variance_floor;
    least_sd_ = floor > 0 ? full({x.shape(1)}, std::sqrt(floor)) : 1e-3 * scaling_.scale;
    flat_directions_ = count_flat(spectrum(correlation * outer(scaling.scale, scaling.scale)));
  }

  MixtureModel best_of_restarts(Index components) const {
    const Index restarts = components > 1 ? std::max<Index>(method_.restarts, 1) : 1;
    const auto models = map_over_ranks(restarts, [&](Index restart) {
      return restart == 0 || go_on() ? std::optional(run(components, restart)) : std::nullopt;
    });
    MixtureModel best = models[0].value_or(MixtureModel{});
    for (const std::optional<MixtureModel>& model : models) {
      // A collapsed component owes its likelihood to the floor, so a start without one wins.
      if (model && std::pair(model->collapsed, model->bic) < std::pair(best.collapsed, best.bic))
        best = *model;
    }
    return best;
  }

  MixtureModel finish(const MixtureModel& model) const {
    if (!model.converged) return model;
    return iterate(model, expectation_(components_of(model), x_), method_.tolerance);
  }

  // The BIC without what the floor gives away: any d rows lie in a plane, and a component on them
  // gains the same in every direction in which it is flat, whatever the data.
  double earned_bic(const MixtureModel& model) const {
    const Tensor at_floor = norm(model.whitening * unsqueeze(least_sd_, 1), 1) > 1 - 1e-9;
    const Tensor flat = relu(sum(cast(at_floor, DType::float64), 1) - flat_directions_);
    const Index free_rows = method_.covariance == Covariance::full ? x_.shape(1) : 1;
    const Tensor gain = relu(mean(log(scaling_.scale / least_sd_)));
    const Tensor rows = minimum(model.weights * x_.shape(0), free_rows);
    return model.bic + 2 * (gain * dot(rows, flat)).item();
  }

  bool go_on() const { return !method_.monitor || is_true_on_all_ranks(method_.monitor()); }

 private:
  // In units of the floor.
  linalg::Eigenpairs spectrum(const Tensor& covariances) const {
    const Tensor scaled = covariances / outer(least_sd_, least_sd_);
    if (method_.covariance == Covariance::full) return linalg::eigh(scaled);
    return {linalg::diagonal(scaled), eye(x_.shape(1))};
  }
  static Tensor count_flat(const linalg::Eigenpairs& pairs) {
    return sum(cast(pairs.values < 1, DType::int64), -1);
  }

  // Raising eigenvalues to the floor, unlike adding to them, is the exact maximum under that
  // constraint, so the likelihood still cannot fall.
  void maximisation(const Shares& shares, MixtureModel& model) const {
    const Tensor counts = unsqueeze(maximum(shares.counts, 1e-100), 1);
    const Tensor moves = shares.first / counts;
    const linalg::Eigenpairs pairs =
        spectrum(shares.second / unsqueeze(counts, 1) - unsqueeze(moves, 1) * unsqueeze(moves, 2));
    const Tensor sds = sqrt(maximum(pairs.values, 1.0));
    model.weights = flatten(counts) / sum(counts);
    model.means = shares.origins + moves;
    model.whitening = pairs.vectors / (unsqueeze(least_sd_, 1) * unsqueeze(sds, 1));
    model.log_volumes = sum(log(sds * least_sd_), 1);
    model.collapsed =
        static_cast<Index>(sum(cast(count_flat(pairs) > flat_directions_, DType::int64)).item());
  }

  Shares first_shares(Index components, Index restart, std::string& note) const {
    const Tensor z = scaling_(x_);
    const KMeansModel clusters = fit(KMeans{.clusters = components,
                                            .restarts = 1,
                                            .tolerance = 1e-3,
                                            .seed = method_.seed * 1000003 + restart},
                                     z);
    note = clusters.note;
    return share_out(x_, one_hot(clusters.classify(z), clusters.centres.shape(0)),
                     scaling_.restore(clusters.centres));
  }

  // EM's last digits come slowly, so candidates are compared before them.
  MixtureModel run(Index components, Index restart) const {
    MixtureModel model;
    const Shares shares = first_shares(components, restart, model.note);
    return iterate(model, shares, std::max(method_.tolerance, 1e-4));
  }

  MixtureModel iterate(MixtureModel model, Shares shares, double tolerance) const {
    std::vector<double> history;
    if (model.history.defined()) history = model.history.to_vector();
    do {
      maximisation(shares, model);
      shares = expectation_(components_of(model), x_);
      model.log_likelihood = shares.log_likelihood.item();
      model.converged = !history.empty() && model.log_likelihood - history.back() <= tolerance;
      history.push_back(model.log_likelihood);
    } while (!model.converged && std::ssize(history) < method_.max_iterations && go_on());
    model.history = tensor(history);

    const Index width = x_.shape(1);
    const Index spreads = method_.covariance == Covariance::full ? width * (width + 1) / 2 : width;
    const auto parameters = static_cast<double>(model.weights.size() * (1 + width + spreads) - 1);
    const auto rows = static_cast<double>(x_.shape(0));
    model.bic = parameters * std::log(rows) - 2 * rows * model.log_likelihood;
    return model;
  }

  const GaussianMixture& method_;
  Tensor x_;
  Scaling scaling_;
  Tensor least_sd_;
  Tensor flat_directions_;  // in which the data itself is below the floor
  Compiled<Shares(const Components&, const Tensor&)> expectation_ = compile(expectation);
};

// It stops when three in a row bring no gain.
MixtureModel best_by_bic(const Em& em, Index rows) {
  MixtureModel best = em.best_of_restarts(1);
  for (Index count = 2; count <= std::min({Index{10}, rows, best.weights.size() + 3}); ++count) {
    if (!em.go_on()) break;
    MixtureModel model = em.best_of_restarts(count);
    if (model.weights.size() < count) break;
    if (em.earned_bic(model) < em.earned_bic(best)) best = std::move(model);
  }
  return best;
}

}  // namespace

MixtureModel fit(const GaussianMixture& method, const Tensor& x) {
  const Tensor data = dense(cast(checked_inputs("Gaussian mixture", x), DType::float64));
  const Index rows = data.shape(0);
  if (method.components < 0 || method.components > rows || !(method.variance_floor >= 0)) {
    fail("Gaussian mixture", "needs from 1 to {} components and no negative floor, got {} and {}",
         rows, method.components, method.variance_floor);
  }
  require_same_on_ranks("Gaussian mixture",
                        {data, indices({method.components, static_cast<Index>(method.seed)})});
  const Em em(method, data);
  return em.finish(method.components > 0 ? em.best_of_restarts(method.components)
                                         : best_by_bic(em, rows));
}

Tensor MixtureModel::covariances() const {
  const Tensor root = linalg::inverse(whitening);
  return matmul(transpose(root), root);
}

Tensor MixtureModel::log_density(const Tensor& x) const {
  return logsumexp(log_joint(*this, "log_density", x), 1);
}

Tensor MixtureModel::anomaly_score(const Tensor& x) const { return -log_density(x); }

Tensor MixtureModel::probabilities(const Tensor& x) const {
  return softmax(log_joint(*this, "probabilities", x));
}

Tensor MixtureModel::classify(const Tensor& x) const {
  return argmax(log_joint(*this, "classify", checked_inputs("classify", x)));
}

Tensor MixtureModel::sample(Index count, Rng& rng) const {
  const Tensor passed = rng.uniform({count, 1}) > slice(cumsum(weights), 0, 0, -1);
  const Tensor labels = sum(cast(passed, DType::int64), 1, Keep::axes);
  const Tensor noise = rng.normal({count, means.shape(1)});
  const Tensor roots = linalg::inverse(whitening);
  Tensor draws = noise;
  for (Index k = 0; k < weights.size(); ++k) {
    draws = where(labels == k, select(means, 0, k) + matmul(noise, select(roots, 0, k)), draws);
  }
  return draws;
}

}  // namespace reel::prob
