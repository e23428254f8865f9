#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <reel/engine/compile/merged_ops.hpp>
#include <reel/engine/compile/strip_program.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/kernels/product.hpp>
#include <reel/engine/ops/elementwise.hpp>
#include <reel/engine/ops/matmul.hpp>

namespace reel::compiler {

// Every term is cut as a single product would be.
Splits SumOfProducts::splits(const Types& inputs, const Types& outputs) const {
  Splits splits = broadcast_splits(inputs, outputs);  // which is right for the addend
  if (inputs.size() % 2 == 0) splits.push_back({Ids(inputs.size()), {Split::summed}});
  for (std::size_t a = 0; a + 1 < inputs.size(); a += 2) {
    const Splits own = Matmul{}.splits({inputs[a], inputs[a + 1]}, outputs);
    for (std::size_t s = 0; s < splits.size(); ++s) {
      std::ranges::copy(own[s].inputs, &splits[s].inputs[a]);
    }
  }
  return splits;
}

kernels::BoundKernel SumOfProducts::bind(Views inputs, Views outputs) const {
  return {
      [product = kernels::Product(inputs, outputs[0])](void* const* data) { product.run(data); }};
}

// Such as "a b - 2 c + 1", with a letter for each input in turn.
std::optional<std::string> Polynomial::settings() const {
  std::string text;
  char letter = 'a';
  for (const auto& [coefficient, factors] : terms_) {
    if (coefficient < 0 || !text.empty()) text += coefficient < 0 ? " -" : " +";
    if (std::abs(coefficient) != 1 || factors == 0)
      text += fmt::format(" {:.6g}", std::abs(coefficient));
    for (int factor = 0; factor < factors; ++factor) text += {' ', letter++};
  }
  return text.substr(1);
}

kernels::BoundKernel Polynomial::bind(Views /*inputs*/, Views /*outputs*/) const {
  fail(name(), "runs only inside a fused step.");
}

Splits Fused::splits(const Types& inputs, const Types& outputs) const {
  return broadcast_splits(inputs, outputs);
}

kernels::BoundKernel Fused::bind(Views inputs, Views outputs) const {
  StripProgram program = strip_program(body_);
  return {[strips = kernels::Strips(inputs, outputs, program.temporaries),
           instructions = std::move(program.instructions)](void* const* data) {
    strips.run(instructions, data);
  }};
}

}  // namespace reel::compiler
