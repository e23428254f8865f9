// The backward sweep: the chain rule, applied to a tape from its end to its start.
#pragma once

#include <functional>
#include <reel/engine/tape.hpp>

namespace reel {

// Which values on a tape depend on some watched inputs. No other value needs a gradient.
class Dependence {
 public:
  Dependence(const Recording& recording, const Tensors& inputs);

  bool contains(const Tensor& tensor) const {
    return recording_.holds(tensor) && slot(tensor) >= 0 && slot(tensor) < slots() &&
           marks_[slot(tensor)];
  }
  // Values are numbered from the earliest input, so a short inner tape makes a short table.
  Index slot(const Tensor& tensor) const { return tensor.contents().origin.value - first_value_; }
  Index slots() const { return std::ssize(marks_); }
  Index first_node() const { return first_node_; }

 private:
  const Recording& recording_;
  Index first_node_;
  Index first_value_;
  std::vector<bool> marks_;
};

// Told each time that a rule has sent `part` to an input, whose gradient is then `total`.
using SweepObserver = std::function<void(const Backward& step, const Tensor& input,
                                         const Tensor& part, const Tensor& total)>;

// For each input, the sum over outputs of seed' d(output)/d(input); undefined if there is no path.
Tensors sweep(Recording& recording, const Tensors& outputs, const Tensors& seeds,
              const Tensors& inputs, bool free_nodes, const SweepObserver& observer = {});

// Sets `Tensor::reads` back. What a kernel reads is its own op's affair, not the calling rule's.
void restore_reads(Index count);

}  // namespace reel
