#include <toml++/toml.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <reel/apps/commands/solve/problem_file.hpp>
#include <reel/apps/formula/evaluate.hpp>
#include <reel/apps/table/nearest_name.hpp>
#include <reel/apps/table/whole_file.hpp>
#include <reel/engine/ops/creation.hpp>
#include <set>

namespace reel::app {
namespace {

constexpr Index most_dots = 5000;  // toml++ limits the nesting of values, but not of a.b.c
constexpr std::size_t most_coordinates = 10;
constexpr std::size_t most_lines = 100;  // of equations, and of conditions

using Entry = std::pair<std::string, const toml::node*>;

[[noreturn]] void refuse(const std::string& path, const toml::source_region& where,
                         std::string_view cause) {
  throw Error(
      fmt::format("{}, line {}, column {}: {}", path, where.begin.line, where.begin.column, cause));
}

std::vector<Formula> list_of_names(Parser& parser) {
  std::vector<Formula> names{parser.name()};
  while (parser.accept(",") || parser.accept("and")) names.push_back(parser.name());
  return names;
}

// The formula parser would take "u periodic" for a slip, so the word is looked for first.
bool says_periodic(const std::string& text) {
  return std::ranges::any_of(tokens_of(span_of(text, "condition", 0)), [](const Token& token) {
    return token.kind == Token::Kind::name && token.text == "periodic";
  });
}

void read_place(Parser& parser, TypedLine& line) {
  if (parser.accept("on")) {
    parser.accept("the");
    parser.expect("boundary");
    line.on_boundary = true;
    if (parser.at_end()) return;
  }
  parser.expect("at");
  do {
    const Formula coordinate = parser.name();
    parser.expect("=");
    line.at.emplace_back(coordinate, parser.expression());
  } while (parser.accept(",") || parser.accept("and"));
}

class Reader {
 public:
  explicit Reader(const std::string& path) : file_{.path = path} {
    const std::string text = whole_file(InputFile(path), "a problem file");
    if (std::ranges::count(text, '.') > most_dots) fail(path, "the limit is {} dots.", most_dots);
    try {
      root_ = toml::parse(text);
    } catch (const toml::parse_error& error) {
      refuse(
          path, error.source(),
          fmt::format("{}. A problem file is TOML, with formulas in quotes.", error.description()));
    }
  }

  ProblemFile read() {
    check_keys();
    for (const auto& [name, node] : section("constants"))
      file_.constants[name] = scalar(number(*node));
    for (const auto& [name, node] : section("domain")) {
      file_.coordinates.push_back(name);
      file_.domain.push_back(interval(*node));
    }
    for (const auto& [name, node] : section("unknown")) {
      file_.unknowns.push_back(name);
      file_.guesses.push_back(number(*node));
    }
    file_.equations = lines("equations");
    file_.conditions = lines("conditions");
    if (const toml::node* node = root_.get("region")) file_.region = formula(*node);
    if (const toml::node* node = root_.get("data")) {
      file_.data = std::filesystem::path(file_.path).parent_path() / text(*node);
    }
    if (file_.equations.empty())
      fail(file_.path, R"(needs equations, such as equations = ["u_t = u_xx"].)");
    if (file_.domain.empty() || file_.domain.size() > most_coordinates) {
      fail(file_.path, "needs a [domain] of 1 to {} coordinates, such as x = [0, 1].",
           most_coordinates);
    }
    if (!file_.unknowns.empty() && file_.data.empty() && file_.conditions.empty()) {
      fail(file_.path, R"(needs data = "file.csv" to infer what is under [unknown].)");
    }
    return file_;
  }

 private:
  static bool is_top_key(const std::string& name) {
    return name == "equations" || name == "conditions" || name == "region" || name == "data";
  }

  void check_keys() const {
    const std::vector<std::string> known{"equations", "conditions", "region", "data",
                                         "domain",    "constants",  "unknown"};
    for (const auto& [key, node] : root_) {
      const std::string name(key.str());
      if (std::ranges::count(known, name) > 0) continue;
      refuse(file_.path, key.source(),
             fmt::format("there is no setting '{}'.{}", name, did_you_mean(name, known)));
    }
  }

  std::vector<Entry> section(const std::string& title) {
    const toml::node* node = root_.get(title);
    if (!node) return {};
    if (!node->is_table())
      refuse(file_.path, node->source(), "this must be a section, [" + title + "].");
    std::vector<Entry> entries;
    for (const auto& [key, value] : *node->as_table()) {
      const std::string name(key.str());
      if (is_top_key(name)) {
        refuse(file_.path, key.source(),
               fmt::format("'{}' must come before the first [section].", name));
      }
      if (name == "pi" || !names_.insert(name).second) {
        refuse(file_.path, key.source(), fmt::format("'{}' already has a meaning.", name));
      }
      entries.emplace_back(name, &value);
    }
    std::ranges::sort(entries, [](const Entry& a, const Entry& b) {
      return a.second->source().begin < b.second->source().begin;
    });
    return entries;
  }

  std::string text(const toml::node& node) const {
    if (!node.is_string()) refuse(file_.path, node.source(), "this must be text in quotes.");
    return node.as_string()->get();
  }

  // The indent makes the columns in messages those of the file.
  Parser parser_of(const toml::node& node) const {
    const toml::source_position start = node.source().begin;
    return Parser(std::string(start.column, ' ') + text(node), file_.path, start.line);
  }

  Formula formula(const toml::node& node) const {
    Parser parser = parser_of(node);
    Formula result = parser.expression();
    parser.finish();
    return result;
  }

  double number(const toml::node& node) const {
    if (node.is_string()) return file_.number(formula(node));
    const double value = node.is_integer() ? static_cast<double>(node.as_integer()->get())
                                           : node.value_or(std::nan(""));
    if (!std::isfinite(value)) {
      refuse(file_.path, node.source(), "this must be a finite number, or a formula in quotes.");
    }
    return value;
  }

  nn::Interval interval(const toml::node& node) const {
    const toml::array* ends = node.as_array();
    if (!ends || ends->size() != 2) {
      refuse(file_.path, node.source(),
             "a range is two numbers with decimal points, such as [0, 1.5].");
    }
    const nn::Interval range{number((*ends)[0]), number((*ends)[1])};
    if (!(range.low < range.high))
      refuse(file_.path, node.source(), "a range must go from low to high.");
    return range;
  }

  TypedLine line(const toml::node& node, bool is_condition) const {
    TypedLine line{.text = text(node)};
    Parser parser = parser_of(node);
    if (is_condition && says_periodic(line.text)) {
      line.periodic_fields = list_of_names(parser);
      parser.expect("periodic");
      parser.expect("in");
      line.periodic_in = list_of_names(parser);
    } else {
      line.left = parser.expression();
      if (is_condition || !parser.at_end()) {  // an equation may leave out "= 0"
        parser.expect("=");
        line.right = parser.expression();
      }
      if (is_condition) read_place(parser, line);
    }
    parser.finish();
    return line;
  }

  std::vector<TypedLine> lines(const std::string& key) const {
    const toml::node* node = root_.get(key);
    if (!node) return {};
    if (!node->is_array()) return {line(*node, key == "conditions")};
    if (node->as_array()->size() > most_lines) {
      refuse(file_.path, node->source(), fmt::format("the limit is {} {}.", most_lines, key));
    }
    std::vector<TypedLine> lines;
    for (const toml::node& each : *node->as_array())
      lines.push_back(line(each, key == "conditions"));
    return lines;
  }

  ProblemFile file_;
  toml::table root_;
  std::set<std::string> names_;
};

}  // namespace

double ProblemFile::number(const Formula& formula) const {
  const Scope scope{.values = constants,
                    .advice = "Only numbers and earlier [constants] can stand here."};
  return evaluate_number(formula, scope);
}

ProblemFile read_problem_file(const std::string& path) { return Reader(path).read(); }

}  // namespace reel::app
