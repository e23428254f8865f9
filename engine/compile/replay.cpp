// Pass 5. This loop is all that runs on each call of a compiled function.
#include <reel/engine/compile/plan.hpp>
#include <reel/engine/kernels/memory.hpp>

namespace reel::compiler {

void Plan::replay(void* const* data) const {
  auto* const table = static_cast<void**>(data[arena_base_]);
  for (const Call& call : calls_) {
    void** next = table;
    for (const auto& [base, offset, constant] : call.addresses) {
      *next++ = kernels::offset_by(constant ? constant : data[base], offset);
    }
    call.kernel.run(table);
  }
}

}  // namespace reel::compiler
