// A model file, joined to its data. docs/model-files.md has the language.
//
//   const Model model = build_model(parse_statements(text, path), data, {});
//   prob::sample(prob::Algorithm::nuts, model.target(), rng);
#pragma once

#include <reel/apps/formula/parser.hpp>
#include <reel/apps/model_file/data.hpp>
#include <reel/apps/model_file/families.hpp>
#include <reel/prob/distributions/target.hpp>

namespace reel::app {

struct ModelLine {
  enum class Role : std::uint8_t { definition, parameter, observation };

  Role role = Role::definition;
  std::string name;  // for an observation, its left side as it was typed
  Formula left, right;
  Index position = 0;  // in the file

  bool varies = false;   // the right side depends on a parameter
  bool is_used = false;  // by an observation, at any remove
  bool is_reported = true;

  Shape shape;
  Shape free_shape;  // of a parameter, and
  Index offset = 0;  // its place in the free vector

  bool is(Role other) const { return role == other; }
  Distribution distribution(const Scope& scope) const;
  Shape batch_shape() const;  // without the last axis, if the distribution is of lists
};

struct Model {
  std::vector<ModelLine> lines;  // each after those that it depends on
  Scope scope;                   // the data, and every other value at the start
  Tensor start;
  bool is_prior = false;  // the observations do not count

  std::map<std::string, Strings> groups;  // the labels of each column that is used for them
  Strings notes, warnings;

  struct Point {
    Scope scope;
    Tensors terms;  // for each `~` line that counts, its elements' log densities
    Tensor log_jacobian;
  };
  Point at(const Tensor& free) const;

  prob::Target target() const;  // it refers to this model
};

struct ModelOptions {
  bool is_prior = false;
  std::vector<std::pair<std::string, double>> start;  // for every element of a parameter
  bool keep_labels = false;                           // even those that look like typos
};

// What is wrong with the model or its data is an Error that points at the place.
Model build_model(const std::vector<Statement>& statements, const ModelData& data,
                  const ModelOptions& options);

Strings data_in_use(const std::vector<Statement>& statements, const ModelData& data);

// "a", "a and b", "a, b and c", "a, b, ... and 20 more"
std::string in_words(const Strings& names);

}  // namespace reel::app
