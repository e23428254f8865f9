#include <reel/engine/error.hpp>
#include <reel/engine/ops/views.hpp>
#include <reel/prob/distributions/target.hpp>

namespace reel::prob {

std::vector<std::string> element_names(const Quantities& quantities) {
  std::vector<std::string> names;
  for (const auto& [name, value] : quantities) {
    const Shape strides = dense_strides(value.shape());
    for (Index element = 0; element < value.size(); ++element) {
      std::string text = name;
      for (int axis = 0; axis < value.rank(); ++axis) {
        text += axis == 0 ? '[' : ',';
        text += std::to_string(element / strides[axis] % value.shape(axis) + 1);
      }
      names.push_back(value.rank() == 0 ? text : text + ']');
    }
  }
  return names;
}

Tensor join_values(const Quantities& quantities) {
  Tensors values;
  for (const Quantity& quantity : quantities) {
    values.push_back(cast(quantity.value, DType::float64));
  }
  return join(values);
}

Tensor as_log_density(const Tensor& value) {
  if (value.size() != 1) {
    fail("log density", "must be one number, got shape {}. Is a `sum` missing?", value.shape());
  }
  return cast(value.rank() == 0 ? value : reshape(value, {}), DType::float64);
}

}  // namespace reel::prob
