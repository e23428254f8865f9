// What every fitting command saves as model.safetensors, and `reel predict` applies.
#pragma once

#include <reel/apps/models/formula_model.hpp>
#include <reel/prob/gp/model.hpp>
#include <reel/prob/latent/kmeans.hpp>
#include <reel/prob/latent/mixture.hpp>
#include <reel/prob/latent/pca.hpp>
#include <reel/prob/regression/ensemble.hpp>
#include <reel/prob/regression/linear.hpp>
#include <reel/prob/regression/logistic.hpp>

namespace reel::app {

struct ScaledKMeans {
  prob::Scaling scaling;
  prob::KMeansModel clusters;
};

// What a model says about each row. Parts that it does not give are undefined.
struct Outcome {
  prob::Prediction prediction;  // of a number; or of the one-hot class, as [rows, classes]
  Tensor scores;                // on the principal components
  Tensor cluster;
  Tensor membership;  // the probability of that cluster
  Tensor outlier_score;
};

struct SavedModel {
  using Fitted =
      std::variant<FormulaModel, prob::LinearModel, prob::LogisticModel, prob::GpModel,
                   prob::EnsembleModel, prob::PcaModel, ScaledKMeans, prob::MixtureModel>;

  Columns inputs;
  Column target;  // without a name if there is none
  Fitted fitted;

  Outcome operator()(const Tensor& x) const;  // of the encoded inputs
  std::string kind() const;                   // such as "gp"

  Strings target_columns() const;
  Tensor observed(const Table& table) const;  // what it predicts, as those columns have it
};

void save_model(Session& session, SavedModel model);
SavedModel load_model(const std::string& path);

}  // namespace reel::app
