#include <reel/engine/error.hpp>
#include <reel/engine/ops/arithmetic.hpp>
#include <reel/engine/ops/assemble.hpp>
#include <reel/engine/ops/creation.hpp>
#include <reel/engine/ops/views.hpp>
#include <reel/engine/tree.hpp>

namespace reel {

Tensor join(const Tensors& tensors) {
  Tensors flat;
  for (const Tensor& tensor : tensors) flat.push_back(flatten(tensor));
  return flat.empty() ? zeros({0}) : concat(flat);
}

Tensors split_like(const Tensor& joined, const Tensors& like) {
  Index total = 0;
  for (const Tensor& model : like) total += model.size();
  if (joined.shape() != Shape{total}) {
    fail("unflatten_parameters", "needs shape [{}] for this tree, got {}.", total, joined.shape());
  }
  Tensors parts;
  Index start = 0;
  for (const Tensor& model : like) {
    const Tensor part = slice(joined, 0, start, start + model.size());
    parts.push_back(cast(reshape(part, model.shape()), model.dtype()));
    start += model.size();
  }
  return parts;
}

}  // namespace reel
