// Tensors as text.
#include <fmt/format.h>

#include <cmath>
#include <ostream>
#include <reel/engine/kernels/memory.hpp>
#include <reel/engine/tensor.hpp>

namespace reel {
namespace {

constexpr Index most_in_full = 200;  // a larger tensor shows only the ends of each axis
constexpr Index shown_at_ends = 3;

std::string element_text(DType dtype, const void* data) {
  return with_type(dtype, [&]<class T>(T) {
    const T value = *static_cast<const T*>(data);
    if constexpr (std::is_floating_point_v<T>) {
      return std::isnan(value) ? "nan" : fmt::format("{:.6g}", value);
    } else {
      return fmt::format("{}", value);
    }
  });
}

// Calls on_text for brackets and commas, and on_element for each element that is shown.
template <class OnText, class OnElement>
void lay_out(const View& view, int axis, const void* data, const OnText& on_text,
             const OnElement& on_element) {
  if (axis == view.shape.rank()) return on_element(element_text(view.dtype, data));
  const Index length = view.shape[axis];
  const bool shortened = view.shape.elements() > most_in_full && length > 2 * shown_at_ends;
  const std::string comma =
      axis + 1 == view.shape.rank() ? ", " : ",\n" + std::string(axis + 1, ' ');
  on_text("[");
  for (Index i = 0; i < length && view.shape.elements() > 0; ++i) {
    if (i > 0) on_text(comma);
    if (shortened && i == shown_at_ends) {
      on_text("..." + comma);
      i = length - shown_at_ends;
    }
    lay_out(view, axis + 1, kernels::offset_by(data, i * view.strides[axis] * size_of(view.dtype)),
            on_text, on_element);
  }
  on_text("]");
}

}  // namespace

std::string to_string(const Tensor& tensor) {
  if (!tensor.defined()) return "undefined";
  const View& view = tensor.contents().view;
  if (!tensor.has_numbers()) return to_string(tensor.type());
  std::size_t width = 0;  // columns line up in a matrix
  if (view.shape.rank() > 1) {
    lay_out(
        view, 0, view.data, [](const std::string&) {},
        [&](const std::string& element) { width = std::max(width, element.size()); });
  }
  std::string text;
  lay_out(
      view, 0, view.data, [&](const std::string& part) { text += part; },
      [&](const std::string& element) { text += fmt::format("{:>{}}", element, width); });
  const bool type_is_hidden = tensor.size() > most_in_full || tensor.size() == 0;
  return type_is_hidden ? text + " " + to_string(tensor.type()) : text;
}

std::ostream& operator<<(std::ostream& stream, const Tensor& tensor) {
  return stream << to_string(tensor);
}
std::ostream& operator<<(std::ostream& stream, const Shape& shape) {
  return stream << to_string(shape);
}

}  // namespace reel
