#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <reel/apps/frame/option.hpp>
#include <reel/engine/error.hpp>
#include <sstream>

namespace reel::app {
namespace {

std::string trimmed(const std::string& text) {
  const std::size_t start = text.find_first_not_of(" \t");
  if (start == std::string::npos) return "";
  return text.substr(start, text.find_last_not_of(" \t") + 1 - start);
}

// Reads one text into one variable.
struct Reader {
  void read(const std::string& /*text*/, bool& flag) const { flag = true; }

  void read(const std::string& text, std::string& word) const {
    if (!option.choices.empty() && std::ranges::count(option.choices, text) == 0) {
      fail(option.name, "takes one of {}, not \"{}\".", to_string(Value(option.choices)), text);
    }
    if (option.is_input && text.empty()) fail(option.name, "needs a path, and got empty text.");
    word = text;
  }

  void read(const std::string& text, double& number) const {
    const std::string digits = trimmed(text);
    const char* end = digits.data() + digits.size();
    const auto [stop, error] =
        std::from_chars(digits.data() + (digits.starts_with('+') ? 1 : 0), end, number);
    if (error != std::errc() || stop != end || !std::isfinite(number)) {
      fail(option.name, "needs a finite number, not \"{}\".", text);
    }
    if (number < option.least)
      fail(option.name, "must be at least {}, not {}.", option.least, text);
    if (number > option.most) fail(option.name, "must be at most {}, not {}.", option.most, text);
  }

  // Through a double, so that 1e5 is a count too.
  void read(const std::string& text, Index& count) const {
    double number = 0;
    read(text, number);
    if (number != std::floor(number) || std::abs(number) >= 0x1p53) {
      fail(option.name, "needs a whole number below 2^53, not \"{}\".", text);
    }
    count = static_cast<Index>(number);
  }

  void read(const std::string& text, std::pair<std::string, double>& assignment) const {
    const std::size_t equals = text.rfind('=');
    if (equals == std::string::npos || equals == 0) {
      fail(option.name, "needs NAME=NUMBER, not \"{}\".", text);
    }
    assignment.first = trimmed(text.substr(0, equals));
    read(text.substr(equals + 1), assignment.second);
  }

  template <class T>
  void read(const std::string& text, std::optional<T>& maybe) const {
    read(text, maybe.emplace());
  }

  template <class T>
  void read(const std::string& text, std::vector<T>& list) const {
    std::istringstream stream(text);
    for (std::string item; std::getline(stream, item, ',');)
      read(trimmed(item), list.emplace_back());
  }

  const Option& option;
};

template <class T>
constexpr bool is_vector = false;
template <class T>
constexpr bool is_vector<std::vector<T>> = true;

struct DefaultText {
  std::string operator()(const auto* /*none*/) const { return ""; }
  std::string operator()(const std::string* word) const { return *word; }
  std::string operator()(const Index* count) const { return fmt::to_string(*count); }
  std::string operator()(const double* number) const { return fmt::to_string(*number); }
  template <class T>
    requires(!std::is_same_v<std::vector<T>, Assignments>)
  std::string operator()(const std::vector<T>* list) const {
    return fmt::to_string(fmt::join(*list, ","));
  }
};

}  // namespace

Option& Option::required() {
  is_required = true;
  return *this;
}

Option& Option::input() {
  is_input = true;
  return called("PATH");
}

Option& Option::one_of(Strings allowed) {
  choices = std::move(allowed);
  return called(fmt::to_string(fmt::join(choices, "|")));
}

Option& Option::within(double low, double high) {
  least = low;
  most = high;
  return *this;
}

Option& Option::called(std::string word) {
  value_name = std::move(word);
  return *this;
}

void Option::assign(const Strings& texts) const {
  std::visit(
      [&]<class T>(T* variable) {
        *variable = T();
        for (const std::string& text : texts) Reader{*this}.read(text, *variable);
      },
      target);
  if (const auto* assignments = std::get_if<Assignments*>(&target)) {
    for (const auto& [key, value] : **assignments) {
      if (std::ranges::count(**assignments, key, &Assignments::value_type::first) == 1) continue;
      fail(name, "gives \"{}\" more than once.", key);
    }
  }
}

bool Option::is_list() const {
  return std::visit([]<class T>(T* /*variable*/) { return is_vector<T>; }, target);
}

std::string Option::value_description() const {
  static constexpr std::array<const char*, std::variant_size_v<Target>> by_target{
      "",       "N",       "NUMBER", "TEXT",       "N",
      "NUMBER", "A,B,...", "N,...",  "NUMBER,...", "NAME=NUMBER,..."};
  return value_name.empty() ? by_target[target.index()] : value_name;
}

std::string Option::default_description() const {
  if (is_required) return "";
  return std::visit([](const auto* variable) { return DefaultText{}(variable); }, target);
}

}  // namespace reel::app
