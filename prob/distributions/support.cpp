#include <cmath>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/distributions/support.hpp>

namespace reel::prob {
namespace {

using enum Support::Kind;

[[noreturn]] void fail_discrete() {
  fail("Support", "a discrete value cannot be a parameter. Sum it out, as a Mixture does.");
}

// The simplex is softmax(H free), where the columns of Helmert's H are an orthonormal basis of the
// vectors that sum to zero, so no element is special. Column i, from 1, is i ones and then -i,
// over sqrt(i (i + 1)). Cumulative sums apply H and its transpose in linear time.
Tensor helmert_counts(const Tensor& free) { return arange(free.shape(-1), free.dtype()) + 1; }

Tensor simplex_logits(const Tensor& free) {
  const Tensor i = helmert_counts(free);
  const Tensor weights = free / sqrt(i * (i + 1));
  return pad(flip(cumsum(flip(weights, -1)), -1), -1, 0, 1) - pad(i * weights, -1, 1, 0);
}

Tensor simplex_free(const Tensor& value) {
  const Tensor logs = log(value);
  const Tensor rest = slice(logs, -1, 1, to_end);
  const Tensor i = helmert_counts(rest);
  const Tensor free = (cumsum(slice(logs, -1, 0, -1)) - i * rest) / sqrt(i * (i + 1));
  return where(abs(sum(value, -1, Keep::axes) - 1) < 1e-5, free, std::nan(""));
}

}  // namespace

Tensor Support::constrain(const Tensor& free) const {
  switch (kind) {
    case real:
      return free;
    case positive:
      return exp(free);
    case above:
      return low + exp(free);
    case below:
      return high - exp(free);
    case between:
      return low + (high - low) * sigmoid(free);
    case simplex:
      return softmax(simplex_logits(free));
    case ordered:
      return cumsum(concat({slice(free, -1, 0, 1), exp(slice(free, -1, 1, to_end))}, -1));
    default:
      fail_discrete();
  }
}

Tensor Support::unconstrain(const Tensor& value) const {
  switch (kind) {
    case real:
      return value;
    case positive:
      return log(value);
    case above:
      return log(value - low);
    case below:
      return log(high - value);
    case between:
      return log(value - low) - log(high - value);
    case simplex:
      return simplex_free(value);
    case ordered: {
      const Tensor gaps = slice(value, -1, 1, to_end) - slice(value, -1, 0, -1);
      return concat({slice(value, -1, 0, 1), log(gaps)}, -1);
    }
    default:
      fail_discrete();
  }
}

Tensor Support::log_jacobian(const Tensor& free) const {
  switch (kind) {
    case real:
      return scalar(0, free.dtype());
    case positive:
    case above:
    case below:
      return sum(free);
    case between:  // sigmoid' = sigmoid(free) sigmoid(-free)
      return sum(log(high - low) + free - 2 * softplus(free));
    case simplex: {
      const auto length = static_cast<double>(free.shape(-1) + 1);
      return sum(sum(log_softmax(simplex_logits(free)), -1) + 0.5 * std::log(length));
    }
    case ordered:
      return sum(slice(free, -1, 1, to_end));
    default:
      fail_discrete();
  }
}

Shape Support::free_shape(const Shape& shape) const {
  if (kind != simplex) return shape;
  const int last = resolve_axis("simplex", -1, shape.rank());
  return shape.with(last, shape[last] - 1);
}

std::string to_string(const Support& support) {
  constexpr std::array words{"finite",
                             "positive",
                             "above its lower bound",
                             "below its upper bound",
                             "strictly between its bounds",
                             "positive with a sum of 1",
                             "strictly increasing",
                             "a whole number"};
  return words[static_cast<int>(support.kind)];
}

}  // namespace reel::prob
