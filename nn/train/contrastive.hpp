// A joint embedding (Radford and others, 2021). Two encoders map two views of one thing, such as a
// sound and its spectrum, to nearby unit vectors. They learn by picking each row's partner out of
// its batch, so they need pairs but no labels.
//
//   JointEmbedding<Mlp> model{Mlp({40, 64, 16}, rng), Mlp({24, 64, 16}, rng)};
//   train(model, joint_loss<Mlp>, PairedViews{sounds, spectra}, {.epochs = 50});
//   Tensor scores = evaluate(model, PairedViews{new_sounds, new_spectra});
#pragma once

#include <reel/engine/ops/creation.hpp>
#include <reel/nn/layers/context.hpp>

namespace reel::nn {

// The cosine of the angle between each row of `a` and each row of `b`; 0 for a row of zeros.
Tensor cosine_similarities(const Tensor& a, const Tensor& b);

// In these two, `similarities` is square, with the partners on its diagonal.

// The cross-entropy of finding the partner under softmax(similarities / temperature), as the mean
// of both directions (InfoNCE). The temperature is held at 0.01 or more.
Tensor contrastive_loss(const Tensor& similarities, const Tensor& log_temperature);

// The fraction of rows whose partner is among their `top` most similar columns. A tie or a NaN
// counts against the partner, so an embedding that has collapsed to a point scores 0.
Tensor retrieval_accuracy(const Tensor& similarities, Index top = 1);

struct PairedViews {
  Tensor first, second;  // row i of each shows the same thing
};

// The encoders are any layers that give [rows, size], with the same size.
template <class First, class Second = First>
struct JointEmbedding {
  // [rows of the first view, rows of the second]
  Tensor operator()(const PairedViews& views, Context& context) const {
    const Tensor embedded = nn::forward(first, views.first, context);
    return cosine_similarities(embedded, nn::forward(second, views.second, context));
  }

  First first;
  Second second;
  Tensor log_temperature = scalar(-2.5);  // learned
};

template <class First, class Second = First>
Tensor joint_loss(const JointEmbedding<First, Second>& model, const PairedViews& batch,
                  Context& context) {
  return contrastive_loss(model(batch, context), model.log_temperature);
}

}  // namespace reel::nn
