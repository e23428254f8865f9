// Turns typed equations into the library's PinnProblem. A field is a name that carries a derivative
// somewhere, as u does in u_xx.
#pragma once

#include <reel/apps/commands/solve/problem_file.hpp>

namespace reel::app {

class TypedProblem {
 public:
  explicit TypedProblem(ProblemFile file);

  const ProblemFile& file() const { return file_; }
  const std::vector<std::string>& fields() const { return fields_; }

  // Without its data. The functions in it refer to this object.
  nn::PinnProblem problem() const;

  // The coordinates along which the fields have more derivatives than there are conditions.
  std::vector<std::string> short_of_conditions(const nn::PinnProblem& problem) const;

 private:
  struct Derivative {
    std::string field;
    std::vector<int> axes;  // or `normal`
  };
  static constexpr int normal = -1;

  bool is_declared(const std::string& name) const;
  std::optional<std::vector<int>> axes_in(std::string_view suffix) const;
  std::optional<Derivative> derivative_in(const Formula& name) const;
  void find_fields(const Formula& formula);
  int axis_of(const Formula& name) const;

  Tensor residual(const TypedLine& line, const Tensor& u, const Tensors& x) const;
  Tensor level(const Formula& region, const Tensors& x) const;
  void make_periodic(nn::PinnProblem& problem) const;
  void add_condition(const TypedLine& line, nn::PinnProblem& problem) const;

  ProblemFile file_;
  std::vector<std::string> fields_;
};

}  // namespace reel::app
