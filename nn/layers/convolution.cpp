// A convolution, its transpose and its weights' gradient are the three derivatives of one sum that
// is linear in x, w and y (see kernels/convolution.hpp). So the backward rule of each is the other
// two, and derivatives of any order need nothing more.
#include <algorithm>
#include <reel/engine/error.hpp>
#include <reel/engine/kernels/convolution.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/ops/floats.hpp>
#include <reel/nn/layers/convolution.hpp>
#include <reel/nn/layers/sliding_op.hpp>

namespace reel::nn {
namespace {

using kernels::Convolving;

template <Convolving Kind>
class Convolution final : public SlidingOp {
 public:
  using SlidingOp::SlidingOp;

  std::string_view name() const override {
    if (Kind == Convolving::weights) return "convolve_weights";
    return Kind == Convolving::forward ? "convolve" : "convolve_transposed";
  }
  Types shape_rule(const Tensors& inputs) const override {
    if (Kind != Convolving::weights) return {image_type(inputs[0], inputs[1].shape(-1))};
    Shape shape = window_.size;
    for (const Tensor& image : inputs) shape.push_back(image.shape(-1));
    return {{inputs[0].dtype(), shape}};
  }
  kernels::BoundKernel bind(Views inputs, Views outputs) const override {
    return kernels::bind_convolution(Kind, window_, inputs, outputs[0]);
  }
  Splits splits(const Types& inputs, const Types& /*outputs*/) const override {
    if (Kind == Convolving::weights) return {{{0, 0}, {Split::summed}}};
    Split by_rows{std::vector(inputs.size(), Split::whole), {0}};
    by_rows.inputs[0] = 0;
    return {by_rows};
  }

  Tensors backward(const Backward& step) const override {
    const Tensor& first = step.inputs[0];
    const Tensor& second = step.inputs[1];
    const Tensor& g = step.gradient();
    Tensors parts(step.inputs.size());
    if constexpr (Kind == Convolving::forward) {
      if (step.needs(0)) parts[0] = apply<Convolving::transposed>(g, transpose(second), first);
      if (step.needs(1)) parts[1] = apply<Convolving::weights>(first, g, g);
    } else if constexpr (Kind == Convolving::transposed) {
      if (step.needs(0)) parts[0] = apply<Convolving::forward>(g, transpose(second), first);
      if (step.needs(1)) parts[1] = transpose(apply<Convolving::weights>(g, first, first));
    } else {
      if (step.needs(0)) parts[0] = apply<Convolving::transposed>(second, transpose(g), first);
      if (step.needs(1)) parts[1] = apply<Convolving::forward>(first, g, second);
    }
    if (parts.size() > 2) parts[2] = g;  // the sweep sums it to the bias's shape
    return parts;
  }

 private:
  template <Convolving Other>
  Tensor apply(const Tensor& a, const Tensor& b, const Tensor& like) const {
    return call_one(std::make_shared<Convolution<Other>>(window_, lengths_of(like)), a, b);
  }
};

Sliding checked(std::string_view operation, const Tensor& x, const Tensor& weight,
                const Tensor& bias, const Window& window) {
  if (weight.rank() < 3 || (bias.defined() && bias.shape() != Shape{weight.shape(-1)})) {
    fail(operation,
         "needs a weight [size..., inputs, outputs] and a bias [outputs], got {} and {}.",
         weight.shape(), bias.defined() ? to_string(bias.shape()) : "none");
  }
  if (x.rank() != weight.rank() || x.shape(-1) != weight.shape(-2)) {
    const char* lengths = weight.rank() == 4 ? "height, width" : "lengths...";
    fail(operation, "needs shape [rows, {}, {}], got {}. Are the channels there, and last?",
         weight.rank() == 3 ? "length" : lengths, weight.shape(-2), x.shape());
  }
  const Shape size = weight.shape().without(weight.rank() - 1).without(weight.rank() - 2);
  return resolve(operation, size, window);
}

Tensor call_in_common_dtype(const OpPointer& op, Tensors inputs) {
  if (!inputs.back().defined()) inputs.pop_back();
  const DType common = std::ranges::max(inputs, {}, &Tensor::dtype).dtype();
  for (Tensor& input : inputs) input = cast(input, float_dtype(common));
  return call(op, std::move(inputs))[0];
}

// With a stride, each result of a transposed convolution is reached by only some of the taps.
Tensor initial_kernel(Index inputs, Index outputs, const Sliding& window, bool transposed, Rng& rng,
                      const ConvOptions& options) {
  const Index taps = window.size.elements();
  const Index reaching = transposed ? std::max<Index>(taps / window.stride.elements(), 1) : taps;
  const Shape shape = window.size.inserted(window.rank(), outputs).inserted(window.rank(), inputs);
  return initial_weights(shape, reaching * inputs, taps * outputs, rng, options.initialization,
                         options.dtype);
}

}  // namespace

Tensor convolve(const Tensor& x, const Tensor& weight, const Tensor& bias, const Window& window) {
  const Sliding sliding = checked("convolve", x, weight, bias, window);
  const Shape lengths = positions_in("convolve", x, sliding);
  return call_in_common_dtype(std::make_shared<Convolution<Convolving::forward>>(sliding, lengths),
                              {x, weight, bias});
}

Tensor convolve_transposed(const Tensor& x, const Tensor& weight, const Tensor& bias,
                           const Window& window, const PerAxis& output_padding) {
  constexpr std::string_view name = "convolve_transposed";
  const Sliding sliding = checked(name, x, weight, bias, window);
  Shape lengths = output_padding.resolve(name, "output_padding", sliding.rank(), 0);
  for (int axis = 0; axis < sliding.rank(); ++axis) {
    const Index last = sliding.element(axis, x.shape(axis + 1) - 1, sliding.size[axis] - 1);
    lengths[axis] += last + 1 - sliding.padding[axis];
    if (lengths[axis] < 1 || x.shape(axis + 1) == 0) {
      fail(name, "a padding of {} leaves nothing on axis {} of the result for {}.",
           sliding.padding[axis], axis + 1, x.shape());
    }
  }
  return call_in_common_dtype(
      std::make_shared<Convolution<Convolving::transposed>>(sliding, lengths), {x, weight, bias});
}

Conv::Conv(Index inputs, Index outputs, const Shape& size, Rng& rng, const ConvOptions& options)
    : window{options.stride, options.padding, options.dilation} {
  weight = initial_kernel(inputs, outputs, resolve("Conv", size, window), false, rng, options);
  if (options.bias) bias = zeros({outputs}, options.dtype);
}

ConvTransposed::ConvTransposed(Index inputs, Index outputs, const Shape& size, Rng& rng,
                               const ConvOptions& options, const PerAxis& extra_length)
    : window{options.stride, options.padding, options.dilation}, output_padding(extra_length) {
  const Sliding sliding = resolve("ConvTransposed", size, window);
  weight = initial_kernel(inputs, outputs, sliding, true, rng, options);
  if (options.bias) bias = zeros({outputs}, options.dtype);
}

}  // namespace reel::nn
