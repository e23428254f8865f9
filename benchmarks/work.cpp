#include <algorithm>
#include <reel/benchmarks/kernels/machine.hpp>
#include <reel/benchmarks/quick.hpp>
#include <reel/benchmarks/work.hpp>
#include <reel/engine/compile/graph.hpp>
#include <reel/engine/kernels/threads.hpp>

namespace reel::bench {
namespace {

Index last(const Shape& shape) { return shape[shape.rank() - 1]; }

Index multiply_adds(const compiler::Graph& graph, const compiler::Step& step) {
  const auto input = [&](std::size_t i) { return graph.shape(step.inputs[i]); };
  const Shape& output = graph.shape(step.outputs[0]);
  const std::string_view name = step.op->name();
  if (name == "matmul" || name == "product") {  // A B + C D + ...
    Index terms = 0;
    for (std::size_t a = 0; a + 1 < step.inputs.size(); a += 2) terms += last(input(a));
    return output.elements() * terms;
  }
  // Each weight, or each entry of a sparse matrix, is used once for each position or column.
  if (name == "convolve" || name == "convolve_transposed") {
    const Shape positions = name == "convolve" ? output : input(0);
    return input(1).elements() * (positions.elements() / last(positions));
  }
  if (name == "convolve_weights") return output.elements() * (input(1).elements() / last(output));
  if (name == "sparse_matmul") return input(0).elements() * last(output);
  return 0;
}

}  // namespace

Work work_of(const compiler::Graph& graph) {
  Work work{.dtype = graph.values[graph.outputs[0]].type.dtype};
  for (const compiler::Step& step : graph.steps)
    work.operations += 2 * static_cast<double>(multiply_adds(graph, step));
  for (const compiler::Ids& ends : {graph.inputs, graph.outputs}) {
    for (const Type& type : graph.types(ends)) work.bytes += static_cast<double>(type.bytes());
  }
  return work;
}

Share share_of_peak(const Work& work, double seconds) {
  const double vector_share = work.dtype == DType::float32 ? 1 : 0.5;
  const auto kilobytes = static_cast<Index>(work.bytes / 1024);
  Share share;
  // Another program may hold a core for a while.
  for (int round = 0; round < (quick ? 1 : 3); ++round) {
    share.peak_gflops = std::max(share.peak_gflops, vector_share * peak_gflops(thread_count()));
    share.peak_gb_per_second =
        std::max(share.peak_gb_per_second, read_gb_per_second(kilobytes, thread_count()));
  }
  const double computing = work.operations / share.peak_gflops / 1e9;
  const double moving = work.bytes / share.peak_gb_per_second / 1e9;
  share.bound = computing >= moving ? "arithmetic" : "bandwidth";
  share.fraction = work.repeats * std::max(computing, moving) / seconds;
  return share;
}

}  // namespace reel::bench
