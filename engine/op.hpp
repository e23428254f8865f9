// An Op is everything the engine knows about one operation, in one place: the shape of its
// result, how to compute it, its derivative, and how it treats rows. `call` runs an op and puts it
// on the tape. The ops in ops/ use nothing that a user's op cannot.
#pragma once

#include <optional>
#include <reel/engine/tensor.hpp>
#include <span>

namespace reel {

using Types = std::vector<Type>;
using Views = std::span<const View>;

class Dependence;

// What a backward rule is given. It returns one gradient per input, and may leave undefined those
// that are zero or not needed. The sweep undoes any broadcasting.
struct Backward {
  const Tensors& inputs;
  const Tensors& outputs;
  std::span<const Tensor> gradients;  // one per output; undefined for an output that was not used
  const Dependence& dependence;

  const Tensor& output() const { return outputs[0]; }
  const Tensor& gradient() const { return gradients[0]; }
  bool needs(std::size_t input) const;
};

// One way to cut an op into independent blocks of rows: the axis to cut in each operand. A matrix
// product has three: {0, whole} -> {0}, {whole, 1} -> {1} and {1, 0} -> {summed}.
// `derivative` uses it to check that rows do not mix, and `compile` to work in cache.
struct Split {
  static constexpr int whole = -1;   // every block reads all of this input
  static constexpr int summed = -1;  // the blocks' results for this output add up
  std::vector<int> inputs;
  std::vector<int> outputs;
};
using Splits = std::vector<Split>;

// How the branch that a `where` did not choose is followed back through an op: see mask.hpp.
enum class Masking : std::uint8_t { stops, in_place, moves, starts };

class Op {
 public:
  virtual ~Op() = default;

  virtual std::string_view name() const = 0;

  // The type of each output. Misuse is caught here.
  virtual Types shape_rule(const Tensors& inputs) const = 0;

  // The kernel. Operands are dense unless `accepts_strides`. Lengths must be read from the views,
  // which may be only a block of the rows.
  virtual void run(Views inputs, Views outputs) const = 0;

  // Written with tensor ops, a rule lands on the tape itself, and derivatives nest to any order.
  virtual Tensors backward(const Backward& step) const = 0;

  // The rest is optional.
  virtual Splits splits(const Types& /*inputs*/, const Types& /*outputs*/) const { return {}; }
  virtual bool accepts_strides() const { return false; }
  virtual bool is_differentiable() const { return true; }
  virtual Masking masking() const { return Masking::stops; }

  // All that tells two ops of this class apart, such as "axis 1". If given, it is printed, and
  // `compile` merges equal calls.
  virtual std::optional<std::string> settings() const { return std::nullopt; }

  // Allocates the outputs and runs the kernel. Views override it to share their input's memory.
  virtual Tensors evaluate(const Tensors& inputs, const Types& types) const;
};

using OpPointer = std::shared_ptr<const Op>;

// The one instance of an op that has no settings.
template <class Stateless>
const OpPointer& the_op() {
  static const Stateless op;
  static const OpPointer pointer(OpPointer{}, &op);  // not counted, so threads do not contend
  return pointer;
}

Tensors call(const OpPointer& op, Tensors inputs);

// `call` for the usual case of one output.
template <class... Inputs>
Tensor call_one(const OpPointer& op, Inputs&&... inputs) {
  Tensors list;
  list.reserve(sizeof...(inputs));
  (list.push_back(std::forward<Inputs>(inputs)), ...);
  return std::move(call(op, std::move(list))[0]);
}

std::string to_string(const Op& op);

// While one exists, the first op on this thread that makes a NaN throws a NumericalError with its
// name, and compiled functions run op by op.
class NanCheck {
 public:
  NanCheck();
  ~NanCheck();
  NanCheck(const NanCheck&) = delete;
  NanCheck& operator=(const NanCheck&) = delete;
  static bool is_on();
};

}  // namespace reel
