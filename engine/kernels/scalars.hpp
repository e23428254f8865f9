// Runs arithmetic on single numbers. On a tensor of a few elements, finding its way into a vector
// loop costs far more than the loop. Here nearly all the work is one instruction, r = a b + c, so
// there is nothing to decode, and views have no cost at all: they only rename registers.
#pragma once

#include <reel/engine/kernels/bound.hpp>
#include <reel/engine/kernels/loops.hpp>

namespace reel::kernels {

// Registers below zero hold the constants, from -1 downwards.
struct ScalarProgram {
  struct MultiplyAdd {
    int result, a, b, c;
  };
  // Any other element-wise op, on runs of `count` registers.
  struct Call {
    static constexpr int max_inputs = 3;
    std::size_t after = 0;  // how many multiply-adds come before it
    Loop loop = nullptr;
    int count = 0;
    int result = 0;
    std::array<int, max_inputs> inputs{};
  };

  std::vector<double> constants;
  int registers = 0;  // the first hold the inputs' elements, in row-major order
  std::vector<MultiplyAdd> multiply_adds;
  std::vector<Call> calls;
  std::vector<int> results;  // the register of each element of the outputs

  BoundKernel bind(std::span<const View> inputs, std::span<const View> outputs) const;
};

}  // namespace reel::kernels
