// Both transforms are linear, and each is the other's transpose but for a weight on each frequency.
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/ops/floats.hpp>
#include <reel/linalg/fft.hpp>
#include <reel/linalg/kernels/fourier.hpp>

namespace reel::linalg {
namespace {

class FourierOp : public Op {
 public:
  FourierOp(Index samples, int axis) : length_(samples), along_(axis) {}
  std::optional<std::string> settings() const override {
    return fmt::format("length {}, axis {}", length_, along_);
  }
  Splits splits(const Types& inputs, const Types& outputs) const override {
    Splits splits;
    for (int axis = 0; axis < std::min(inputs[0].shape.rank(), outputs[0].shape.rank()); ++axis) {
      if (axis != along_) splits.push_back({{axis}, {axis}});
    }
    return splits;
  }

 protected:
  // In the inverse, frequency k counts 2 / n, for itself and -k; but 0 and n / 2 are their own
  // twins.
  Tensor weights_for(const Tensor& spectrum) const {
    std::vector<double> counts(length_ / 2 + 1, 2);
    counts.front() = 1;
    if (length_ % 2 == 0) counts.back() = 1;
    const Shape shape = Shape::filled(spectrum.rank(), 1).with(along_, std::ssize(counts));
    return cast(tensor(counts, shape) / length_, spectrum.dtype());
  }

  Index length_;
  int along_;
};

struct Rfft final : FourierOp {
  using FourierOp::FourierOp;
  std::string_view name() const override { return "rfft"; }
  Types shape_rule(const Tensors& inputs) const override {
    const Shape bins = inputs[0].shape().with(along_, length_ / 2 + 1);
    return {{inputs[0].dtype(), bins.inserted(bins.rank(), 2)}};
  }
  void run(Views inputs, Views outputs) const override {
    fourier_transform(inputs[0], outputs[0], along_, false);
  }
  Tensors backward(const Backward& step) const override {
    return {irfft(step.gradient() / weights_for(step.gradient()), length_, along_)};
  }
};

struct Irfft final : FourierOp {
  using FourierOp::FourierOp;
  std::string_view name() const override { return "irfft"; }
  Types shape_rule(const Tensors& inputs) const override {
    const Tensor& spectrum = inputs[0];
    return {
        {spectrum.dtype(), spectrum.shape().without(spectrum.rank() - 1).with(along_, length_)}};
  }
  void run(Views inputs, Views outputs) const override {
    fourier_transform(outputs[0], inputs[0], along_, true);
  }
  Tensors backward(const Backward& step) const override {
    return {rfft(step.gradient(), along_) * weights_for(step.inputs[0])};
  }
};

}  // namespace

Tensor rfft(const Tensor& x, int axis) {
  axis = resolve_axis("rfft", axis, x.rank());
  if (x.shape(axis) == 0) fail("rfft", "axis {} of {} is empty.", axis, x.shape());
  return call_one(std::make_shared<Rfft>(x.shape(axis), axis), as_floats(x));
}

Tensor irfft(const Tensor& spectrum, Index length, int axis) {
  if (spectrum.rank() < 2 || spectrum.shape(-1) != 2 || length < 1) {
    fail(
        "irfft",
        "needs real and imaginary parts on a last axis of 2, and a positive length, got {} and {}.",
        spectrum.shape(), length);
  }
  axis = resolve_axis("irfft", axis, spectrum.rank() - 1);
  const Index missing = length / 2 + 1 - spectrum.shape(axis);
  Tensor fitted = as_floats(spectrum);
  if (missing > 0) fitted = pad(fitted, axis, 0, missing);
  if (missing < 0) fitted = slice(fitted, axis, 0, missing);
  return call_one(std::make_shared<Irfft>(length, axis), fitted);
}

}  // namespace reel::linalg
