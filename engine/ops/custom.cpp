#include <reel/engine/error.hpp>
#include <reel/engine/kernels/copy.hpp>
#include <reel/engine/ops/custom.hpp>
#include <reel/engine/ops/views.hpp>

namespace reel {
namespace {

// Its inputs are the user's inputs and then the finished outputs, which it passes through.
class CustomGradient final : public Op {
 public:
  CustomGradient(std::string name, std::size_t input_count, BackwardRule rule)
      : name_(std::move(name)), input_count_(input_count), rule_(std::move(rule)) {}
  std::string_view name() const override { return name_; }
  bool accepts_strides() const override { return true; }

  Types shape_rule(const Tensors& inputs) const override {
    Types types;
    for (const Tensor& output : std::span(inputs).subspan(input_count_))
      types.push_back(output.type());
    return types;
  }
  void run(Views inputs, Views outputs) const override {
    for (std::size_t i = 0; i < outputs.size(); ++i)
      kernels::copy(inputs[input_count_ + i], outputs[i]);
  }
  Tensors backward(const Backward& step) const override {
    Tensors given = step.inputs;
    given.resize(input_count_);
    Tensors parts = rule_({given, step.outputs, step.gradients, step.dependence});
    if (parts.size() == input_count_) parts.resize(step.inputs.size());
    return parts;
  }

 private:
  std::string name_;
  std::size_t input_count_;
  BackwardRule rule_;
};

}  // namespace

Tensors custom_gradient(std::string name, const Tensors& inputs, const Tensors& outputs,
                        BackwardRule rule) {
  if (outputs.empty()) fail(name, "needs at least one output.");
  Tensors operands = inputs;
  for (const Tensor& output : outputs) operands.push_back(stop_gradient(output));
  return call(std::make_shared<CustomGradient>(std::move(name), inputs.size(), std::move(rule)),
              std::move(operands));
}

void mark_first_order(const Op& op, const Backward& step, Tensors& gradients) {
  Tensors sources = step.inputs;
  for (const Tensor& incoming : step.gradients) {
    if (incoming.defined()) sources.push_back(incoming);
  }
  const auto refuse = [name = std::string(op.name())](const Backward& /*step*/) -> Tensors {
    fail(name,
         "its backward rule reads raw numbers, so it is first-order and reverse-mode only. "
         "Write the rule with tensor ops to differentiate it.");
  };
  for (Tensor& gradient : gradients) {
    if (gradient.defined())
      gradient = custom_gradient("first_order", sources, {gradient}, refuse)[0];
  }
}

}  // namespace reel
