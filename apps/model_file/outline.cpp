#include <algorithm>
#include <reel/apps/model_file/outline.hpp>
#include <reel/apps/table/nearest_name.hpp>

namespace reel::app {
namespace {

using Kind = Formula::Kind;
using enum ModelLine::Role;

constexpr std::size_t most_lines = 2000;  // which also bounds the depth of `visit`

bool is_named(const Formula& formula) {
  return formula.kind == Kind::name || formula.kind == Kind::index;
}

// The walk ends first, since a visit may walk other lines, and their depths would add up.
void for_each_name(const Formula& formula, const std::function<void(const Formula&)>& visit) {
  std::vector<const Formula*> named;
  formula.walk([&](const Formula& part) {
    if (is_named(part)) named.push_back(&part);
  });
  for (const Formula* part : named) visit(*part);
}

std::string place_of(const ModelLine& line) {
  return fmt::format("{}, line {}", line.left.span.source->name, line.left.span.source->line);
}

class Outliner {
 public:
  Outliner(const std::vector<Statement>& statements, const ModelData& data) : data_(data) {
    for (const Statement& statement : statements) add(statement);
    for (ModelLine& line : lines_) {
      if (line.is(definition)) declare(line);
    }
    for (ModelLine& line : lines_) {
      if (line.is(observation) && is_declaration(line)) {
        line.role = parameter;
        declare(line);
      }
    }
    states_.resize(lines_.size());
    for (ModelLine& line : lines_) visit(line);
    mark_used();
    for (const ModelLine& line : outline_.lines) question(line);
  }

  Outline take() { return std::move(outline_); }

 private:
  enum class State : std::uint8_t { waiting, open, done };

  void add(const Statement& statement) {
    const Formula& left = statement.left;
    if (lines_.size() == most_lines)
      left.span.refuse(fmt::format("a model may have at most {} lines.", most_lines));
    if (statement.relation == Statement::Relation::none)
      left.span.refuse("a line is `name ~ distribution(...)` or `name = formula`.");
    const bool defines = statement.relation == Statement::Relation::equals;
    if (defines && left.kind != Kind::name)
      left.span.refuse("only a name can stand before =. It gets the shape of its formula.");
    ModelLine& line =
        lines_.emplace_back(ModelLine{defines ? definition : observation, left.span.text(), left,
                                      statement.right, std::ssize(lines_)});
    if (!defines) for_each_distribution(line.right, [](Formula& /*call*/) {});
    for (const Formula* side : {&left, &statement.right}) {
      for_each_name(*side, [&](const Formula& part) { spelt_.insert(part.name); });
    }
  }

  // Letter case counts where the model uses both spellings.
  std::optional<std::string> column_for(const std::string& name) const {
    const std::optional<std::string> column = data_.find(name);
    return column && *column != name && spelt_.contains(*column) ? std::nullopt : column;
  }

  // `b ~ normal(0, 1)` says nothing about a column B, so it is not taken to mean that.
  bool is_declaration(const ModelLine& line) const {
    if (!is_named(line.left)) return false;
    const auto declared = declared_.find(line.left.name);
    if (declared != declared_.end()) return declared->second->is(parameter);
    const std::optional<std::string> column = column_for(line.left.name);
    return !column || (*column != line.left.name && line.right.names().empty());
  }

  void declare(ModelLine& line) {
    const std::string& name = line.name = line.left.name;
    if (line.is(definition) && data_.find(name) == name)
      line.left.span.refuse(fmt::format("'{}' is in the data. Give this another name.", name));
    const auto [earlier, is_new] = declared_.emplace(name, &line);
    if (is_new) return;
    line.left.span.refuse(fmt::format(
        "'{}' is already given on line {}.{}", name, earlier->second->left.span.source->line,
        line.left.kind == Kind::index
            ? " The number in brackets is a length; for different priors, use different names."
            : ""));
  }

  void resolve(const Formula& part) {
    if (const auto declared = declared_.find(part.name); declared != declared_.end()) {
      if (states_[declared->second->position] == State::open)
        part.span.refuse(fmt::format("'{}' depends on itself.", part.name));
      visit(*declared->second);
    } else if (const auto column = column_for(part.name)) {
      outline_.columns[part.name] = *column;
    } else if (part.name != "inf") {
      Strings known = data_.names();
      for (const auto& entry : declared_) known.push_back(entry.first);
      part.span.refuse(fmt::format(
          "'{0}' is not in the data and has no prior.{1} For a parameter, add a line such as {0} "
          "~ normal(0, 10).",
          part.name, did_you_mean(part.name, known)));
    }
  }

  static std::vector<const Formula*> inputs_of(const ModelLine& line) {
    std::vector<const Formula*> inputs{&line.right};
    if (line.is(observation)) inputs.push_back(&line.left);
    if (line.is(parameter)) {
      for (const Formula& length : line.left.operands) inputs.push_back(&length);
    }
    return inputs;
  }

  void visit(ModelLine& line) {
    if (states_[line.position] == State::done) return;
    states_[line.position] = State::open;
    for (const Formula* input : inputs_of(line)) {
      for_each_name(*input, [&](const Formula& part) { resolve(part); });
      const Formula* varying = outline_.first_varying(*input);
      if (input == &line.right) {
        line.varies = varying != nullptr;
      } else if (varying) {  // its density would need a Jacobian
        varying->span.refuse(fmt::format(
            "'{}' depends on a parameter, and the left side may only transform data. Give a "
            "parameter its own prior, and transform it on an = line.",
            varying->name));
      }
    }
    if (line.is(parameter) || (line.is(definition) && line.varies))
      outline_.varying.insert(line.name);
    states_[line.position] = State::done;
    outline_.lines.push_back(line);
  }

  void mark_used() {
    std::set<std::string> used;
    for (auto line = outline_.lines.rbegin(); line != outline_.lines.rend(); ++line) {
      line->is_used = line->is(observation) || used.contains(line->name);
      if (line->is_used) for_each_name(line->right, [&](const Formula& p) { used.insert(p.name); });
    }
  }

  // Lines that are valid, but hardly what was meant.
  void question(const ModelLine& line) {
    if (line.is(observation) && !line.varies) {
      outline_.warnings.push_back(fmt::format(
          "{}: {} is data and its distribution has no parameter, so the line changes nothing. If "
          "it is meant as a parameter, rename it.",
          place_of(line), line.name));
    }
    if (!line.is(parameter) || !line.varies || line.is_used) return;
    Strings unused = data_.names();
    for (const auto& entry : outline_.columns) std::erase(unused, entry.second);
    if (const std::string hint = did_you_mean(line.name, unused); !hint.empty()) {
      outline_.warnings.push_back(fmt::format(
          "{}: '{}' is not in the data, so it is a parameter.{}", place_of(line), line.name, hint));
    }
  }

  const ModelData& data_;
  std::vector<ModelLine> lines_;  // in the file's order
  std::vector<State> states_;
  std::set<std::string> spelt_;
  std::map<std::string, ModelLine*> declared_;
  Outline outline_;
};

}  // namespace

const Formula* Outline::first_varying(const Formula& formula) const {
  const Formula* first = nullptr;
  for_each_name(formula, [&](const Formula& part) {
    if (!first && varying.contains(part.name)) first = &part;
  });
  return first;
}

Outline outline_of(const std::vector<Statement>& statements, const ModelData& data) {
  return Outliner(statements, data).take();
}

Strings data_in_use(const std::vector<Statement>& statements, const ModelData& data) {
  Strings names;
  for (const auto& entry : outline_of(statements, data).columns) names.push_back(entry.second);
  return names;
}

}  // namespace reel::app
