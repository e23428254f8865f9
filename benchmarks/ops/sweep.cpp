#include <algorithm>
#include <reel/benchmarks/ops/sweep.hpp>
#include <reel/benchmarks/quick.hpp>
#include <reel/benchmarks/workload.hpp>
#include <reel/engine/engine.hpp>

namespace reel::bench {
namespace {

struct Operands {
  Tensor x, y;    // [rows, width], from 0.1 to 0.9
  Tensor turned;  // the same shape, stored by columns
  Tensor row;     // [width]
  Tensor column;  // [rows, 1]
  Tensor weight;  // [width, width]
  Tensor order;   // int64 [rows]
  Rng rng;
};

struct Case {
  std::string name;
  Tensor (*op)(const Operands&);
};

const std::vector<Case>& cases() {
  using With = const Operands&;
  static const std::vector<Case> all = {
      {"add", [](With a) { return a.x + a.y; }},
      {"add_number", [](With a) { return a.x + 2; }},
      {"add_row", [](With a) { return a.x + a.row; }},
      {"add_column", [](With a) { return a.x + a.column; }},
      {"add_turned", [](With a) { return a.x + a.turned; }},
      {"divide", [](With a) { return a.x / a.y; }},
      {"maximum", [](With a) { return maximum(a.x, a.y); }},
      {"less", [](With a) { return a.x < a.y; }},
      {"where", [](With a) { return where(a.x < a.y, a.x, a.y); }},
      {"cast", [](With a) { return cast(a.x, DType::int64); }},
      {"round", [](With a) { return round(a.x); }},
      {"sqrt", [](With a) { return sqrt(a.x); }},
      {"pow", [](With a) { return pow(a.x, a.y); }},
      {"exp", [](With a) { return exp(a.x); }},
      {"expm1", [](With a) { return expm1(a.x); }},
      {"log", [](With a) { return log(a.x); }},
      {"log1p", [](With a) { return log1p(a.x); }},
      {"sin", [](With a) { return sin(a.x); }},
      {"tan", [](With a) { return tan(a.x); }},
      {"asin", [](With a) { return asin(a.x); }},
      {"atan2", [](With a) { return atan2(a.x, a.y); }},
      {"tanh", [](With a) { return tanh(a.x); }},
      {"sinh", [](With a) { return sinh(a.x); }},
      {"atanh", [](With a) { return atanh(a.x); }},
      {"sigmoid", [](With a) { return sigmoid(a.x); }},
      {"softplus", [](With a) { return softplus(a.x); }},
      {"erf", [](With a) { return erf(a.x); }},
      {"normal_cdf", [](With a) { return normal_cdf(a.x); }},
      {"lgamma", [](With a) { return lgamma(a.x); }},
      {"digamma", [](With a) { return digamma(a.x); }},
      {"sum", [](With a) { return sum(a.x); }},
      {"sum_0", [](With a) { return sum(a.x, 0); }},
      {"sum_1", [](With a) { return sum(a.x, 1); }},
      {"max_0", [](With a) { return max(a.x, 0); }},
      {"max_1", [](With a) { return max(a.x, 1); }},
      {"min_1", [](With a) { return min(a.x, 1); }},
      {"prod_1", [](With a) { return prod(a.x, 1); }},
      {"variance_0", [](With a) { return variance(a.x, 0); }},
      {"norm_1", [](With a) { return norm(a.x, 1); }},
      {"logsumexp_1", [](With a) { return logsumexp(a.x, 1); }},
      {"softmax_1", [](With a) { return softmax(a.x, 1); }},
      {"cumsum_0", [](With a) { return cumsum(a.x, 0); }},
      {"cumsum_1", [](With a) { return cumsum(a.x, 1); }},
      {"argmax_0", [](With a) { return argmax(a.x, 0); }},
      {"argmax_1", [](With a) { return argmax(a.x, 1); }},
      {"sort_1", [](With a) { return sort(a.x, 1); }},
      {"argsort", [](With a) { return argsort(a.column, 0); }},
      {"transpose", [](With a) { return dense(transpose(a.x)); }},
      {"concat_1", [](With a) { return concat({a.x, a.y}, 1); }},
      {"pad_1", [](With a) { return pad(a.x, 1, 1, 1); }},
      {"gather", [](With a) { return gather(a.x, a.order); }},
      {"scatter_add", [](With a) { return scatter_add(a.x, a.order, a.x.shape(0)); }},
      {"matmul", [](With a) { return matmul(a.x, a.weight); }},
      {"matmul_vector", [](With a) { return matmul(a.x, a.row); }},
      {"matmul_gram", [](With a) { return matmul(transpose(a.x), a.y); }},
      {"uniform", [](With a) { return Rng(a.rng).uniform(a.x.shape(), a.x.dtype()); }},
      {"normal", [](With a) { return Rng(a.rng).normal(a.x.shape(), a.x.dtype()); }},
  };
  return all;
}

Operands operands_for(Index rows, Index width, DType dtype) {
  Rng rng(1);
  const auto draw = [&](const Shape& shape) { return rng.uniform(shape, 0.1, 0.9, dtype); };
  return {draw({rows, width}), draw({rows, width}),  transpose(draw({width, rows})), draw({width}),
          draw({rows, 1}),     draw({width, width}), rng.integers({rows}, rows),     rng};
}

// The fastest of three blocks of at least 1 ms, since other programs can only add time.
double microseconds_for(const std::function<void()>& call) {
  call();
  Index calls = 1;
  const auto block = [&] {
    for (Index i = 0; i < calls; ++i) call();
  };
  double best = seconds_for(block);
  for (; !quick && best < 1e-3; best = seconds_for(block)) calls *= 2;
  if (!quick) best = std::min({best, seconds_for(block), seconds_for(block)});
  return 1e6 * best / static_cast<double>(calls);
}

}  // namespace

std::vector<std::string> op_names() {
  std::vector<std::string> names;
  for (const Case& entry : cases()) names.push_back(entry.name);
  return names;
}

void sweep_ops(const std::vector<std::string>& names, bool as_json) {
  const std::vector<Shape> shapes = {{1, 7}, {64, 33}, {2000, 130}, {1000000, 7}};
  if (!as_json) fmt::print("{:<14} {:<20} {:>12} {:>12}\n", "op", "x", "eager µs", "compiled µs");
  for (const Shape& shape : std::span(shapes).first(quick ? 2 : shapes.size())) {
    for (const DType dtype : {DType::float32, DType::float64}) {
      const Operands operands = operands_for(shape[0], shape[1], dtype);
      const std::string type = to_string(operands.x.type());
      for (const Case& entry : cases()) {
        if (!names.empty() && std::ranges::count(names, entry.name) == 0) continue;
        const auto compiled = compile(entry.op);
        const double eager = microseconds_for([&] { entry.op(operands); });
        const double replayed = microseconds_for([&] { compiled(operands); });
        fmt::print(fmt::runtime(
                       as_json ? R"({{"op": "{}", "x": "{}", "eager": {:.4g}, "compiled": {:.4g}}})"
                                 "\n"
                               : "{:<14} {:<20} {:>12.2f} {:>12.2f}\n"),
                   entry.name, type, eager, replayed);
      }
    }
  }
}

}  // namespace reel::bench
