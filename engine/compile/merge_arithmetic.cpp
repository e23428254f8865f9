// Pass 2. Sums, differences and products whose results are used once are gathered
// into polynomials such as a b - 2 c d + 1. Nothing is multiplied out, and terms are added in the
// order written, so a result changes only by the rounding of its products.
#include <algorithm>
#include <cmath>
#include <reel/engine/compile/merged_ops.hpp>
#include <reel/engine/compile/passes.hpp>
#include <reel/engine/kernels/accumulator.hpp>
#include <reel/engine/ops/arithmetic_rules.hpp>

namespace reel::compiler {
namespace {

struct Monomial {
  double coefficient = 1;
  Ids factors;
};
using Form = std::vector<Monomial>;  // their sum

constexpr std::size_t max_terms = 8;

Form negated(Form form) {
  for (Monomial& term : form) term.coefficient = -term.coefficient;
  return form;
}

bool is_scaling(const Form& form) { return form.size() == 1 && form[0].factors.size() <= 1; }

class ArithmeticMerger {
 public:
  explicit ArithmeticMerger(const Graph& graph)
      : graph_(graph), uses_(graph.use_counts()), forms_(graph.values.size()) {}

  // Empty if the step is not arithmetic on floats.
  const Form& merge(const Step& step) {
    result_ = step.outputs[0];
    Form& form = forms_[result_];
    if (!is_floating(graph_.values[result_].type.dtype) || step.inputs.empty()) return form;
    const int a = step.inputs.front();
    const int b = step.inputs.back();
    if (step.as<Elementwise<Add>>()) form = sum(a, b, false);
    if (step.as<Elementwise<Subtract>>()) form = sum(a, b, true);
    if (step.as<Elementwise<Negate>>()) form = negated(opened(a));
    if (step.as<Elementwise<Multiply>>()) form = product(a, b);
    if (step.as<Elementwise<Square>>()) form = {{1, {a, a}}};
    return form;
  }

 private:
  Form stored(int value) const {
    if (const auto number = graph_.number(value)) return {{*number, {}}};
    return {{1, {value}}};
  }

  // A value's own form, if using it repeats no work. Scaling is free: every term has a coefficient.
  Form opened(int value) const {
    const Form& form = forms_[value];
    const bool free = is_scaling(form);
    const bool own = uses_[value] == 1 && graph_.shape(value) == graph_.shape(result_);
    return !form.empty() && (free || own) ? form : stored(value);
  }

  Form sum(int a, int b, bool subtract) const {
    Form left = opened(a);
    Form right = opened(b);
    if (left.size() >= max_terms) left = stored(a);
    if (right.size() >= max_terms || (left.size() > 1 && right.size() > 1)) right = stored(b);
    if (subtract) right = negated(right);
    if (right.size() > 1) std::swap(left, right);
    left.push_back(right[0]);
    return left;
  }

  Form product(int a, int b) const {
    Form left = opened(a);
    Form right = opened(b);
    if (left.size() > 1) left = stored(a);
    if (right.size() > 1) right = stored(b);
    if (left[0].factors.size() < right[0].factors.size()) {
      std::swap(left, right);
      std::swap(a, b);
    }
    if (right[0].factors.size() > 1) right = stored(b);
    if (left[0].factors.size() + right[0].factors.size() > kernels::Move::max_factors)
      left = stored(a);
    // A coefficient meets the first factor first. Unless it was written so, a very large or small
    // one could overflow or vanish there.
    const double coefficient = left[0].coefficient * right[0].coefficient;
    const bool moves =
        left[0].factors.size() > 1 ||
        (right[0].coefficient != 1 && (left[0].coefficient != 1 || !right[0].factors.empty()));
    if (moves && !(std::abs(std::log2(std::abs(coefficient))) < 32)) return {{1, {a, b}}};
    left[0].coefficient = coefficient;
    left[0].factors.insert(left[0].factors.end(), right[0].factors.begin(), right[0].factors.end());
    return left;
  }

  const Graph& graph_;
  const Ids uses_;
  std::vector<Form> forms_;
  int result_ = 0;
};

}  // namespace

void merge_arithmetic(Graph& graph) {
  ArithmeticMerger merger(graph);
  for (Step& step : graph.steps) {
    const Form& form = merger.merge(step);
    if (form.empty()) continue;
    std::vector<Polynomial::Term> terms;
    step.inputs.clear();
    for (const auto& [coefficient, factors] : form) {
      terms.push_back({coefficient, static_cast<int>(factors.size())});
      step.inputs.insert(step.inputs.end(), factors.begin(), factors.end());
    }
    step.op = std::make_shared<Polynomial>(std::move(terms));
  }
  graph.drop_dead_steps();
}

}  // namespace reel::compiler
