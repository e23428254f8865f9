#include <algorithm>
#include <cmath>
#include <reel/engine/backward.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/kernels/copy.hpp>
#include <reel/engine/kernels/memory.hpp>
#include <reel/engine/op.hpp>
#include <reel/engine/tape.hpp>

namespace reel {
namespace {

thread_local int nan_checks = 0;

bool has_nan(const Tensor& tensor) {
  const std::vector<double> values = kernels::to_doubles(tensor.contents().view);
  return std::ranges::any_of(values, [](double value) { return std::isnan(value); });
}

void check_for_nan(const Op& op, const Tensors& inputs, const Tensors& outputs) {
  if (std::ranges::none_of(outputs, has_nan) || std::ranges::any_of(inputs, has_nan)) return;
  std::string given;
  for (const Tensor& input : inputs) given += "\n  " + to_string(input);
  fail<NumericalError>(to_string(op), "made the first NaN, from{}", given);
}

}  // namespace

Tensors Op::evaluate(const Tensors& inputs, const Types& types) const {
  Tensors copies;  // keeps dense copies of strided inputs alive
  Tensors outputs;
  kernels::PooledVector<View> views;
  views.reserve(inputs.size() + types.size());
  for (const Tensor& input : inputs) {
    const View& view = input.contents().view;
    if (accepts_strides() || view.is_dense()) {
      views.push_back(view);
    } else {
      copies.push_back(Tensor::filled(view, [&](const View& to) { kernels::copy(view, to); }));
      views.push_back(copies.back().contents().view);
    }
  }
  for (const Type& type : types) {
    views.push_back(outputs.emplace_back(Tensor::allocate(type)).contents().view);
  }
  const Untaped untaped;  // a kernel may use tensors and compiled functions of its own
  const Index reads = Tensor::reads();
  run(Views(views).first(inputs.size()), Views(views).last(types.size()));
  restore_reads(reads);
  return outputs;
}

// Every op goes through here: check the shapes, compute the numbers, and add a node to the tape if
// an input is on it. Under `compile` there are no numbers yet, so the op is only noted down.
Tensors call(const OpPointer& op, Tensors inputs) {
  const Types types = op->shape_rule(inputs);
  Recording* recording = Recording::current();
  if (recording && recording->recorder) return recording->recorder->record(op, inputs, types);

  for (const Tensor& input : inputs) {
    if (!input.has_numbers()) input.view();  // throws: it has escaped from a `compile`
  }
  Tensors outputs = op->evaluate(inputs, types);
  if (nan_checks > 0) check_for_nan(*op, inputs, outputs);

  const auto is_recorded = [&](const Tensor& input) { return recording->holds(input); };
  if (recording && std::ranges::any_of(inputs, is_recorded)) {
    recording->append(op, std::move(inputs), outputs);
  }
  return outputs;
}

std::string to_string(const Op& op) {
  const std::string settings = op.settings().value_or("");
  return std::string(op.name()) + (settings.empty() ? "" : "{" + settings + "}");
}

NanCheck::NanCheck() { ++nan_checks; }
NanCheck::~NanCheck() { --nan_checks; }
bool NanCheck::is_on() { return nan_checks > 0; }

}  // namespace reel
