#include <reel/engine/engine.hpp>
#include <reel/tests/support/check_op.hpp>

namespace reel::testing {
namespace {

// The outputs, and then the gradient of a weighted sum of them.
Tensors values_and_gradients(const ListFunction& function, const Tensors& inputs) {
  Tensors results = function(inputs);
  const auto total = [&](const Tensors& at) {
    const Tensor all = join(parameters(function(at)));
    return sum(all * cos(arange(all.size(), all.dtype())));
  };
  for (const Tensor& gradient : parameters(grad(total, inputs))) results.push_back(gradient);
  return results;
}

Verdict agree(std::string_view what, const Tensors& actual, const Tensors& expected,
              double tolerance) {
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const Verdict verdict = close(actual.at(i), expected[i], tolerance);
    if (!verdict) return {fmt::format("{}, result {}: {}", what, i, verdict.fault)};
  }
  return {};
}

Verdict check_here(const ListFunction& function, const Tensors& inputs, const Tensors& expected,
                   const OpCheckOptions& options) {
  const GradientCheck gradients =
      check_gradient(function, inputs, {.order = options.order, .tolerance = options.tolerance});
  if (!gradients) return {gradients.message};

  const auto eager = [&](const Tensors& at) { return values_and_gradients(function, at); };
  const auto compiled = compile_closure(eager);
  const auto scattered = [&](const Tensors& given) {
    Tensors at;
    for (const Tensor& input : given) at.push_back(strided(input));
    return eager(at);
  };
  const auto scatter_inside = compile_closure(scattered);
  Tensors single = inputs;
  update_parameters(single, [](const Tensor& x, std::size_t) { return cast(x, DType::float32); });

  Verdict verdict = agree("eager", eager(inputs), expected, 1e-11);
  if (verdict) verdict = agree("compiled", compiled(inputs), expected, 1e-11);
  if (verdict) verdict = agree("strided", scattered(inputs), expected, 1e-11);
  if (verdict) verdict = agree("strided and compiled", scatter_inside(inputs), expected, 1e-11);
  if (verdict && options.float32) verdict = agree("float32", eager(single), expected, 2e-4);
  if (verdict && options.float32)
    verdict = agree("compiled float32", compiled(single), expected, 2e-4);
  if (verdict && !compiled.eager_reason().empty()) verdict = {compiled.eager_reason()};
  return verdict;
}

}  // namespace

Tensor strided(const Tensor& x) {
  Shape reversed;
  for (int axis = x.rank() - 1; axis >= 0; --axis) reversed.push_back(axis);
  const Tensor turned = permute(x, reversed);
  return permute(select(stack({turned, turned}, -1), -1, 1), reversed);
}

Verdict check_op(const ListFunction& function, const Tensors& inputs,
                 const OpCheckOptions& options) {
  const Tensors expected = values_and_gradients(function, inputs);
  Verdict verdict;
  on_every_target([&] {
    if (!verdict) return;
    verdict = check_here(function, inputs, expected, options);
    if (!verdict) verdict.fault = simd_target() + ": " + verdict.fault;
  });
  return verdict;
}

}  // namespace reel::testing
