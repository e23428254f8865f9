// The tape: a flat list of the ops that this thread has run on watched tensors.
//
//   Tape tape;                                %0 = watch(2)
//   Tensor x = tape.watch(scalar(2.0));       %1 = sin(%0)
//   Tensor y = x * sin(x);                    %2 = multiply(%0, %1)
//   Tensor slope = tape.gradient(y, x);
//
// An op is recorded after its inputs, so walking the list backwards meets every use of a value
// before the value itself. That walk is in backward.cpp.
#pragma once

#include <deque>
#include <reel/engine/op.hpp>

namespace reel {

struct Node {
  OpPointer op;
  Tensors inputs;
  Tensors outputs;
};

bool is_watch(const Node& node);

// `compile` installs one of these to have ops noted down in place of being run.
class Recorder {
 public:
  virtual ~Recorder() = default;
  virtual Tensors record(const OpPointer& op, const Tensors& inputs, const Types& types) = 0;
};

// The list itself. Nested Tapes share one, so an outer derivative sees an inner one's work.
struct Recording {
  std::uint64_t serial = 0;  // never reused, so tensors from a closed tape are just constants
  std::deque<Node> nodes;    // a deque, because the sweep appends nodes while it reads others
  Index values = 0;
  Recorder* recorder = nullptr;

  static Recording* current();  // null when this thread has no open Tape
  bool holds(const Tensor& tensor) const {
    const Origin& origin = tensor.contents().origin;
    return origin.tape == serial && origin.node >= 0;
  }
  void clear();  // and take a new serial number
  void append(const OpPointer& op, Tensors inputs, const Tensors& outputs);
};

// What the caller needs after a sweep. An inner tape always records: an outer one may need it.
enum class After : std::uint8_t {
  differentiate,  // record the sweep, so that its result can be differentiated
  sweep_again,    // do not record it
  close,          // nor keep the tape: free each value as soon as the sweep has passed it
};

class Tape {
 public:
  Tape();
  ~Tape();
  Tape(const Tape&) = delete;
  Tape& operator=(const Tape&) = delete;

  // Returns x as a new node, to differentiate with respect to. Being new is what keeps nested
  // derivatives apart: in d/dx [x * d/dy (x + y) at y = x], y is not x.
  Tensor watch(const Tensor& x);

  // dy/dx for a `y` of one element. The result is on the tape, so it can be differentiated too.
  Tensor gradient(const Tensor& y, const Tensor& x);
  Tensors gradient(const Tensor& y, const Tensors& xs, After after = After::differentiate);

  // The vector-Jacobian product: for each input x, the sum over outputs y of seed' dy/dx.
  Tensors pull_back(const Tensors& outputs, const Tensors& seeds, const Tensors& inputs,
                    After after = After::differentiate);

  // The Jacobian-vector product: for each output y, the sum over inputs x of dy/dx tangent.
  Tensors push_forward(const Tensors& inputs, const Tensors& tangents, const Tensors& outputs);

  const Recording& recording() const { return *recording_; }
  Recording& recording() { return *recording_; }
  Index first_node() const { return first_node_; }  // earlier nodes belong to outer tapes

 private:
  std::unique_ptr<Recording> owned_;  // by the outermost Tape only
  Recording* recording_;
  Index first_node_ = 0;
};

std::ostream& operator<<(std::ostream& stream, const Tape& tape);

// While one exists, this thread behaves as if no Tape were open.
class Untaped {
 public:
  Untaped();
  ~Untaped();
  Untaped(const Untaped&) = delete;
  Untaped& operator=(const Untaped&) = delete;

 private:
  Recording* hidden_;
};

}  // namespace reel
