// What the names of a model file stand for, and in which order its lines can be evaluated.
#pragma once

#include <reel/apps/model_file/model.hpp>
#include <set>

namespace reel::app {

struct Outline {
  std::vector<ModelLine> lines;                // each after those that it depends on; no shapes yet
  std::map<std::string, std::string> columns;  // for each name that is data, the data's spelling
  std::set<std::string> varying;               // parameters, and what is computed from them
  Strings warnings;

  const Formula* first_varying(const Formula& formula) const;  // or null
};

Outline outline_of(const std::vector<Statement>& statements, const ModelData& data);

}  // namespace reel::app
