#include <reel/engine/io/checkpoint.hpp>
#include <reel/engine/io/file.hpp>
#include <reel/engine/random/rng.hpp>
#include <reel/tests/support/files.hpp>
#include <reel/tests/support/testing.hpp>

using namespace reel;
using namespace reel::testing;

namespace {

struct Layer {
  Tensor weight, bias;
};

class Scaler {
 public:
  explicit Scaler(Tensor centre = {}) : centre_(std::move(centre)) {}
  constexpr auto fields() { return std::tie(centre_); }

 private:
  Frozen centre_;
};

enum class Task : std::uint8_t { regress, classify };

struct Model {
  std::vector<Layer> layers;
  Scaler scaler;
  std::optional<Tensor> noise;
  std::pair<Tensor, bool> pair;
  std::vector<std::string> inputs;
  Shape image;
  Task task = Task::regress;
  double rate = 0;
  Rng rng;
  Tensor (*activation)(const Tensor&) = tanh;
};

Model trained() {
  Rng rng(3);
  return {{{rng.normal({2, 3}), rng.normal({3})}, {rng.normal({3, 1}, DType::float32), {}}},
          Scaler(tensor({1, 2})),
          scalar(0.5),
          {indices({4}), true},
          {"größe", ""},
          {28, 14},
          Task::classify,
          0.1 + 0.2,
          rng};
}

std::string with_length(const std::string& header, const std::string& numbers) {
  std::string length(8, '\0');
  length[0] = static_cast<char>(header.size());
  return length + header + numbers;
}

}  // namespace

TEST_CASE("a saved tree fills a default one, settings included") {
  const TemporaryFolder folder;
  const std::string path = folder.path("model.safetensors");
  Model model = trained();
  save(path, model, {{"command", "train"}});
  Model back;
  CHECK(load(path, back) == Metadata{{"command", "train"}});
  CHECK(saved_metadata(path).at("command") == "train");
  CHECK(same_bits(flatten_parameters(back), flatten_parameters(model)));
  CHECK(!back.layers.at(1).bias.defined());
  CHECK(back.inputs == model.inputs);
  CHECK(back.image == model.image);
  CHECK(back.task == Task::classify);
  CHECK(back.rate == model.rate);
  CHECK(back.pair.second);
  CHECK(same_bits(back.rng.normal({2}), model.rng.normal({2})));

  const NamedTensors tensors = read_safetensors(path).tensors;
  CHECK(same_bits(find_tensor(tensors, "layers.1.weight"), model.layers[1].weight));
  CHECK(same_bits(find_tensor(tensors, "scaler.centre"), tensor({1, 2})));
  CHECK(same_bits(find_tensor(tensors, "pair.0"), indices({4})));
}

TEST_CASE("mismatches are reported by name and change nothing") {
  const TemporaryFolder folder;
  const std::string path = folder.path("model.safetensors");
  save(path, trained());
  Model other = trained();
  other.layers.pop_back();
  other.layers[0].weight = zeros({5, 3});
  other.activation = sin;
  other.rate = 7;
  CHECK(fails_with([&] { load(path, other); },
                   {path, "'layers.0.weight' is", "[2, 3]", "[5, 3]", "'layers' has length 2",
                    "'layers.1.weight' is only in the file", "'activation' was another function"}));
  CHECK(other.rate == 7);
  Layer layer;
  CHECK(fails_with([&] { load(path, layer); }, {"'weight' is not in the file"}));

  Safetensors newer = read_safetensors(path);
  newer.metadata["reel.format"] = "2";
  write_safetensors(path, newer);
  CHECK(fails_with([&] { load(path, other); }, {"format version 2"}));
}

TEST_CASE("another library's file loads by name, into the tree's precision") {
  const TemporaryFolder folder;
  const std::string bytes = with_length(
      R"({"weight":{"dtype":"BF16","shape":[2],"data_offsets":[0,4]}})", "\x80\x3f\x20\xc0");
  const std::string path = folder.write("theirs", bytes);
  Layer layer{zeros({2})};
  load(path, layer);
  CHECK(same_bits(layer.weight, tensor({1, -2.5})));
  write_safetensors(path, {});
  CHECK(fails_with([&] { load(path, layer); }, {"'weight' is not in the file"}));

  for (std::size_t size = 0; size < bytes.size(); ++size) {
    CHECK(
        fails_with([&] { read_safetensors(folder.write("cut", bytes.substr(0, size))); }, {"cut"}));
  }
  for (const char* entry :
       {R"({"dtype":"F32","shape":[2],"data_offsets":[0,4]})",
        R"({"dtype":"F32","shape":[1],"data_offsets":[4,8]})",
        R"({"dtype":"F32","shape":[0],"data_offsets":[0,0]})", R"({"dtype":"F32"})", "3"}) {
    folder.write("bad", with_length(std::string("{\"x\":") + entry + "}", "1234"));
    CHECK(fails_with([&] { read_safetensors(folder.path("bad")); }, {"damaged"}));
  }
}
