// Kernels to and from text:
//   sum = product {"+" product}      factor = "(" sum ")" | name ["(" key "=" number {"," ...} ")"]
//   product = factor {"*" factor}
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <map>
#include <reel/engine/error.hpp>
#include <reel/prob/gp/kernel.hpp>
#include <span>

namespace reel::prob {
namespace {

using Kind = Kernel::Kind;

constexpr std::array<std::string_view, 9> kind_names{"rbf",      "matern12", "matern32",
                                                     "matern52", "periodic", "rational_quadratic",
                                                     "linear",   "constant", "custom"};
constexpr std::array<std::string_view, 4> keys{"variance", "length", "period", "mixture"};
constexpr int max_factors = 32;

template <class Holder>
std::array<Hyperparameter*, 4> settings_of(Holder& holder) {
  return {&holder.variance, &holder.length, &holder.period, &holder.mixture};
}

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text), rest_(text) {}

  Kernel whole() {
    Kernel kernel = sum();
    if (!rest_.empty()) expected("'+', '*' or the end");
    return kernel;
  }

 private:
  Kernel sum() {
    Kernel kernel = product();
    while (take('+')) kernel = kernel + product();
    return kernel;
  }

  Kernel product() {
    Kernel kernel = factor();
    while (take('*')) kernel = kernel * factor();
    return kernel;
  }

  Kernel factor() {
    if (++factors_ > max_factors) fail("kernel", "has more than {} parts.", max_factors);
    if (take('(')) {
      Kernel kernel = sum();
      if (!take(')')) expected("')'");
      return kernel;
    }
    const auto kind = static_cast<Kind>(one_of(std::span(kind_names).first(8)));
    KernelOptions options;
    if (take('(') && !take(')')) {
      do {
        Hyperparameter& setting = *settings_of(options)[one_of(keys)];
        if (!take('=')) expected("'='");
        setting = number();
      } while (take(','));
      if (!take(')')) expected("',' or ')'");
    }
    return Kernel::of_kind(kind, options);
  }

  std::size_t one_of(std::span<const std::string_view> names) {
    skip_spaces();
    std::string word;
    for (const unsigned char letter : rest_) {
      if (!std::isalnum(letter) && letter != '_') break;
      word += static_cast<char>(std::tolower(letter));
    }
    const auto found = std::ranges::find(names, word == "rq" ? "rational_quadratic" : word);
    if (found == names.end()) expected(fmt::format("one of {}", fmt::join(names, ", ")));
    rest_.remove_prefix(word.size());
    return found - names.begin();
  }

  double number() {
    skip_spaces();
    double value = 0;
    const char* end = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value).ptr;
    if (!(value > 0)) expected("a positive number");
    rest_.remove_prefix(end - rest_.data());
    return value;
  }

  void skip_spaces() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }
  bool take(char symbol) {
    skip_spaces();
    const bool found = rest_.starts_with(symbol);
    rest_.remove_prefix(found ? 1 : 0);
    return found;
  }
  [[noreturn]] void expected(std::string_view what) const {
    fail("kernel", "in '{}', character {} should start {}.", text_, text_.size() - rest_.size() + 1,
         what);
  }

  std::string_view text_, rest_;
  int factors_ = 0;
};

}  // namespace

Kernel parse_kernel(std::string_view text) { return Parser(text).whole(); }

std::string to_string(const Kernel& kernel) {
  if (kernel.parts.empty()) return std::string(kind_names.at(static_cast<int>(kernel.kind)));
  const bool product = kernel.kind == Kind::product;
  std::vector<std::string> parts;
  for (const Kernel& part : kernel.parts) {
    parts.push_back(product && part.kind == Kind::sum ? fmt::format("({})", to_string(part))
                                                      : to_string(part));
  }
  return fmt::format("{}", fmt::join(parts, product ? "*" : " + "));
}

std::vector<NamedValue> hyperparameters(Kernel kernel) {
  std::vector<NamedValue> list;
  std::map<Kind, int> seen;
  for_each_term(kernel, [&](Kernel& term) {
    const int number = ++seen[term.kind];
    const std::string name = to_string(term) + (number > 1 ? std::to_string(number) : "");
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const Hyperparameter& setting = *settings_of(term)[i];
      if (!setting.logarithm.defined()) continue;
      list.push_back({fmt::format("{}.{}", name, keys[i]), setting.value()});
    }
    for (std::size_t i = 0; i < term.own_parameters.size(); ++i) {
      list.push_back({fmt::format("{}.{}", name, i), term.own_parameters[i]});
    }
  });
  return list;
}

}  // namespace reel::prob
