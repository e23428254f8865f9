// A safetensors file: as tensors, as a checkpoint of a network, and as a model that predicts.
#include <reel/apps/models/saved_model.hpp>
#include <reel/engine/io/checkpoint.hpp>
#include <reel/engine/ops/creation.hpp>
#include <reel/nn/layers/linear.hpp>
#include <reel/tests/fuzz/fuzz.hpp>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t most, unsigned seed) {
  return reel::fuzz::mutate_header({data, most}, size, seed, 8, 8);
}

namespace reel::fuzz {

void read(const std::string& bytes) {
  const std::string path = as_file(bytes);
  const Safetensors contents = read_safetensors(path);
  if (!contents.metadata.contains("model_kind")) {
    for (const NamedTensor& entry : contents.tensors) to_string(entry.tensor);
    nn::Mlp network;
    load(path, network);
    network(ones({2, 2}));
    return;
  }
  const app::SavedModel model = app::load_model(path);
  model(ones({2, std::ssize(app::feature_names(model.inputs))}));
}

}  // namespace reel::fuzz
