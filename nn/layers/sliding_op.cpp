#include <algorithm>
#include <reel/engine/error.hpp>
#include <reel/engine/kernels/memory.hpp>
#include <reel/nn/layers/sliding_op.hpp>

namespace reel::nn {

Shape PerAxis::resolve(std::string_view operation, std::string_view what, int axes,
                       Index least) const {
  constexpr Index most = Index{1} << 20;  // so that no product of two overflows
  const auto is_out_of_range = [&](Index number) { return number < least || number > most; };
  if ((numbers.rank() != 1 && numbers.rank() != axes) ||
      std::ranges::any_of(numbers, is_out_of_range)) {
    fail(operation, "needs a {} from {} to {}, for all axes or for each of the {}, got {}.", what,
         least, most, axes, numbers);
  }
  return numbers.rank() == 1 ? Shape::filled(axes, numbers[0]) : numbers;
}

Sliding resolve(std::string_view operation, const Shape& size, const Window& window) {
  const int axes = size.rank();
  if (axes == 0) fail(operation, "needs a size for the window, such as {{5}} or {{3, 3}}.");
  return {.size = PerAxis(size).resolve(operation, "size", axes, 1),
          .stride = window.stride.resolve(operation, "stride", axes, 1),
          .padding = window.padding.resolve(operation, "padding", axes, 0),
          .dilation = window.dilation.resolve(operation, "dilation", axes, 1)};
}

Shape lengths_of(const Tensor& image) { return image.shape().without(image.rank() - 1).without(0); }

Shape positions_in(std::string_view operation, const Tensor& x, const Sliding& window) {
  Shape positions = lengths_of(x);
  for (int axis = 0; axis < window.rank(); ++axis) {
    const Index room = positions[axis] + 2 * window.padding[axis] - window.span(axis);
    if (room < 0 || positions[axis] == 0) {
      fail(operation, "a window that spans {} does not fit on axis {} of {}, with padding {}.",
           window.span(axis), axis + 1, x.shape(), window.padding[axis]);
    }
    positions[axis] = room / window.stride[axis] + 1;
  }
  return positions;
}

std::optional<std::string> SlidingOp::settings() const {
  return fmt::format("{} by {}, padding {}, dilation {}, to {}", to_string(window_.size),
                     to_string(window_.stride), to_string(window_.padding),
                     to_string(window_.dilation), to_string(lengths_));
}

void SlidingOp::run(Views inputs, Views outputs) const {
  const kernels::BoundKernel kernel = bind(inputs, outputs);
  const std::shared_ptr<void> scratch = kernels::allocate_storage(kernel.scratch_bytes);
  std::vector<void*> data;
  for (const Views& views : {inputs, outputs}) {
    for (const View& view : views) data.push_back(view.data);
  }
  data.push_back(scratch.get());
  kernel.run(data.data());
}

Type SlidingOp::image_type(const Tensor& like, Index channels) const {
  return {like.dtype(), lengths_.inserted(lengths_.rank(), channels).inserted(0, like.shape(0))};
}

}  // namespace reel::nn
