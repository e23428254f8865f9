// A safetensors file: as tensors, as a checkpoint of a network, and as a model that predicts.
#include <nlohmann/json.hpp>
#include <random>
#include <reel/apps/models/saved_model.hpp>
#include <reel/engine/io/checkpoint.hpp>
#include <reel/engine/ops/creation.hpp>
#include <reel/nn/layers/linear.hpp>
#include <reel/tests/fuzz/fuzz.hpp>

namespace {

// Makes a valid file with a model that does not fit together: swaps two tensors or two settings, or
// gives a tensor one more axis.
std::size_t rearrange(std::uint8_t* text, std::size_t size, std::size_t most) {
  static std::minstd_rand random;
  auto header = nlohmann::json::parse(text, text + size, nullptr, false);
  const auto pick = [](nlohmann::json& from) -> nlohmann::json& {
    if (!from.is_object() || from.empty()) return from;
    return *std::next(from.begin(), static_cast<std::ptrdiff_t>(random() % from.size()));
  };
  nlohmann::json& entry = pick(header);
  if (!entry.contains("shape")) {
    pick(entry).swap(pick(entry));
  } else if (auto& shape = entry["shape"]; shape.is_array() && random() % 3 == 0) {
    shape.insert(random() % 2 == 0 ? shape.begin() : shape.end(), 1);
  } else {
    entry.swap(pick(header));
  }
  const std::string edited = header.dump();
  return header.is_object() && edited.size() <= most ? std::ranges::copy(edited, text).out - text
                                                     : size;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t most, unsigned seed) {
  return reel::fuzz::mutate_header({data, most}, size, seed, 8, 8, rearrange);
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
