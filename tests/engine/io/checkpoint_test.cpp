#include <bit>
#include <cmath>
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
  const auto length = std::bit_cast<std::array<char, 8>>(header.size());
  return std::string(length.data(), 8) + header + numbers;
}

struct Nested {
  std::vector<Nested> parts;
};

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
  other.rate = 7;
  CHECK(fails_with([&] { load(path, other); },
                   {path, "'layers.0.weight' is", "[2, 3]", "[5, 3]", "'layers' has length 2",
                    "'layers.1.weight' is only in the file"}));
  CHECK(other.rate == 7);
  Layer layer;
  CHECK(fails_with([&] { load(path, layer); }, {"'weight' is not in the file"}));

  Safetensors newer = read_safetensors(path);
  newer.metadata["reel.format"] = "2";
  write_safetensors(path, newer);
  CHECK(fails_with([&] { load(path, other); }, {"format version 2", "later Reel"}));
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
        R"({"dtype":"F32","shape":[0],"data_offsets":[0,0]})", R"({"dtype":"F32"})", "3",
        R"({"dtype":"F32","shape":[1.5],"data_offsets":[0,4]})",
        R"({"dtype":"F32","shape":[1],"data_offsets":[0,4,8]})"}) {
    folder.write("bad", with_length(std::string("{\"x\":") + entry + "}", "1234"));
    CHECK(fails_with([&] { read_safetensors(folder.path("bad")); }, {"damaged"}));
  }
}

TEST_CASE("a function is restored by its name, and one with no name is checked") {
  using Activation = Tensor (*)(const Tensor&);
  using Pairing = Tensor (*)(const Tensor&, const Tensor&);
  using Functions = std::pair<std::vector<Activation>, Pairing>;
  const TemporaryFolder folder;
  const std::string path = folder.path("functions.safetensors");
  const Activation snake = [](const Tensor& x) { return x + square(sin(x)); };
  const Pairing product = [](const Tensor& a, const Tensor& b) { return a * b; };
  name_function("snake", snake);
  name_function("product", product);
  const Functions named{{relu, snake, nullptr}, product};
  save(path, named);
  Functions back;
  load(path, back);
  CHECK(back == named);
  CHECK(fails_with([] { name_function("snake", cos); }, {"already named 'snake'"}));

  Safetensors elsewhere = read_safetensors(path);
  elsewhere.metadata["reel.setting.0.1"] = "adder";
  write_safetensors(path, elsewhere);
  CHECK(fails_with([&] { load(path, back); }, {"'0.1' is the function 'adder'", "name_function"}));

  Activation relu6 = [](const Tensor& x) { return clamp(x, 0, 6); };
  save(path, relu6);
  load(path, relu6);
  for (Activation other : {Activation{relu}, Activation{}}) {
    CHECK(fails_with([&] { load(path, other); }, {"was another function"}));
  }
}

TEST_CASE("an enum is saved by the name of its value") {
  enum class Later : std::uint8_t { cluster, regress, classify };
  enum class Other : std::uint8_t { regress };
  const TemporaryFolder folder;
  const std::string path = folder.path("enum.safetensors");
  save(path, Task::classify);
  Later later{};
  load(path, later);
  CHECK(later == Later::classify);
  Other other{};
  CHECK(fails_with([&] { load(path, other); }, {"'classify'", "none of its values"}));
  save(path, Later{7});
  load(path, later);
  CHECK(later == Later{7});
}

TEST_CASE("lists of numbers come back exactly, also inside an optional") {
  using Lists = std::tuple<std::optional<std::vector<Tensor>>, std::vector<double>,
                           std::optional<std::vector<bool>>, std::vector<Index>>;
  const TemporaryFolder folder;
  const std::string path = folder.path("lists.safetensors");
  const Lists lists{Tensors{ones({1}), ones({2})}, {5e-324, -HUGE_VAL, 0.1}, {{true, false}}, {}};
  save(path, lists);
  Lists back{{}, {}, {}, {64, 64}};
  load(path, back);
  CHECK(std::get<0>(back).value().size() == 2);
  CHECK(std::get<1>(back) == std::get<1>(lists));
  CHECK(std::get<2>(back) == std::get<2>(lists));
  CHECK(std::get<3>(back).empty());
}

TEST_CASE("a header or a tree past the limits is refused, on writing too") {
  const TemporaryFolder folder;
  const auto refused = [&](const std::string& value, std::string_view cause) {
    const std::string path = folder.write("large", with_length("{\"x\":" + value + "}", ""));
    return fails_with([&] { read_safetensors(path); }, {cause});
  };
  CHECK(refused(std::string(100'000, '['), "nests more than 8 deep"));
  CHECK(refused(std::string(2'000'001, ','), "limit of 2000000 items"));
  const std::string path = folder.path("model.safetensors");
  const Metadata quoted{{"note", "\\\"[[[[[[[[[[[["}};
  save(path, 1, quoted);
  CHECK(saved_metadata(path) == quoted);

  Nested deep;
  for (int level = 0; level < 100; ++level) deep = Nested{{std::move(deep)}};
  CHECK(fails_with([&] { save(path, deep); }, {"nest 200 deep"}));
  CHECK(saved_metadata(path) == quoted);

  // Each level claims as many parts as the file has entries.
  Metadata claims{{"reel.format", "1"}};
  for (std::string name = "reel.setting.parts"; claims.size() < 50; name += ".0.parts") {
    claims[name + "#length"] = "49";
  }
  write_safetensors(path, {{}, claims});
  Nested empty;
  CHECK(fails_with([&] { load(path, empty); }, {"'parts.0.parts' has length 49"}));
}
