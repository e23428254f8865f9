#include <algorithm>
#include <reel/engine/kernels/axes.hpp>
#include <reel/engine/kernels/scalars.hpp>

namespace reel::kernels {
namespace {

struct Element {
  Index operand, offset;
};

std::vector<Element> elements_of(std::span<const View> views, Index operand) {
  std::vector<Element> elements;
  for (const View& view : views) {
    for (Index i = 0; i < view.shape.elements(); ++i) {
      elements.push_back({operand, offset_of(i, view.shape, view.strides, view.shape.rank())});
    }
    ++operand;
  }
  return elements;
}

void execute(const ScalarProgram& program, double* r) {
  const ScalarProgram::MultiplyAdd* next = program.multiply_adds.data();
  const auto run_until = [&](std::size_t position) {
    for (const auto* end = program.multiply_adds.data() + position; next != end; ++next) {
      r[next->result] = r[next->a] * r[next->b] + r[next->c];
    }
  };
  for (const auto& [after, loop, count, result, inputs] : program.calls) {
    run_until(after);
    const std::array<const void*, 3> addresses{r + inputs[0], r + inputs[1], r + inputs[2]};
    loop(count, r + result, addresses.data());
  }
  run_until(program.multiply_adds.size());
}

}  // namespace

BoundKernel ScalarProgram::bind(std::span<const View> inputs, std::span<const View> outputs) const {
  const auto run = [program = *this, loads = elements_of(inputs, 0),
                    stores = elements_of(outputs, std::ssize(inputs)),
                    preset = std::vector(constants.rbegin(), constants.rend()),
                    scratch = inputs.size() + outputs.size()](void* const* data) {
    const auto at = [&](const Element& element) -> double& {
      return static_cast<double*>(data[element.operand])[element.offset];
    };
    double* r = std::ranges::copy(preset, static_cast<double*>(data[scratch])).out;
    for (std::size_t i = 0; i < loads.size(); ++i) r[i] = at(loads[i]);
    execute(program, r);
    for (std::size_t i = 0; i < stores.size(); ++i) at(stores[i]) = r[program.results[i]];
  };
  return {run, (std::ssize(constants) + registers) * Index{sizeof(double)}};
}

}  // namespace reel::kernels
