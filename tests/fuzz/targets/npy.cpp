// A .npy or .npz file, as tensors and as a table.
#include <reel/apps/table/contents.hpp>
#include <reel/engine/io/npy.hpp>
#include <reel/tests/fuzz/fuzz.hpp>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t most, unsigned seed) {
  return reel::fuzz::mutate_header({data, most}, size, seed, 10, 2);
}

namespace reel::fuzz {

void read(const std::string& bytes) {
  const InputFile file("arrays", bytes);
  const NamedTensors arrays = is_zip(file) ? read_npz(file) : NamedTensors{{"", read_npy(file)}};
  for (const NamedTensor& array : arrays) to_string(array.tensor);
  const app::Table table = app::read_table(file);
  table.matrix(table.names());
}

}  // namespace reel::fuzz
