#include <fmt/format.h>

#include <reel/engine/compile/compile.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/mcmc/draws.hpp>

namespace reel::prob {
namespace {

Shape own_shape(const Quantity& quantity) { return quantity.value.shape().without(0).without(0); }

}  // namespace

std::string to_string(Algorithm algorithm) {
  return std::array{"nuts", "hmc", "metropolis"}[static_cast<int>(algorithm)];
}

Tensor Draws::operator[](std::string_view name) const {
  std::vector<std::string> known;
  for (const Quantity& quantity : quantities) {
    if (quantity.name == name) {
      return reshape(quantity.value, own_shape(quantity).inserted(0, chains() * length()));
    }
    known.push_back(quantity.name);
  }
  fail("Draws", "has no '{}', only {}.", name, fmt::format("{}", fmt::join(known, ", ")));
}

std::vector<std::string> Draws::names() const {
  Quantities shapes;
  for (const Quantity& quantity : quantities) {
    shapes.push_back({quantity.name, zeros(own_shape(quantity))});
  }
  return element_names(shapes);
}

Tensor Draws::table() const {
  Tensors parts;
  for (const Quantity& quantity : quantities) {
    parts.push_back(reshape(quantity.value, {chains(), length(), own_shape(quantity).elements()}));
  }
  return concat(parts, 2);
}

Tensor Draws::predict_from_free(const std::function<Tensor(const Tensor&, Rng&)>& simulate,
                                Rng& rng, Index count) const {
  const Index total = chains() * length();
  if (count < 1 || total == 0) {
    fail("predict", "needs draws and a positive count, got {} and {}.", total, count);
  }
  const Tensor points = reshape(free, {total, free.shape(2)});
  const auto compiled =
      compile_closure([&](const Tensor& x, Rng& own) -> Tensor { return simulate(x, own); });
  Tensors results;
  for (Index i = 0; i < count; ++i) {
    results.push_back(compiled(select(points, 0, i * total / count), rng));
  }
  return stack(results);
}

}  // namespace reel::prob
