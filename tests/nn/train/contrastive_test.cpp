#include <cmath>
#include <reel/nn/train/contrastive.hpp>
#include <reel/tests/support/check_op.hpp>

namespace reel::testing {
namespace {

Tensor loss(const Tensor& a, const Tensor& b, const Tensor& log_temperature = scalar(-1)) {
  return nn::contrastive_loss(nn::cosine_similarities(a, b), log_temperature);
}

}  // namespace

TEST_CASE("the contrastive loss ignores the views' order, the rows' order and lengths, and turns") {
  Rng rng(1);
  const Tensor a = rng.normal({7, 2}), b = rng.normal({7, 2});
  const Tensor order = rng.permutation(7), turn = matrix({{0.6, 0.8}, {-0.8, 0.6}});
  CHECK(close(loss(b, a), loss(a, b)));
  CHECK(close(loss(gather(a, order), gather(b, order)), loss(a, b)));
  CHECK(close(loss(a * exp(10 * rng.normal({7, 1})), b), loss(a, b)));
  CHECK(close(loss(matmul(a, turn), matmul(b, turn)), loss(a, b)));
  const auto of_all = [](const Tensors& in) { return Tensors{loss(in[0], in[1], in[2])}; };
  CHECK(check_op(of_all, {a, b, scalar(-1)}, {.order = 2}));
}

TEST_CASE("the contrastive loss of orthogonal, collapsed and zero embeddings is exact") {
  CHECK(close(loss(eye(5), eye(5), scalar(0)), std::log(1 + 4 / std::exp(1))));
  CHECK(close(loss(ones({5, 3}), ones({5, 3})), std::log(5)));
  CHECK(close(loss(zeros({5, 5}), eye(5)), std::log(5)));
  CHECK(fails_with([] { loss(ones({5, 3}), ones({4, 3})); }, {"square", "[5, 4]"}));
  CHECK(fails_with([] { loss(ones({5, 3}), ones({5, 2})); }, {"[5, 3] and [5, 2]"}));
}

TEST_CASE("retrieval counts ties and NaN against the partner") {
  const Tensor similarities = matrix({{3, 1, 2}, {3, 2, 1}, {3, 2, 1}});
  for (const Index top : {1, 2, 3})
    CHECK(close(nn::retrieval_accuracy(similarities, top), top / 3.0));
  CHECK(close(nn::retrieval_accuracy(ones({3, 3})), 0));
  CHECK(close(nn::retrieval_accuracy(full({3, 3}, NAN)), 0));
}

}  // namespace reel::testing
