#include <algorithm>
#include <cmath>
#include <map>
#include <reel/engine/ops.hpp>
#include <reel/prob/surrogates/selection.hpp>
#include <set>

namespace reel::prob {
namespace {

constexpr std::size_t most_candidates = 5200;  // every pair of 100 inputs
constexpr Index most_terms = 300;
constexpr double exact = 1e-24;        // a share of the variance that is only rounding
constexpr double good_enough = 1e-12;  // a share that is not worth a higher degree

using Terms = std::vector<Term>;

// An input with n distinct values decides a polynomial of degree n - 1 at most.
std::vector<Index> highest_degrees(const Tensor& x) {
  const Tensor sorted = sort(x, 0);
  const Tensor steps = slice(sorted, 0, 1, to_end) != slice(sorted, 0, 0, -1);
  return sum(cast(steps, DType::int64), 0).to_vector<Index>();
}

// All terms up to the degree, or if those are too many, the powers of single inputs and the terms
// that grow out of the chosen ones, the most useful first.
Terms candidates_to(Index degree, const std::vector<Index>& highest, const Terms& chosen) {
  const Index inputs = std::ssize(highest);
  Terms all;
  std::set<Term> known;
  const auto offer = [&](Term term, Index input, Index times) {
    term.insert(std::ranges::upper_bound(term, input), times, input);
    if (std::ssize(term) > degree || std::ranges::count(term, input) > highest[input]) return;
    if (known.insert(term).second) all.push_back(term);
  };
  double count = 1;  // degree + inputs choose inputs
  for (Index i = 1; i <= inputs; ++i) count *= 1 + static_cast<double>(degree) / i;
  if (count <= most_candidates || degree == 1) {
    for (Index input = 0; input < inputs; ++input) offer({}, input, 1);
    for (Index next = 0; next < std::ssize(all) && std::ssize(all[next]) < degree; ++next) {
      for (Index input = all[next].back(); input < inputs; ++input) offer(all[next], input, 1);
    }
    return all;
  }
  known.insert(chosen.begin(), chosen.end());
  all.assign(chosen.begin() + 1, chosen.end());
  for (Index i = 0; i < degree * inputs; ++i) offer({}, i % inputs, 1 + i / inputs);
  for (const Term& term : chosen) {
    for (Index i = 0; i < 2 * inputs && all.size() < most_candidates; ++i) {
      offer(term, i / 2, 1 + i % 2);
    }
  }
  return all;
}

// For each candidate, how many have its degree or a lower one.
std::vector<double> rivals_of(const Terms& candidates) {
  std::map<std::size_t, double> counts;
  for (const Term& term : candidates) ++counts[term.size()];
  for (double total = 0; auto& [degree, count] : counts) count = total += count;
  std::vector<double> rivals;
  for (const Term& term : candidates) rivals.push_back(counts[term.size()]);
  return rivals;
}

// Least squares on a growing set of columns, by Gram-Schmidt. It starts with the constant.
class GrowingFit {
 public:
  explicit GrowingFit(const Tensor& y)
      : axes_(full({1, y.size()}, 1 / std::sqrt(y.size()))),
        residual_(y - mean(y)),
        leverage_(full({y.size()}, 1.0 / y.size())) {}

  bool add(const Tensor& column) {  // false if the others already span it
    Tensor axis = column;
    for (int pass = 0; pass < 2; ++pass) axis -= matmul(matmul(axes_, axis), axes_);
    const double length = norm(axis).item();
    if (!(length > 1e-6 * norm(column).item())) return false;
    axis = axis / length;
    axes_ = concat({axes_, unsqueeze(axis, 0)});
    residual_ -= dot(axis, residual_) * axis;
    leverage_ += square(axis);
    return true;
  }

  const Tensor& residual() const { return residual_; }
  double leave_one_out_error() const {
    return mean(square(residual_ / maximum(1 - leverage_, 1e-9))).item();
  }

 private:
  Tensor axes_, residual_, leverage_;
};

struct Selection {
  Terms terms{Term{}};
  double cost = HUGE_VAL;
  double error = 1;  // by leave-one-out, as a share of the variance
};

// The cost is the log of the leave-one-out error, plus what luck alone would have taken off it: the
// k-th best of m useless candidates explains about 2 log(m / k) / (rows - k) of the residual.
Selection pursue(const Terms& candidates, const Tensor& columns, const Tensor& y) {
  const Index rows = y.size(), limit = std::min(most_terms, rows * 4 / 5);
  const std::vector<double> rivals = rivals_of(candidates);
  const Tensor handicaps = norm(columns, 1) * sqrt(1 + log(tensor(rivals))) + 1e-300;
  GrowingFit fit(y);
  const double variance = fit.leave_one_out_error();
  Selection now{.cost = 0, .error = variance > 0 ? 1.0 : 0}, best = now;
  std::vector<bool> tried(candidates.size());
  double luck = 0;
  while (best.error > exact && now.terms.size() < 2 * best.terms.size() + 10) {
    const Tensor likeness = abs(matmul(columns, fit.residual())) / handicaps;
    const Index before = std::ssize(now.terms);
    const Index wanted = std::min(limit, before + 1 + before / 10);  // several, to save passes
    for (const Index j : argsort(-likeness).to_vector<Index>()) {
      const auto k = static_cast<double>(now.terms.size());
      if (std::ssize(now.terms) >= wanted || best.error <= exact) break;
      if (tried[j]) continue;
      tried[j] = true;
      if (!fit.add(select(columns, 0, j))) continue;
      now.terms.push_back(candidates[j]);
      luck += 2 * std::log(std::max(rivals[j] / k, 1.0)) / (static_cast<double>(rows) - k);
      now.error = std::max(fit.leave_one_out_error() / variance, exact);
      now.cost = std::log(now.error) + luck;
      if (now.cost < best.cost) best = now;
    }
    if (std::ssize(now.terms) == before) break;
  }
  return best;
}

}  // namespace

std::vector<Term> select_terms(const OrthonormalPolynomials& polynomials, const Tensor& x,
                               const Tensor& y) {
  const std::vector<Index> highest = highest_degrees(x);
  Selection best;
  for (Index degree = 1, idle = 0; degree < polynomials.a.shape(0) && idle < 3; ++degree) {
    const Terms candidates = candidates_to(degree, highest, best.terms);
    if (candidates.empty() || best.error <= good_enough) break;
    Selection found = pursue(candidates, polynomials(candidates, x), y);
    idle = found.cost < best.cost - 0.02 ? 0 : idle + 1;
    if (found.cost < best.cost) best = std::move(found);
  }
  return best.terms;
}

}  // namespace reel::prob
