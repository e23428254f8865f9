#include <reel/engine/compile/fences.hpp>
#include <reel/engine/kernels/sanitizer.hpp>

#ifndef REEL_ADDRESS_SANITIZER

void reel::compiler::add_fences(Plan& /*plan*/, int /*arena_base*/) {}

#else

#include <sanitizer/asan_interface.h>

#include <algorithm>
#include <reel/engine/kernels/memory.hpp>

namespace reel::compiler {
namespace {

constexpr Index widest_fence = 256;

using Ranges = std::vector<std::pair<Index, Index>>;  // of the arena's bytes: first and past last

Ranges ranges_in_use(const Plan::Call& call, int arena_base) {
  const Index scratch = call.addresses.back().offset;
  Ranges ranges{{0, std::ssize(call.addresses) * Index{sizeof(void*)}},  // the table of addresses
                {scratch, scratch + call.kernel.scratch_bytes}};
  for (std::size_t i = 0; i < call.views.size(); ++i) {
    const View& view = call.views[i];
    if (call.addresses[i].base != arena_base || view.bytes() == 0) continue;
    const Index start = call.addresses[i].offset;
    auto& [first, end] = ranges.emplace_back(start, start + size_of(view.dtype));
    for (int axis = 0; axis < view.shape.rank(); ++axis) {
      const Index reach = (view.shape[axis] - 1) * view.strides[axis] * size_of(view.dtype);
      (reach < 0 ? first : end) += reach;
    }
  }
  return ranges;
}

// Both ends of every gap between the ranges.
Ranges fences_around(Ranges used, Index arena_bytes) {
  used.emplace_back(arena_bytes, arena_bytes);
  std::ranges::sort(used);
  Ranges fences;
  for (Index gap = 0; const auto& [first, end] : used) {
    if (const Index width = std::min(first - gap, widest_fence); width > 0) {
      fences.insert(fences.end(), {{gap, gap + width}, {first - width, first}});
    }
    gap = std::max(gap, end);
  }
  return fences;
}

}  // namespace

void add_fences(Plan& plan, int arena_base) {
  for (Plan::Call& call : plan.calls()) {
    const Ranges fences = fences_around(ranges_in_use(call, arena_base), plan.arena_bytes());
    // A kernel is given its table of addresses, which is where the arena starts.
    call.kernel.run = [run = std::move(call.kernel.run), fences](void* const* arena) {
      const auto mark = [&](auto* how) {
        for (const auto& [first, end] : fences) how(kernels::offset_by(arena, first), end - first);
      };
      mark(__asan_poison_memory_region);
      try {
        run(arena);
      } catch (...) {
        mark(__asan_unpoison_memory_region);
        throw;
      }
      mark(__asan_unpoison_memory_region);
    };
  }
}

}  // namespace reel::compiler

#endif
