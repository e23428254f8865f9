// One result, as it goes into a table or into JSON.
#pragma once

#include <concepts>
#include <reel/engine/tensor.hpp>
#include <variant>

namespace reel::app {

using Strings = std::vector<std::string>;

struct Value {
  Value() = default;  // an empty cell, or null
  Value(bool flag) : content(flag) {}
  Value(std::integral auto count) : content(static_cast<Index>(count)) {}
  Value(std::floating_point auto number) : content(static_cast<double>(number)) {}
  Value(const char* text) : content(std::string(text)) {}
  Value(std::string text) : content(std::move(text)) {}
  Value(Strings names) : content(std::move(names)) {}
  Value(const Tensor& numbers);  // one number if it has no axes, and otherwise an array
  Value(const std::vector<double>& numbers);

  bool is_number() const;

  std::variant<std::monostate, bool, Index, double, std::string, Strings, Tensor> content;
};

using Values = std::vector<Value>;
using Rows = std::vector<Values>;

std::string to_string(const Value& value);  // to be read: numbers have 6 digits

}  // namespace reel::app
