// pytorch.safetensors was made for this test by PyTorch 2.14, in float64, from random weights. For
// each model it has the state_dict under `before`, an input `x`, and the output `y` of one training
// pass. Under `after` are the gradients of sum(sin(y)) and the new running statistics, and
// `evaluated` is the output with those.
#include <reel/engine/compile/compile.hpp>
#include <reel/engine/io/safetensors.hpp>
#include <reel/engine/transforms.hpp>
#include <reel/nn/layers/pooling.hpp>
#include <reel/nn/layers/pytorch.hpp>
#include <reel/tests/support/files.hpp>
#include <reel/tests/support/testing.hpp>

using namespace reel;
using namespace reel::testing;

namespace {

std::string recorded() { return source_path("tests/nn/layers/pytorch.safetensors"); }

struct Cnn {
  nn::Conv conv;
  nn::BatchNorm norm;
  nn::ConvTransposed up;
  nn::Linear output;

  Tensor operator()(const Tensor& channels_first, nn::Context& context) const {
    Tensor x = relu(norm(conv(permute(channels_first, {0, 2, 3, 1})), context));
    x = up(nn::max_pool(x, 3, {.stride = 2, .padding = 1}));
    x = nn::mean_pool(nn::upsample(x, 2, nn::Interpolation::linear), 2);
    return output(reshape(permute(x, {0, 3, 1, 2}), {x.shape(0), -1}));
  }
};

struct Text {
  nn::Embedding embedding;
  nn::TransformerBlock pre, post;

  Tensor operator()(const Tensor& tokens, nn::Context& context) const {
    const Tensor hidden = pre(embedding(tokens), context, nn::causal_mask(3));
    return post(hidden, context, nn::padding_mask(indices({3, 2}), 3));
  }
};

void load(nn::PyTorchWeights& weights, const std::string& name, nn::Mlp& model) {
  weights.load(name, model);
}

void load(nn::PyTorchWeights& weights, const std::string& name, Cnn& model) {
  weights.load(name + ".conv1", model.conv);
  weights.load(name + ".norm", model.norm);
  weights.load(name + ".up", model.up);
  weights.load(name + ".fc", model.output);
}

void load(nn::PyTorchWeights& weights, const std::string& name, Text& model) {
  weights.load(name + ".embedding", model.embedding);
  weights.load(name + ".pre", model.pre);
  weights.load(name + ".post", model.post);
}

template <class Model>
std::pair<Tensor, Tensor> training_pass(Model& model, const Tensor& x) {
  Rng rng;
  nn::Context context(model, rng);
  Tensor y;
  const Model gradient =
      grad([&](const Model& at) { return sum(sin(y = nn::forward(at, x, context))); }, model);
  context.commit(model);
  return {y, flatten_parameters(gradient)};
}

template <class Model>
void compare(const std::string& name, Model start) {
  const NamedTensors tensors = read_safetensors(recorded()).tensors;
  const Tensor& x = find_tensor(tensors, name + ".x");
  nn::PyTorchWeights weights(recorded());
  Model expected = start;
  load(weights, name + ".before", start);
  load(weights, name + ".after", expected);
  for (const bool compiled : {false, true}) {
    Model model = start;
    const auto [y, gradient] =
        compiled ? compile(training_pass<Model>)(model, x) : training_pass(model, x);
    CHECK(close(y, find_tensor(tensors, name + ".y")));
    CHECK(close(gradient, flatten_parameters(expected)));
    CHECK(close(nn::evaluate(model, x), find_tensor(tensors, name + ".evaluated")));
  }
}

}  // namespace

TEST_CASE("an MLP, a CNN and transformer blocks give PyTorch's outputs and gradients") {
  Rng rng;
  compare("mlp", nn::Mlp({3, 4, 4, 2}, rng));
  compare("cnn", Cnn{{2, 3, {3, 2}, rng, {.stride = {1, 2}, .padding = 1, .dilation = {2, 1}}},
                     nn::BatchNorm(3),
                     {3, 2, {3, 3}, rng, {.stride = 2, .padding = 1}, 1},
                     {32, 2, rng}});
  compare("text", Text{{5, 4, rng},
                       {4, 2, rng, {.hidden = 6}},
                       {4, 2, rng, {.hidden = 6, .activation = relu, .norm_first = false}}});
}

TEST_CASE("PyTorch weights that do not fit are named, and leave the layer as it was") {
  Rng rng;
  nn::PyTorchWeights weights(recorded());
  nn::Mlp model({3, 4, 5}, rng);
  const Tensor before = flatten_parameters(model);
  CHECK(fails_with([&] { weights.load("mlp.before", model); }, {"2.weight", "[4, 4]", "[5, 4]"}));
  CHECK(fails_with([&] { weights.load("absent", model); }, {"no tensor 'absent.0.weight'"}));
  CHECK(same_bits(flatten_parameters(model), before));
  nn::Linear unbiased(3, 4, rng, {.bias = false});
  CHECK(fails_with([&] { weights.load("mlp.before.0", unbiased); }, {"0.bias", "without"}));
  CHECK(fails_with([&] { weights.finish(); }, {"no layer took", "cnn.after"}));
}
