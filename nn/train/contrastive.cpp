#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/nn/train/contrastive.hpp>
#include <reel/nn/train/losses.hpp>

namespace reel::nn {
namespace {

Tensor unit_rows(const Tensor& x) {
  const Tensor squared_length = sum(square(x), 1, Keep::axes);
  return x / sqrt(where(squared_length == 0, 1, squared_length));
}

// The column of each row's partner.
Tensor partners(std::string_view operation, const Tensor& similarities) {
  if (similarities.rank() != 2 || similarities.shape(0) != similarities.shape(1)) {
    fail(operation, "needs a square matrix, got {}. Has each row one partner?",
         similarities.shape());
  }
  return arange(similarities.shape(0));
}

}  // namespace

Tensor cosine_similarities(const Tensor& a, const Tensor& b) {
  if (a.rank() != 2 || b.rank() != 2 || a.shape(1) != b.shape(1)) {
    fail("cosine_similarities", "needs shapes [m, size] and [n, size], got {} and {}.", a.shape(),
         b.shape());
  }
  return matmul(unit_rows(a), transpose(unit_rows(b)));
}

Tensor contrastive_loss(const Tensor& similarities, const Tensor& log_temperature) {
  const Tensor labels = partners("contrastive_loss", similarities);
  const Tensor sharpness = cast(minimum(exp(-log_temperature), 100), similarities.dtype());
  const Tensor logits = sharpness * similarities;
  return (cross_entropy(logits, labels) + cross_entropy(transpose(logits), labels)) / 2;
}

Tensor retrieval_accuracy(const Tensor& similarities, Index top) {
  const Tensor labels = partners("retrieval_accuracy", similarities);
  if (top < 1) fail("retrieval_accuracy", "needs `top` to be at least 1, got {}.", top);
  const Tensor own = gather_along(similarities, unsqueeze(labels, 1), 1);
  const Tensor place = sum(!(similarities < own), 1);  // counting the partner itself
  return mean(cast(place <= top, DType::float64));
}

}  // namespace reel::nn
