#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <reel/engine/kernels/threads.hpp>
#include <reel/tests/fuzz/fuzz.hpp>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  reel::set_thread_count(1);
  // When `ulimit -t` runs out, ask libFuzzer to stop in good order.
  static_cast<void>(std::signal(SIGXCPU, [](int) { kill(getpid(), SIGUSR1); }));
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  reel::fuzz::attempt([&] { reel::fuzz::read({data, data + size}); });
  return 0;
}
// NOLINTEND(readability-identifier-naming)

namespace reel::fuzz {

void require(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(std::string("broken: ") + promise);
}

std::string as_file(const std::string& bytes) {
  static const int file = memfd_create("input", 0);
  require(
      ftruncate(file, 0) == 0 && pwrite(file, bytes.data(), bytes.size(), 0) == std::ssize(bytes),
      "the input can be written");
  return "/proc/self/fd/" + std::to_string(file);
}

std::size_t mutate_header(std::span<std::uint8_t> buffer, std::size_t size, unsigned seed,
                          std::size_t start, std::size_t length_bytes, Edit own_edit) {
  std::size_t length = 0;
  if (size > start) std::memcpy(&length, &buffer[start - length_bytes], length_bytes);
  if (seed % 4 == 0 || length == 0 || length > size - start) {
    return LLVMFuzzerMutate(buffer.data(), size, buffer.size());
  }
  const std::span header = buffer.subspan(start);
  const std::vector rest(header.data() + length, buffer.data() + size);
  const Edit edit = own_edit && seed % 4 == 1 ? own_edit : LLVMFuzzerMutate;
  length = edit(header.data(), length, header.size() - rest.size());
  std::memcpy(&buffer[start - length_bytes], &length, length_bytes);
  std::ranges::copy(rest, header.data() + length);
  return start + length + rest.size();
}

}  // namespace reel::fuzz
