// What the model commands give back: rows with their predictions, scores and plots.
#pragma once

#include <reel/apps/models/saved_model.hpp>

namespace reel::app {

// Writes the table's rows to `file`, each followed by what the model says about it. Fitting
// commands and `reel predict` both come through here.
Outcome write_outcome(Session& session, const SavedModel& model, const Table& table,
                      const std::string& file);

Strings labels_of(const Tensor& codes, const Column& column);
void warn_of_extrapolation(Session& session, const SavedModel& model, const Table& table);

// Figures under `key`: the RMSE, log likelihood and coverage, or for classes the accuracy.
void show_scores(Session& session, const std::string& key, const Column& target,
                 const prob::Prediction& prediction, const Tensor& y, const std::string& beside);

// Predictions against observations, and the residuals; for classes, a table of the confusions.
void plot_errors(Session& session, const std::string& rows, const Column& target,
                 const prob::Prediction& prediction, const Tensor& y);

// The prediction along each of the inputs that matter most, with the data around it.
void plot_effects(Session& session, const SavedModel& model, const Tensor& x, const Tensor& y);

// The rows with the highest scores, by their place in the file.
void show_outliers(Session& session, const Inputs& inputs, const Tensor& scores,
                   const std::string& meaning);

}  // namespace reel::app
