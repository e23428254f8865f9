// `z[school] ~ ...` has one value for each label of a column, in sorted order, while data has one
// for each row. Wherever the two meet, formulas are rewritten so that each row meets its own
// group. Lengths alone would not do: with one row to a group they agree, but the orders need not.
#pragma once

#include <reel/apps/model_file/outline.hpp>

namespace reel::app {

constexpr int most_elements = 1'000'000;  // of all parameters together
[[noreturn]] void refuse_size(const Formula& formula);

class Groups {
 public:
  // It puts the data that formulas name, and the functions that it adds, into the model's scope.
  Groups(const Outline& outline, const ModelData& data, Model& model, bool keep_labels)
      : outline_(outline), data_(data), model_(model), keep_labels_(keep_labels) {}

  // Rewrites a line, and returns the shape that its brackets declare, if any.
  std::optional<Shape> align(ModelLine& line);

  // Refuses the prior of a group that differs among its rows, at these values of the parameters.
  void check_priors(const Scope& scope) const;

 private:
  using Group = std::string;  // the column that labels it; empty for anything else
  struct Operand {
    Formula* formula;
    Group group;
  };

  Group align(Formula& formula);
  Group meet(const std::vector<Operand>& operands);
  void align_indices(Formula& formula);
  void align_prior(const std::vector<Operand>& arguments, const Group& group);
  void align_observation(ModelLine& line, std::vector<Operand> arguments, const Group& of_vector);
  Shape declare(ModelLine& line);

  std::optional<std::string> list_named(const Formula& formula) const;
  const Categories& categories_of(const Group& group);
  bool has_rows_of(const Group& group, const Operand& operand);
  void check_positions(const Formula& formula, const Formula& index, Index length) const;
  void load(const Formula& formula);
  void replace_by_codes(Formula& formula, const Group& group, int first);
  void pick(Formula& formula, const std::string& name, const Tensor& positions);
  void spread(const Operand& operand);

  const Outline& outline_;
  const ModelData& data_;
  Model& model_;
  bool keep_labels_;
  std::map<Group, Categories> categories_;
  std::map<std::string, std::vector<Group>> axes_;  // of each parameter and `=` line
  std::vector<std::pair<Formula, Group>> collapsed_;
};

}  // namespace reel::app
