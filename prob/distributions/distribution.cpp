#include <cmath>
#include <reel/engine/error.hpp>
#include <reel/prob/distributions/distribution.hpp>

namespace reel::prob {
namespace {

void check_number(std::string_view distribution, const Requirement& requirement) {
  const double x = requirement.value.number();
  const std::array<std::pair<bool, const char*>, 5> ranges{
      {{true, "finite"},
       {x > 0, "positive and finite"},
       {x >= 0, "zero or more, and finite"},
       {x >= 0 && x <= 1, "from 0 to 1"},
       {x >= 0 && x == std::floor(x), "a whole number, zero or more"}}};
  const auto [is_inside, words] = ranges[static_cast<int>(requirement.range)];
  if (!is_inside || !std::isfinite(x)) {
    fail(distribution, "its {} must be {}, got {}.", requirement.name, words, x);
  }
}

bool is_column_of(const Shape& column, const Shape& vector) {
  return vector.rank() == 1 && vector[0] > 1 && column == Shape{vector[0], 1};
}

}  // namespace

Tensor Distribution::sample(Rng& rng, const Shape& shape) const {
  return draw(rng, broadcast_shapes("sample", shape, batch_shape()));
}

Univariate::Univariate(std::string_view name, std::initializer_list<Requirement> requirements)
    : name_(name) {
  for (const Requirement& requirement : requirements) {
    arguments_.push_back(requirement.value);
    if (requirement.value.is_number()) {
      check_number(name, requirement);
    } else {
      shape_ = broadcast_shapes(name, shape_, requirement.value.tensor().shape());
    }
  }
}

DType Univariate::precision_for(const Tensor& x) const {
  DType widest = DType::boolean;
  if (x.defined()) {
    widest = x.dtype();
    if (is_column_of(x.shape(), shape_) || is_column_of(shape_, x.shape())) {
      fail(name_,
           "values of shape {} and parameters of shape {} would meet in every pair. Flatten the "
           "column, or give both two axes if that is meant.",
           x.shape(), shape_);
    }
  }
  for (const Argument& argument : arguments_) {
    if (!argument.is_number()) widest = std::max(widest, argument.tensor().dtype());
  }
  return is_floating(widest) ? widest : DType::float64;
}

}  // namespace reel::prob
