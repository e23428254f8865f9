#include <algorithm>
#include <reel/engine/ops.hpp>
#include <reel/prob/surrogates/surrogate.hpp>

namespace reel::prob {
namespace {

template <class Use>
auto with_model(const SurrogateModel& model, const Use& use) {
  if (model.process) return use(*model.process);
  if (model.chaos) return use(*model.chaos);
  if (model.radial) return use(*model.radial);
  if (!model.networks) fail("surrogate", "has not been fitted or loaded.");
  return use(*model.networks);
}

}  // namespace

std::string name_of(const Surrogate& method) {
  constexpr std::array names{"Gaussian process", "sparse Gaussian process", "polynomial chaos",
                             "radial basis", "networks"};
  return names.at(method.index());
}

Prediction SurrogateModel::predict(const Tensor& x) const {
  return with_model(*this, [&](const auto& model) { return model.predict(x); });
}

Tensor SurrogateModel::mean(const Tensor& x) const {
  return with_model(*this, [&](const auto& model) { return model.mean(x); });
}

SurrogateModel fit(const Surrogate& method, const Tensor& x, const Tensor& y) {
  SurrogateModel model{.region = training_region(x)};
  auto places = std::tie(model.process, model.chaos, model.radial, model.networks);
  std::visit(
      [&](const auto& kind) {
        std::get<std::optional<decltype(fit(kind, x, y))>&>(places) = fit(kind, x, y);
      },
      method);
  return model;
}

std::vector<Surrogate> usual_surrogates(const Tensor& x, const Inputs& inputs, std::uint64_t seed) {
  const Tensor matrix = as_rows("usual_surrogates", x);
  const Index rows = matrix.shape(0);
  const bool is_large = rows > 1000;  // for methods that cost rows^3
  const GaussianProcess process{.restarts = rows > 300 ? 0 : 2, .seed = seed};
  std::vector<Surrogate> methods{is_large ? Surrogate(SparseGaussianProcess{process}) : process,
                                 PolynomialChaos{.inputs = inputs, .seed = seed},
                                 Networks{.seed = seed}};
  if (!is_large && rows / 2 >= matrix.shape(1) + 3) methods.emplace_back(RadialBasis{});
  return methods;
}

double explained_variance(const Tensor& predicted, const Tensor& y) {
  const Tensor values = checked_targets("explained_variance", y, predicted.size());
  return 1 - mean(square((predicted - values) / standard_scaling(values).scale)).item();
}

std::vector<SurrogateScore> compare_surrogates(const std::vector<Surrogate>& methods,
                                               const Tensor& x, const Tensor& y,
                                               const Folds& folds) {
  std::vector<SurrogateScore> ranking;
  for (const Surrogate& method : methods) {
    const Prediction held_out = cross_validate(method, x, y, folds);
    ranking.push_back(
        {method, held_out, score(held_out, flatten(y)), explained_variance(held_out.mean, y)});
  }
  std::ranges::stable_sort(ranking, {}, [](const SurrogateScore& one) { return one.scores.rmse; });
  return ranking;
}

}  // namespace reel::prob
