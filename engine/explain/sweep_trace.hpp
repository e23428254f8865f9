// The backward sweep, one step at a time.
//
//   std::cout << trace_sweep(tape, y, {x});     seed                    g2 = 1
//                                               %2 = multiply(%0, %1)   g0 = g2 * %1 = ...
//
// There is no table of rules here. The real sweep runs, its rules land on the tape like any other
// ops, and each is read back from there. So a user's own op is explained as well as Reel's.
#pragma once

#include <reel/engine/tape.hpp>

namespace reel {

// What one node's rule sends to one of its inputs. g3 stands for the gradient of %3.
struct SweepStep {
  Index node = 0;         // whose rule it is: a place in the recording
  Index receiver = 0;     // the node that made the input
  std::string operation;  // "%1 = sin(%0)"
  std::string gradient;   // "g0"
  bool adds = false;      // whether that gradient had a part already
  std::string rule;       // "g1 * cos(%0)"
  std::string numbers;    // "2 * cos(2)"
  Tensor part;
  Tensor total;  // the gradient so far
};

struct SweepTrace {
  std::string seed;  // "g2 = 1"; empty if the result does not depend on the inputs
  std::vector<SweepStep> steps;
  Tensors gradients;  // as Tape::gradient gives them
};

// The tape is left as it was, and the tensors in the trace are constants.
SweepTrace trace_sweep(Tape& tape, const Tensor& y, const Tensors& xs);

std::string rule_of(const SweepStep& step);     // "g0 += g1 * cos(%0)"
std::string working_of(const SweepStep& step);  // "2 * cos(2) = -0.832294, so g0 = 0.0770038"
std::ostream& operator<<(std::ostream& stream, const SweepTrace& trace);

}  // namespace reel
