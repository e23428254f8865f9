#include <algorithm>
#include <array>
#include <reel/apps/models/saved_model.hpp>
#include <reel/engine/io/checkpoint.hpp>
#include <reel/engine/ops/reductions.hpp>

namespace reel::app {
namespace {

// Raise it when a saved model would be read differently.
constexpr const char* format_version = "1";

constexpr std::array<std::string_view, std::variant_size_v<SavedModel::Fitted>> kinds{
    "formula", "linear", "logistic", "gp", "ensemble", "pca", "kmeans", "gmm"};

struct Apply {
  const Tensor& x;

  Outcome operator()(const auto& supervised) const { return {supervised.predict(x)}; }
  Outcome operator()(const prob::PcaModel& pca) const {
    const bool keeps_all = pca.axes.shape(1) == pca.axes.shape(0);
    return {.scores = pca.transform(x),
            .outlier_score = keeps_all ? Tensor{} : pca.anomaly_score(x)};
  }
  Outcome operator()(const ScaledKMeans& model) const {
    const Tensor z = model.scaling(x);
    return {.cluster = model.clusters.classify(z),
            .outlier_score = model.clusters.anomaly_score(z)};
  }
  Outcome operator()(const prob::MixtureModel& mixture) const {
    return {.cluster = mixture.classify(x),
            .membership = max(mixture.probabilities(x), 1),
            .outlier_score = mixture.anomaly_score(x)};
  }
};

void visit_parts(Checkpoint& checkpoint, SavedModel& model) {
  checkpoint.visit("inputs", model.inputs);
  checkpoint.visit("target", model.target);
  std::visit([&](auto& fitted) { checkpoint.visit("model", fitted); }, model.fitted);
}

template <std::size_t... position>
void become(SavedModel::Fitted& fitted, std::string_view kind,
            std::index_sequence<position...> /*all*/) {
  ((kinds[position] == kind ? void(fitted.emplace<position>()) : void()), ...);
}

}  // namespace

Outcome SavedModel::operator()(const Tensor& x) const { return std::visit(Apply{x}, fitted); }

std::string SavedModel::kind() const { return std::string(kinds.at(fitted.index())); }

Strings SavedModel::target_columns() const {
  if (const auto* formula = std::get_if<FormulaModel>(&fitted)) return formula->outputs;
  return target.name.empty() ? Strings{} : Strings{target.name};
}

Tensor SavedModel::observed(const Table& table) const {
  const auto* formula = std::get_if<FormulaModel>(&fitted);
  return formula ? formula->observed(table) : values_in(table, target);
}

void save_model(Session& session, SavedModel model) {
  Checkpoint checkpoint(Metadata{{"model_kind", model.kind()}, {"model_version", format_version}});
  visit_parts(checkpoint, model);
  const std::string path = session.output_path("model.safetensors");
  checkpoint.write(path);
  session.set("model", path);
  session.print("The model, for `reel predict`: " + path);
}

SavedModel load_model(const std::string& path) {
  const char* advice = "MODEL is the model.safetensors that a command such as `reel fit` wrote.";
  Metadata metadata;
  try {
    metadata = saved_metadata(path);
  } catch (const Error& error) {
    throw Error(fmt::format("{}\n{}", error.what(), advice));
  }
  if (!metadata.contains("model_kind")) fail(path, "holds no fitted model. {}", advice);
  const std::string kind = metadata["model_kind"];
  if (metadata["model_version"] != format_version || std::ranges::count(kinds, kind) == 0) {
    fail(path, "is a '{}' model of version {}, which this Reel (version {}) cannot read. Fit anew.",
         kind, metadata["model_version"], format_version);
  }
  SavedModel model;
  become(model.fitted, kind, std::make_index_sequence<kinds.size()>{});
  Checkpoint checkpoint(path);
  visit_parts(checkpoint, model);
  checkpoint.finish_loading();
  return model;
}

}  // namespace reel::app
