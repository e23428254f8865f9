#include <fmt/format.h>

#include <reel/apps/models/results.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/random/method_rng.hpp>
#include <reel/nn/train/metrics.hpp>

namespace reel::app {
namespace {

constexpr Index most_classes_shown = 12;
constexpr Index most_inputs_searched = 200;
constexpr Index most_inputs_shown = 6;
constexpr Index most_rows_shown = 1000;

// The model along one input, with the others held at a typical row.
struct Section {
  const SavedModel& model;
  const Column& input;
  Index first_feature;
  Tensor typical;

  Tensor grid(Index points) const {
    return input.is_category() ? arange(std::ssize(input.labels))
                               : linspace(input.low, input.high, points);
  }
  prob::Prediction at(const Tensor& values) const {
    const Tensor rows = broadcast_to(typical, {values.size(), typical.size()});
    return model(concat({slice(rows, 1, 0, first_feature), encode(values, input),
                         slice(rows, 1, first_feature + input.width(), to_end)},
                        1))
        .prediction;
  }
};

// The median of each number, and the commonest label of each category.
Tensor typical_row(const Columns& inputs, const Tensor& x) {
  Tensors parts;
  Index first = 0;
  for (const Column& input : inputs) {
    const Tensor values = slice(x, 1, first, first + input.width());
    first += input.width();
    if (input.is_category()) {
      const Tensor shares = mean(values, 0);
      const Tensor commonest = argmax(concat({unsqueeze(1 - sum(shares), 0), shares}));
      parts.push_back(flatten(encode(unsqueeze(commonest, 0), input)));
    } else {
      parts.push_back(select(sort(values, 0), 0, x.shape(0) / 2));
    }
  }
  return concat(parts);
}

void plot_probabilities(Plot& plot, const Section& section) {
  const Tensor grid = section.grid(200);
  const Tensor probabilities = section.at(grid).mean;
  for (Index code = 0; const std::string& label : section.model.target.labels) {
    const Tensor own = select(probabilities, 1, code++);
    section.input.is_category() ? plot.bars(section.input.labels, own, label)
                                : plot.line(grid, own, label);
  }
  plot.y_range(0, 1);
}

void plot_only_input(Plot& plot, const Section& section, const Tensor& x, const Tensor& y) {
  const Tensor grid = section.grid(1000);
  const prob::Prediction curve = section.at(grid);
  const prob::Band wide = curve.band();
  const prob::Band narrow = curve.model_band();
  plot.band(grid, wide.lower, wide.upper).band(grid, narrow.lower, narrow.upper);
  plot.line(grid, curve.mean, "model").points(x, y, "data");
  plot.caption("The inner band holds the curve with probability 95%, the outer a new observation.");
}

// The points are partial residuals: each row's error, added to the curve.
void plot_one_of_several(Plot& plot, const Section& section, const Tensor& x,
                         const Tensor& errors) {
  const Tensor grid = section.grid(200);
  const prob::Prediction curve = section.at(grid);
  if (section.input.is_category()) {
    plot.bars(section.input.labels, curve.mean);
    return;
  }
  const prob::Band band = curve.model_band();
  const Tensor values = select(x, 1, section.first_feature);
  plot.band(grid, band.lower, band.upper).line(grid, curve.mean);
  plot.points(values, section.at(values).mean + errors);
}

}  // namespace

void plot_effects(Session& session, const SavedModel& model, const Tensor& x, const Tensor& y) {
  const Index count = std::ssize(model.inputs);
  const Column& target = model.target;
  if (!session.wants_report() || count == 0 || count > most_inputs_searched ||
      std::ssize(target.labels) > most_classes_shown) {
    return;
  }
  const Tensor picks = slice(method_rng(0).permutation(x.shape(0)), 0, 0, most_rows_shown);
  const Tensor some_x = gather(x, picks);
  const Tensor typical = typical_row(model.inputs, some_x);
  std::vector<Section> sections;
  std::vector<double> reaches;
  for (Index first = 0; const Column& input : model.inputs) {
    const Section section{model, input, first, typical};
    first += input.width();
    if (std::ssize(input.labels) > most_classes_shown) continue;
    const Tensor values = section.at(section.grid(9)).mean;
    reaches.push_back(max(max(values, 0) - min(values, 0)).item());
    sections.push_back(section);
  }
  if (sections.empty()) return;

  session.report.section("The model");
  if (count > 1) {
    session.report.text(fmt::format(
        "Each plot varies one input, with the others at their median or commonest value. The "
        "strongest effects come first.{}",
        target.is_category() ? ""
                             : " Bands hold the curve with probability 95%. Points are rows' "
                               "errors, added to the curve."));
  }
  const Tensor errors =
      target.is_category() ? Tensor{} : gather(y, picks) - model(some_x).prediction.mean;
  for (const Index i :
       slice(argsort(-tensor(reaches)), 0, 0, most_inputs_shown).to_vector<Index>()) {
    const Section& section = sections[i];
    Plot& plot =
        session.report.plot(fmt::format("{} by {}", target.name, section.input.name),
                            section.input.name, target.is_category() ? "probability" : target.name);
    if (target.is_category()) {
      plot_probabilities(plot, section);
    } else if (count == 1 && !section.input.is_category()) {
      plot_only_input(plot, section, x, y);
    } else {
      plot_one_of_several(plot, section, some_x, errors);
    }
  }
}

void plot_errors(Session& session, const std::string& rows, const Column& target,
                 const prob::Prediction& prediction, const Tensor& y) {
  if (!session.wants_report() || std::ssize(target.labels) > most_classes_shown) return;
  Report& report = session.report;
  report.section("Errors on " + rows);
  if (target.is_category()) {
    const Tensor counts = cast(nn::confusion_matrix(prediction.mean, y), DType::int64);
    Strings header{target.name};
    Rows lines;
    for (Index code = 0; const std::string& label : target.labels) {
      header.push_back("predicted " + label);
      const std::vector<Index> line = select(counts, 0, code++).to_vector<Index>();
      lines.emplace_back(line.begin(), line.end());
      lines.back().insert(lines.back().begin(), label);
    }
    report.table("Confusions on " + rows, std::move(header), std::move(lines));
    return;
  }
  const Tensor ends = stack({min(y), max(y)});
  report.plot("Observed and predicted, " + rows, "predicted " + target.name, "observed")
      .points(prediction.mean, y)
      .reference(ends, ends, "");
  report.plot("Residuals, " + rows, "predicted " + target.name, "observed - predicted")
      .points(prediction.mean, y - prediction.mean)
      .horizontal(0)
      .caption("A trend or a curve here is something that the model misses.");
}

}  // namespace reel::app
