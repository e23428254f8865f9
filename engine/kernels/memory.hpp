// Per-thread free lists by size. Eager code and replayed steps free and ask for the same sizes
// again and again; recycling them avoids malloc and, for large blocks, page faults.
#pragma once

#include <memory>
#include <reel/engine/shape.hpp>
#include <vector>

namespace reel::kernels {

constexpr Index cache_line = 64;

constexpr Index ceil_divide(Index a, Index b) { return (a + b - 1) / b; }
constexpr Index round_up(Index a, Index multiple) { return ceil_divide(a, multiple) * multiple; }

inline void* offset_by(void* data, Index bytes) { return static_cast<std::byte*>(data) + bytes; }
inline const void* offset_by(const void* data, Index bytes) {
  return static_cast<const std::byte*>(data) + bytes;
}

// Blocks start on a cache line. Any thread may release one.
void* allocate(std::size_t bytes);
void release(void* block, std::size_t bytes) noexcept;

std::shared_ptr<void> allocate_storage(Index bytes);

// Refuses a negative length, and a size beyond this machine's memory.
Index checked_bytes(const Type& type);
Index physical_memory_bytes();

template <class T>
struct Pooled {
  using value_type = T;
  Pooled() = default;
  template <class U>
  Pooled(const Pooled<U>& /*other*/) {}
  T* allocate(std::size_t count) { return static_cast<T*>(kernels::allocate(count * sizeof(T))); }
  void deallocate(T* block, std::size_t count) { release(block, count * sizeof(T)); }
  bool operator==(const Pooled&) const = default;
};

template <class T>
using PooledVector = std::vector<T, Pooled<T>>;

}  // namespace reel::kernels
