#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <new>
#include <reel/engine/error.hpp>
#include <reel/engine/kernels/memory.hpp>
#include <reel/engine/kernels/sanitizer.hpp>

namespace reel::kernels {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20;
constexpr std::size_t kept_limit = std::size_t{256} << 20;  // for each thread
#ifdef REEL_ADDRESS_SANITIZER  // recycling would hide a use after free, and rounding an overrun
constexpr std::size_t kept_below = 0;
#else
constexpr std::size_t kept_below = (std::size_t{64} << 20) + 1;
#endif

struct SizeClass {
  std::size_t index;
  std::size_t bytes;
};

// Whole cache lines up to four, then four sizes to each doubling, so at most a fifth is wasted.
SizeClass size_class(std::size_t bytes) {
  const std::size_t last_line = bytes == 0 ? 0 : (bytes - 1) / cache_line;
  const std::size_t shift = std::bit_width(last_line >> 3);
  return {4 * shift + (last_line >> shift), (((last_line >> shift) + 1) << shift) * cache_line};
}

std::align_val_t alignment(std::size_t bytes) {
  return std::align_val_t{bytes >= 2 * huge_page ? huge_page : cache_line};
}

// A free block holds the address of the next. The lists have no destructor, because static
// tensors are released after thread-local objects are gone; `Drain` empties and closes them.
struct FreeLists {
  std::array<void*, 80> heads;
  std::size_t room;
};
constinit thread_local FreeLists lists{};

void free_first(SizeClass size) {
  void* block = lists.heads[size.index];
  lists.heads[size.index] = *static_cast<void**>(block);
  lists.room += size.bytes;
  ::operator delete(block, alignment(size.bytes));
}

// Large blocks of other sizes give way, or a program's earlier work would fill the lists for good.
[[gnu::noinline]] bool make_room(SizeClass wanted) {
  for (std::size_t bytes = kept_below / 256; bytes < kept_below;
       bytes = size_class(bytes).bytes + 1) {
    const SizeClass size = size_class(bytes);
    while (size.index != wanted.index && lists.heads[size.index] && lists.room < wanted.bytes) {
      free_first(size);
    }
  }
  return lists.room >= wanted.bytes;
}

struct Drain {
  Drain() { lists.room = kept_limit; }
  Drain(const Drain&) = delete;
  Drain& operator=(const Drain&) = delete;
  ~Drain() {
    for (std::size_t bytes = 1; bytes < kept_below; bytes = size_class(bytes).bytes + 1) {
      const SizeClass size = size_class(bytes);
      while (lists.heads[size.index]) free_first(size);
    }
    lists.room = 0;
  }
};

[[gnu::noinline]] void* allocate_fresh(std::size_t bytes) {
  thread_local const Drain drain;
  void* block = ::operator new(bytes, alignment(bytes));
  if (bytes >= 2 * huge_page) madvise(block, bytes, MADV_HUGEPAGE);
  return block;
}

}  // namespace

void* allocate(std::size_t bytes) {
  if (bytes >= kept_below) return allocate_fresh(bytes);
  const SizeClass size = size_class(bytes);
  void* block = lists.heads[size.index];
  if (!block) return allocate_fresh(size.bytes);
  lists.heads[size.index] = *static_cast<void**>(block);
  lists.room += size.bytes;
  return block;
}

void release(void* block, std::size_t bytes) noexcept {
  const SizeClass size = size_class(bytes);
  if (bytes >= kept_below || (size.bytes > lists.room && !make_room(size))) {
    ::operator delete(block, alignment(bytes >= kept_below ? bytes : size.bytes));
    return;
  }
  *static_cast<void**>(block) = lists.heads[size.index];
  lists.heads[size.index] = block;
  lists.room -= size.bytes;
}

Index physical_memory_bytes() {
  static const Index bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  return bytes;
}

std::shared_ptr<void> allocate_storage(Index bytes) {
  return {allocate(bytes), [bytes](void* block) { release(block, bytes); }, Pooled<std::byte>{}};
}

Index checked_bytes(const Type& type) {
  auto bytes = static_cast<double>(size_of(type.dtype));  // a double cannot overflow here
  for (Index length : type.shape) {
    if (length < 0) fail("tensor", "lengths cannot be negative, got {}.", type.shape);
    bytes *= static_cast<double>(length);
  }
  if (bytes > static_cast<double>(physical_memory_bytes())) {
    fail("tensor", "a {} needs {:.1f} GB, more than this machine has. Did two shapes broadcast?",
         type, bytes / 1e9);
  }
  return static_cast<Index>(bytes);
}

}  // namespace reel::kernels
