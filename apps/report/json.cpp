#include <cmath>
#include <nlohmann/json.hpp>
#include <reel/apps/report/json.hpp>
#include <sstream>

namespace reel::app {
namespace {

using nlohmann::json;

struct AsJson {
  json operator()(const auto& plain) const { return plain; }
  json operator()(std::monostate /*nothing*/) const { return nullptr; }
  json operator()(double number) const {
    if (std::isnan(number)) return "nan";
    if (std::isinf(number)) return number > 0 ? "inf" : "-inf";
    return number;
  }
  json operator()(const Tensor& numbers) const {
    return is_floating(numbers.dtype()) ? nested<double>(numbers) : nested<Index>(numbers);
  }

  template <class T>
  json nested(const Tensor& numbers) const {
    const std::vector<T> flat = numbers.to_vector<T>();
    const T* next = flat.data();
    return take(next, numbers.shape(), 0);
  }
  template <class T>
  json take(const T*& next, const Shape& shape, int axis) const {
    if (axis == shape.rank()) return (*this)(*next++);
    json array = json::array();
    for (Index i = 0; i < shape[axis]; ++i) array.push_back(take(next, shape, axis + 1));
    return array;
  }
};

}  // namespace

Key::Key(const char* dotted) {
  std::istringstream stream(dotted);
  for (std::string part; std::getline(stream, part, '.');) parts.push_back(part);
}

std::string Json::text() const {
  json object = json::object();
  for (const auto& [key, value] : entries_) {
    json* place = &object;
    for (const std::string& part : key.parts) place = &(*place)[part];
    *place = std::visit(AsJson{}, value.content);
  }
  return object.dump(-1, ' ', false, json::error_handler_t::replace);
}

}  // namespace reel::app
