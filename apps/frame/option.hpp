// A command's option, tied to the variable that receives it:
//
//   Option("DATA", data, "The table").input().required()
//   Option("--method", method, "How to fit").one_of({"ols", "ridge"})
//
// A name without dashes is positional. The variable's value beforehand is the default.
#pragma once

#include <limits>
#include <optional>
#include <reel/apps/report/value.hpp>

namespace reel::app {

using Assignments = std::vector<std::pair<std::string, double>>;  // x=1,y=2

struct Option {
  // A bool is a flag. Lists are separated by commas, and may be given in several parts.
  using Target = std::variant<bool*, Index*, double*, std::string*, std::optional<Index>*,
                              std::optional<double>*, Strings*, std::vector<Index>*,
                              std::vector<double>*, Assignments*>;

  template <class Variable>
  Option(std::string name, Variable& variable, std::string help)
      : name(std::move(name)), target(&variable), help(std::move(help)) {}

  Option& required();
  Option& input();  // it names a file or folder that is read, and so must not be overwritten
  Option& one_of(Strings allowed);
  Option& within(double low, double high = std::numeric_limits<double>::infinity());
  Option& called(std::string word);  // what --help calls its value, such as "PATH"

  // The rest is for the frame.
  void assign(const Strings& texts) const;  // one text for each time that it was given
  bool is_flag() const { return std::holds_alternative<bool*>(target); }
  bool is_list() const;
  std::string value_description() const;
  std::string default_description() const;

  std::string name;
  Target target;
  std::string help;
  bool is_required = false;
  bool is_input = false;
  Strings choices;
  double least = -std::numeric_limits<double>::infinity();
  double most = std::numeric_limits<double>::infinity();
  std::string value_name;
};

using Options = std::vector<Option>;

}  // namespace reel::app
