// Runs element-wise loops over operands with any strides.
//
// The operands are cut into strips of a few hundred elements. An input that is not dense within a
// strip, because it is broadcast or transposed, is first gathered into a buffer. Then every
// instruction runs on that strip, so temporaries never leave the first-level cache.
#pragma once

#include <reel/engine/kernels/accumulator.hpp>
#include <reel/engine/kernels/copy.hpp>
#include <reel/engine/kernels/loops.hpp>
#include <reel/engine/kernels/memory.hpp>

namespace reel::kernels {

// Slots number the inputs, then the outputs, then the temporaries.
struct Instruction {
  static constexpr int max_inputs = 16;

  Loop loop = nullptr;
  int output = 0;
  int input_count = 0;
  std::array<std::uint8_t, max_inputs> inputs{};

  Accumulator accumulator = nullptr;  // in place of a loop
  std::vector<Move> moves;
};

class Strips {
 public:
  static constexpr int max_slots = 192;

  // The outputs have one shape and are dense in the same order of axes. Only layouts are read.
  Strips(std::span<const View> inputs, std::span<const View> outputs, int temporaries);

  // `data` points to each input and then each output.
  void run(std::span<const Instruction> program, void* const* data) const;

 private:
  struct Operand {
    Index line_step;  // in elements
    Index step;
    Index element_bytes;
    PatchCopy gather;  // null if it can be used where it lies
  };

  void run_range(std::span<const Instruction> program, void* const* data, Index begin,
                 Index end) const;
  void fetch_ahead(void* const* slots) const;

  PooledVector<Operand> operands_;
  PooledVector<Shape> strides_;  // of the outputs, and then of each input
  int temporaries_;
  Shape shape_;  // [outer axes..., lines, width]
  Index lines_ = 1;
  Index width_ = 1;  // of one strip
  Index across_ = 1;
  Index down_ = 1;
  Index count_ = 0;  // strips along a line, down the lines, and in all
  Index buffer_bytes_ = 0;
  bool is_flat_ = false;   // every operand is one dense run, or one number
  bool is_large_ = false;  // so that its operands are unlikely to be in a near cache
};

// output = loop(inputs...), with broadcasting.
void map(Loop loop, std::span<const View> inputs, const View& output);

// The same for a small and dense output, where working out strips would cost more than the loop.
// Returns false, having done nothing, unless the inputs are dense too or, as in 1 - x, one number.
bool map_directly(Loop loop, const Tensors& inputs, const View& output);

}  // namespace reel::kernels
