// A kernel whose layouts are settled, so that a call needs only addresses.
#pragma once

#include <functional>
#include <reel/engine/tensor.hpp>
#include <span>

namespace reel::kernels {

struct BoundKernel {
  // `data` points to each input, each output and then the scratch memory. Several threads may
  // call it at once.
  std::function<void(void* const* data)> run;
  Index scratch_bytes = 0;
};

// An op may also derive from this, to do its set-up once per compiled plan and not once per call.
class Bindable {
 public:
  virtual ~Bindable() = default;
  virtual BoundKernel bind(std::span<const View> inputs, std::span<const View> outputs) const = 0;

  // Whether an output may use the memory of an input with the same layout.
  virtual bool can_overwrite(int /*input*/, int /*output*/) const { return false; }

  // State is overwritten only after the last call that may throw, so that an error loses nothing.
  virtual bool may_throw() const { return true; }
};

}  // namespace reel::kernels
