// Writes a scalar program, one number at a time. A product is held back until it is clear whether
// an addition can take it in for free.
#pragma once

#include <map>
#include <optional>
#include <reel/engine/kernels/scalars.hpp>

namespace reel::compiler {

// The product of two registers.
struct Scalar {
  int left, right;
};
using Scalars = std::vector<Scalar>;

class ScalarBuilder {
 public:
  ScalarBuilder();

  Scalar input();  // the next element; all of them come before any arithmetic
  Scalar constant(double value);
  Scalar multiply(Scalar a, Scalar b);
  Scalar add(Scalar a, Scalar b);
  Scalar sum(std::span<const Scalar> terms);
  Scalars call(kernels::Loop loop, const std::vector<Scalars>& inputs);

  // Drops what the results do not need, and orders the rest so that independent work overlaps.
  kernels::ScalarProgram finish(const Scalars& results);

 private:
  struct Instruction {
    kernels::Loop loop = nullptr;  // or else a multiply-add
    int count = 1;
    int result = 0;
    std::array<int, 3> inputs{};
    int input_count = 3;
    int start = 0;  // the earliest time at which its inputs are ready
  };

  std::optional<double> value_of(int place) const;
  const Instruction* multiply_add_of(int place) const;  // null if none made that register
  int emit(Instruction instruction);
  int multiply_add(Scalar product, int addend);
  int in_register(Scalar x);
  Scalar sum_as_given(std::span<const Scalar> terms);
  int in_a_run(const Scalars& elements);

  kernels::ScalarProgram program_;
  std::vector<Instruction> instructions_;
  std::vector<int> ready_;                  // for each register, the time of its value
  std::map<std::uint64_t, int> constants_;  // by their bits
  std::map<std::array<int, 3>, int> known_;
};

}  // namespace reel::compiler
