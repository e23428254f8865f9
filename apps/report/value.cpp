#include <fmt/format.h>

#include <cmath>
#include <reel/apps/report/value.hpp>
#include <reel/engine/ops/creation.hpp>

namespace reel::app {
namespace {

struct Readable {
  std::string operator()(std::monostate /*nothing*/) const { return ""; }
  std::string operator()(bool flag) const { return flag ? "yes" : "no"; }
  std::string operator()(Index count) const { return std::to_string(count); }
  std::string operator()(double number) const {
    return std::isnan(number) ? "nan" : fmt::format("{:.6g}", number);  // its sign means nothing
  }
  std::string operator()(const std::string& text) const { return text; }
  std::string operator()(const Strings& names) const {
    return fmt::to_string(fmt::join(names, ", "));
  }
  std::string operator()(const Tensor& numbers) const {
    Strings words;
    for (double number : numbers.to_vector()) words.push_back((*this)(number));
    return (*this)(words);
  }
};

}  // namespace

Value::Value(const Tensor& numbers) : content(numbers) {
  if (numbers.rank() > 0) return;
  if (is_floating(numbers.dtype())) {
    content = numbers.item();
  } else if (numbers.dtype() == DType::int64) {
    content = numbers.to_vector<Index>()[0];
  } else {
    content = numbers.item() != 0;
  }
}

Value::Value(const std::vector<double>& numbers) : content(tensor(numbers)) {}

bool Value::is_number() const {
  return std::holds_alternative<double>(content) || std::holds_alternative<Index>(content);
}

std::string to_string(const Value& value) { return std::visit(Readable{}, value.content); }

}  // namespace reel::app
