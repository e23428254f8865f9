#include <reel/benchmarks/ops/cases.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/ops/recurrence.hpp>

namespace reel::bench {
namespace {

// These do the same for each element, so only the number of elements matters.
std::vector<Case> functions() {
  return {
      {"subtract", "x x", [](In a, In b) { return a - b; }},
      {"multiply", "x x", [](In a, In b) { return a * b; }},
      {"divide", "x positive", [](In a, In b) { return a / b; }},
      {"negate", "x", [](In x) { return -x; }},
      {"square", "x", square},
      {"abs", "x", abs},
      {"relu", "x", relu},
      {"maximum", "x x", [](In a, In b) { return maximum(a, b); }},
      {"minimum", "x x", [](In a, In b) { return minimum(a, b); }},
      {"clamp", "wide", [](In x) { return clamp(x, -1, 1); }},
      {"where", "flags x x", [](In flags, In a, In b) { return where(flags, a, b); }},
      {"sqrt", "positive", sqrt},
      {"pow", "positive wide", [](In a, In b) { return pow(a, b); }},
      {"pow_number", "positive", [](In x) { return pow(x, 1.7); }},
      {"cube", "x", [](In x) { return pow(x, 3); }},
      {"exp", "wide", exp},
      {"expm1", "wide", expm1},
      {"log", "positive", log},
      {"log1p", "positive", log1p},
      {"sigmoid", "wide", sigmoid},
      {"softplus", "wide", softplus},
      {"sin", "wide", sin},
      {"cos", "wide", cos},
      {"tan", "x", tan},
      {"asin", "x", asin},
      {"acos", "x", acos},
      {"atan", "wide", atan},
      {"atan2", "x x", [](In a, In b) { return atan2(a, b); }},
      {"sinh", "wide", sinh},
      {"cosh", "wide", cosh},
      {"tanh", "wide", tanh},
      {"asinh", "wide", asinh},
      {"acosh", "above_one", acosh},
      {"atanh", "x", atanh},
      {"erf", "wide", erf},
      {"erfc", "wide", erfc},
      {"erfinv", "x", erfinv},
      {"normal_cdf", "wide", normal_cdf},
      {"normal_quantile", "fraction", normal_quantile},
      {"lgamma", "positive", lgamma},
      {"digamma", "positive", digamma},
      {"polygamma", "positive", [](In x) { return polygamma(2, x); }},
  };
}

// Element-wise too, and with no gradient.
std::vector<Case> steps() {
  return {
      {"sign", "x", sign},
      {"step", "x", step},
      {"floor", "wide", floor},
      {"ceil", "wide", ceil},
      {"round", "wide", round},
      {"cast", "wide", [](In x) { return cast(x, DType::int64); }},
      {"less", "x x", [](In a, In b) { return a < b; }},
      {"equal_number", "x", [](In x) { return x == 0; }},
      {"and", "flags flags", [](In a, In b) { return a & b; }},
      {"not", "flags", [](In x) { return !x; }},
      {"is_nan", "x", is_nan},
      {"is_finite", "x", is_finite},
      {"uniform", "seed x", [](In s, In x) { return generator(s).uniform(x.shape(), x.dtype()); }},
      {"normal", "seed x", [](In s, In x) { return generator(s).normal(x.shape(), x.dtype()); }},
      {"bernoulli", "seed x", [](In s, In x) { return generator(s).bernoulli(x.shape(), 0.3); }},
      {"integers", "seed x", [](In s, In x) { return generator(s).integers(x.shape(), 1000); }},
      {"permutation", "seed x", [](In s, In x) { return generator(s).permutation(x.size()); }},
  };
}

// A name ends with the axis that the op works along.
std::vector<Case> reductions() {
  return {
      {"sum", "x", [](In x) { return sum(x); }},
      {"sum_0", "x", [](In x) { return sum(x, 0); }},
      {"sum_1", "x", [](In x) { return sum(x, 1); }},
      {"sum_gapped_1", "gapped", [](In x) { return sum(x, 1); }},
      {"mean_turned_1", "turned", [](In x) { return mean(x, 1); }},
      {"max_0", "x", [](In x) { return max(x, 0); }},
      {"max_1", "x", [](In x) { return max(x, 1); }},
      {"min_0", "x", [](In x) { return min(x, 0); }},
      {"min_1", "x", [](In x) { return min(x, 1); }},
      {"prod_0", "near_one", [](In x) { return prod(x, 0); }},
      {"prod_1", "near_one", [](In x) { return prod(x, 1); }},
      {"variance_0", "x", [](In x) { return variance(x, 0); }},
      {"deviation_1", "x", [](In x) { return standard_deviation(x, 1); }},
      {"norm", "x", [](In x) { return norm(x); }},
      {"norm_1", "x", [](In x) { return norm(x, 1); }},
      {"logsumexp_1", "wide", [](In x) { return logsumexp(x, 1); }},
      {"softmax_0", "wide", [](In x) { return softmax(x, 0); }},
      {"softmax_1", "wide", [](In x) { return softmax(x, 1); }},
      {"log_softmax_1", "wide", [](In x) { return log_softmax(x, 1); }},
      {"any_0", "flags", [](In x) { return any(x, 0); }},
      {"all_1", "flags", [](In x) { return all(x, 1); }},
  };
}

std::vector<Case> orderings() {
  return {
      {"cumsum_0", "x", [](In x) { return cumsum(x, 0); }},
      {"cumsum_1", "x", [](In x) { return cumsum(x, 1); }},
      {"recurrence_0", "x", [](In x) { return linear_recurrence(0.9, x); }},
      {"argmax_0", "x", [](In x) { return argmax(x, 0); }},
      {"argmax_1", "x", [](In x) { return argmax(x, 1); }},
      {"argmin_1", "x", [](In x) { return argmin(x, 1); }},
      {"sort_0", "column", [](In x) { return sort(x, 0); }},
      {"sort_1", "x", [](In x) { return sort(x, 1); }},
      {"argsort_0", "column", [](In x) { return argsort(x, 0); }},
      {"argsort_1", "x", [](In x) { return argsort(x, 1); }},
  };
}

std::vector<Case> layouts() {
  const auto add = [](In a, In b) { return a + b; };
  const auto multiply = [](In a, In b) { return matmul(a, b); };
  return {
      {"add", "x x", add},
      {"add_number", "x", [](In x) { return x + 2; }},
      {"add_row", "x row", add},
      {"add_column", "x column", add},
      {"add_turned", "x turned", add},
      {"add_gapped", "x gapped", add},
      {"exp_turned", "turned", exp},
      {"transpose", "x", [](In x) { return dense(transpose(x)); }},
      {"concat_0", "x x", [](In a, In b) { return concat({a, b}, 0); }},
      {"concat_1", "x x", [](In a, In b) { return concat({a, b}, 1); }},
      {"stack_2", "x x", [](In a, In b) { return stack({a, b}, 2); }},
      {"pad_1", "x", [](In x) { return pad(x, 1, 1, 1); }},
      {"flip_0", "x", [](In x) { return flip(x, 0); }},
      {"flip_1", "x", [](In x) { return flip(x, 1); }},
      {"gather_0", "x order", [](In x, In order) { return gather(x, order); }},
      {"gather_along_1", "x picks", [](In x, In picks) { return gather_along(x, picks, 1); }},
      {"scatter_add_0", "x order", [](In x, In at) { return scatter_add(x, at, x.shape(0)); }},
      {"one_hot", "labels picks", [](In at, In like) { return one_hot(at, like.shape(1)); }},
      {"outer", "column row", [](In a, In b) { return outer(flatten(a), b); }},
      {"dot", "x x", [](In a, In b) { return dot(flatten(a), flatten(b)); }},
      {"matmul", "x weight", multiply},
      {"matmul_vector", "x row", multiply},
      {"matmul_gram", "x x", [](In a, In b) { return matmul(transpose(a), b); }},
  };
}

std::vector<Case> creations() {
  return {
      {"arange", "x", [](In x) { return arange(x.size(), x.dtype()); }},
      {"linspace", "x", [](In x) { return linspace(0, 1, x.size(), x.dtype()); }},
      {"eye", "x", [](In x) { return eye(x.shape(1), x.dtype()); }},
  };
}

}  // namespace

std::vector<Family> engine_families() {
  const std::vector<Shape> counts = {{1, 7}, {64, 33}, {2000, 130}};
  const std::vector<Shape> tables = {{1, 7}, {64, 33}, {10000, 7}, {2000, 130}, {1000000, 3}};
  return {{"functions", counts, functions()},   {"steps", counts, steps(), Reach::compiled},
          {"reductions", tables, reductions()}, {"orderings", tables, orderings()},
          {"layouts", tables, layouts()},       {"creations", counts, creations(), Reach::eager}};
}

}  // namespace reel::bench
