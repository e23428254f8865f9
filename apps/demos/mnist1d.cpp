// Five architectures classify signals whose shape may lie anywhere along them. The more a network
// knows about that, the less it has to learn from 4,000 examples (Greydanus and Kobak, 2024).
#include <reel/apps/demos/mnist1d_data.hpp>
#include <reel/apps/demos/monitor.hpp>
#include <reel/engine/ops.hpp>
#include <reel/nn/layers/attention.hpp>
#include <reel/nn/layers/dropout.hpp>
#include <reel/nn/layers/pooling.hpp>
#include <reel/nn/layers/residual.hpp>
#include <reel/nn/train/losses.hpp>
#include <reel/nn/train/metrics.hpp>
#include <reel/nn/train/train.hpp>

namespace reel::app {
namespace {

constexpr DType single = DType::float32;
constexpr nn::LinearOptions dense_layer{.dtype = single};
constexpr Index classes = mnist1d_classes;

struct Perceptron {
  Tensor operator()(const Tensor& x, nn::Context& context) const {
    const Tensor hidden = relu(first(x));
    return output(dropout(hidden + relu(second(hidden)), context));
  }
  nn::Linear first, second, output;
  nn::Dropout dropout;
};

Perceptron perceptron(Rng& rng) {
  return {{mnist1d_length, 100, rng, dense_layer},
          {100, 100, rng, dense_layer},
          {100, classes, rng, dense_layer},
          {0.2}};
}

struct Cnn {
  Tensor operator()(const Tensor& x) const {
    Tensor hidden = unsqueeze(x, 2);
    for (const nn::Conv& layer : layers) hidden = relu(layer(hidden));
    return output(reshape(hidden, {x.shape(0), -1}));
  }
  std::vector<nn::Conv> layers;
  nn::Linear output;
};

// Each layer halves the length: 40, 19, 10, 5.
Cnn cnn(Rng& rng) {
  const nn::ConvOptions halving{.stride = 2, .padding = 1, .dtype = single};
  return {{{1, 25, {5}, rng, halving}, {25, 25, {3}, rng, halving}, {25, 25, {3}, rng, halving}},
          {5 * 25, classes, rng, dense_layer}};
}

struct ResNet {
  Tensor operator()(const Tensor& x, nn::Context& context) const {
    Tensor hidden = relu(stem(unsqueeze(x, 2), context));
    for (const nn::ResidualBlock& block : blocks) hidden = block(hidden, context);
    return output(nn::global_mean_pool(hidden));
  }
  nn::NormedConv stem;
  std::vector<nn::ResidualBlock> blocks;
  nn::Linear output;
};

ResNet resnet(Rng& rng) {
  const nn::BlockOptions keeping{.dtype = single};
  const nn::BlockOptions halving{.stride = 2, .dtype = single};
  return {{1, 32, {5}, rng, keeping},
          {{32, 32, {3}, rng, halving}, {32, 32, {3}, rng, halving}},
          {32, classes, rng, dense_layer}};
}

// The tokens are overlapping pieces of the signal.
struct Transformer {
  Tensor operator()(const Tensor& x, nn::Context& context) const {
    Tensor tokens = pieces(unsqueeze(x, 2)) + positions;
    for (const nn::TransformerBlock& block : blocks) tokens = block(tokens, context);
    return output(mean(norm(tokens), 1));
  }
  nn::Conv pieces;
  Tensor positions;
  std::vector<nn::TransformerBlock> blocks;
  nn::LayerNorm norm;
  nn::Linear output;
};

Transformer transformer(Rng& rng) {
  const nn::TransformerOptions block{.hidden = 64, .activation = relu, .dtype = single};
  return {{1, 32, {10}, rng, {.stride = 2, .dtype = single}},
          0.02 * rng.normal({16, 32}, single),
          {{32, 2, rng, block}, {32, 2, rng, block}},
          nn::LayerNorm(32, {.dtype = single}),
          {32, classes, rng, dense_layer}};
}

void run(Demo& demo) {
  Mnist1d data = mnist1d_for(demo);
  Rng rng(demo.seed);
  Report& report = demo.report;
  report.section("The signals");
  report.grid(3);
  for (const Index label : {0, 1, 2}) {
    const Tensor first = slice(argsort(cast(data.train.labels != label, DType::int64)), 0, 0, 3);
    Plot& plot = report.plot(fmt::format("Class {}", label), "position", "signal");
    for (Index i = 0; i < first.size(); ++i)
      plot.history(select(gather(data.train.x, first), 0, i));
  }
  report.section("Five architectures");
  report.text(
      "Each trains with AdamW for a fixed number of epochs, with a rate that rises and then falls "
      "to zero, and sees the test rows once, at the end. No data is augmented.");
  Plot& losses = report.plot("Training loss", "epoch", "cross-entropy").log_x().log_y();

  Strings names;
  std::vector<double> train_accuracies, test_accuracies;
  Rows rows;
  const auto compete = [&]<class Model>(const std::string& name, Model model, Index epochs,
                                        double rate, double decay, double reference = 0) {
    const auto loss = [](const Model& net, const Signals& batch, nn::Context& context) {
      return nn::cross_entropy(nn::forward(net, batch.x, context), batch.labels);
    };
    const nn::History history = nn::train(model, loss, data.train,
                                          {.epochs = demo.choose<Index>(2, epochs, 5 * epochs),
                                           .batch_size = 100,
                                           .learning_rate = rate,
                                           .schedule = nn::warm_up(0.05, nn::cosine_decay()),
                                           .weight_decay = decay,
                                           .seed = demo.seed,
                                           .monitor = monitor(name)});
    const auto score = [&](const Signals& part) {
      return nn::accuracy(nn::evaluate(model, part.x), part.labels).item();
    };
    names.push_back(name);
    train_accuracies.push_back(score(data.train));
    test_accuracies.push_back(score(data.test));
    rows.push_back({name, flatten_parameters(model).size(), history.epochs(),
                    train_accuracies.back(), test_accuracies.back()});
    losses.history(history.train_loss, name);
    demo.metric(name + "_accuracy", test_accuracies.back(),
                reference > 0 ? published(reference, "on the real set") : "");
  };
  compete("logistic", nn::Linear(mnist1d_length, classes, rng, dense_layer), 50, 0.01, 0, 0.32);
  compete("mlp", perceptron(rng), 400, 0.02, 0.4, 0.68);
  compete("cnn", cnn(rng), 300, 0.03, 0.3, 0.94);
  compete("resnet", resnet(rng), 15, 0.01, 0.1);
  compete("transformer", transformer(rng), 25, 0.01, 0.1);

  report.plot("Accuracy", "", "fraction correct")
      .bars(names, train_accuracies, "training")
      .bars(names, test_accuracies, "test");
  report.table("Models", {"model", "parameters", "epochs", "training accuracy", "test accuracy"},
               rows);
}

const bool registered = add_demo({
    .name = "mnist1d",
    .topic = Topic::networks,
    .question = "Architectures for classification, from logistic regression to a transformer",
    .data = mnist1d_data_help,
    .run = run,
});

}  // namespace
}  // namespace reel::app
