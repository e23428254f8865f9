#include <cmath>
#include <reel/benchmarks/ops/cases.hpp>
#include <reel/benchmarks/workload.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/linalg/cholesky.hpp>

namespace reel::bench {

Case::Case(const char* title, const char* given, Tensor (*op)(In))
    : name(title), operands(given), function([op](const Tensors& x) { return op(x[0]); }) {}
Case::Case(const char* title, const char* given, Tensor (*op)(In, In))
    : name(title), operands(given), function([op](const Tensors& x) { return op(x[0], x[1]); }) {}
Case::Case(const char* title, const char* given, Tensor (*op)(In, In, In))
    : name(title),
      operands(given),
      function([op](const Tensors& x) { return op(x[0], x[1], x[2]); }) {}
Case::Case(const char* title, const char* given, Tensor (*op)(const Tensors&))
    : name(title), operands(given), function(op) {}

Tensor operand(const std::string& name, std::uint64_t stream, const Shape& shape, DType dtype) {
  const int last = shape.rank() - 1;
  const Index rows = shape[0];
  const Index width = shape[last];
  const double scale = 1 / std::sqrt(static_cast<double>(width));
  const auto draw = [&](const Shape& own) { return uniform(stream, own, dtype); };
  const auto named = [&](const char* other) { return operand(other, stream, shape, dtype); };

  if (name == "x") return draw(shape);
  if (name == "wide") return 4 * draw(shape);
  if (name == "fraction") return 0.5 + 0.499 * draw(shape);
  if (name == "positive") return 6.1 + 6 * draw(shape);
  if (name == "above_one") return 7 + 6 * draw(shape);
  if (name == "near_one") return 1 + draw(shape) / 1024;
  if (name == "flags") return draw(shape) > 0;
  if (name == "turned") return transpose(draw({width, rows}));
  if (name == "gapped") return slice(draw({rows, 2 * width}), 1, 0, to_end, 2);
  if (name == "row") return draw({width});
  if (name == "column") return draw({rows, 1});
  if (name == "weight") return scale * draw({width, width});
  if (name == "taps") return scale * draw({5, width, width});
  if (name == "kernel") return scale * draw({3, 3, width, width});
  if (name == "order") return choices(stream, rows, rows);
  if (name == "labels") return choices(stream, rows, width);
  if (name == "picks") return reshape(choices(stream, shape.elements(), width), shape);
  if (name == "seed") return std::get<0>(Rng(stream).fields());

  if (name == "general") return scale * draw(shape) + 2 * eye(width, dtype);
  if (name == "definite") return matmul(named("general"), transpose(named("general")));
  if (name == "factor") return linalg::cholesky(named("definite"));
  if (name == "sides") return draw(shape.with(last, 3));
  if (name == "tall") return draw(shape.with(1, 3 * width));
  if (name == "tall_sides") return draw({rows, 3 * width, 3});

  // A noisy linear function of the case's first operand, x.
  if (name == "target") return matmul(uniform(1, shape, dtype), named("row")) + draw({rows});
  if (name == "classes") return cast(named("target") > 0, DType::int64);
  fail("reel-bench ops", "has no operand named {}.", name);
}

Rng generator(In seed) {
  Rng rng;
  std::get<0>(rng.fields()) = seed;
  return rng;
}

}  // namespace reel::bench
