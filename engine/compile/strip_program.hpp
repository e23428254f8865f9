// The steps inside a fused one, as instructions for kernels::Strips.
#pragma once

#include <reel/engine/compile/graph.hpp>
#include <reel/engine/kernels/strips.hpp>

namespace reel::compiler {

struct StripProgram {
  std::vector<kernels::Instruction> instructions;
  int temporaries = 0;
};

StripProgram strip_program(const Graph& body);

}  // namespace reel::compiler
