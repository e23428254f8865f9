#pragma once

namespace reel::kernels {

// An op that is not Bindable may derive from this to promise that its kernel cannot fail. A
// compiled function overwrites its state only after the last call that makes no such promise.
struct NeverThrows {};

}  // namespace reel::kernels
