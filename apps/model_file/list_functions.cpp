#include <reel/apps/model_file/list_functions.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/linalg/cholesky.hpp>

namespace reel::app {
namespace {

using In = const Tensors&;

// Single numbers are repeated, so that list(0, a + b*x) has a pair for each row.
Tensor list_of(Tensors parts) {
  Shape shape;
  for (const Tensor& part : parts) shape = broadcast_shapes("list", shape, part.shape());
  for (Tensor& part : parts) part = broadcast_to(part, shape);
  return stack(parts, shape.rank());
}

}  // namespace

const Functions& list_functions() {
  static const Functions functions = {
      {"sd", {1, [](In x) { return standard_deviation(x[0], {}, Keep::no, 1); }}},
      {"cumsum", {1, [](In x) { return cumsum(x[0]); }}},
      {"dot", {2, [](In x) { return matmul(x[0], x[1]); }}},
      {"column", {1, [](In x) { return reshape(x[0], {x[0].size(), 1}); }}},
      {"diagonal", {1, [](In x) { return eye(x[0].size()) * flatten(x[0]); }}},
      {"cholesky", {1, [](In x) { return linalg::cholesky(x[0]); }}},
  };
  return functions;
}

bool bind_list_function(Formula& call, Scope& scope) {
  const std::size_t count = call.operands.size();
  Function function{count};
  if (call.name == "list" && count > 0) {
    function.apply = list_of;
  } else if (call.name == "max" && count == 1) {
    function.apply = [](In x) { return max(x[0]); };
  } else if (call.name == "min" && count == 1) {
    function.apply = [](In x) { return min(x[0]); };
  } else {
    return call.name == "sum" || call.name == "mean" || list_functions().contains(call.name);
  }
  call.name = fmt::format("{} of {}", call.name, count);
  scope.functions[call.name] = std::move(function);
  return true;
}

}  // namespace reel::app
