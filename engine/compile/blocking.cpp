// The size estimates behind tiling: whether to, how many rows at a time, and in which layout.
#include <algorithm>
#include <bit>
#include <reel/engine/compile/merged_ops.hpp>
#include <reel/engine/compile/plan.hpp>
#include <reel/engine/compile/row_axis.hpp>
#include <reel/engine/compile/tiled.hpp>
#include <reel/engine/kernels/axes.hpp>
#include <reel/engine/kernels/machine.hpp>
#include <reel/engine/kernels/memory.hpp>
#include <reel/engine/kernels/threads.hpp>
#include <reel/engine/ops/matmul.hpp>
#include <reel/engine/ops/views.hpp>

namespace reel::compiler {
namespace {

using kernels::ceil_divide;
using kernels::round_up;

constexpr Index max_groups = Blocking::max_groups;

Index power_of_two_below(Index count) {
  return static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(std::max<Index>(count, 1))));
}

struct Sizes {
  Index work = 0;
  Index shared_bytes = 0;     // whole inputs and sums, which every block touches
  Index scattered_bytes = 0;  // operands whose blocks are not contiguous, and have to be copied
  Index inner_bytes = 0;      // intermediates in use at once, which tiling keeps in cache
  Index summed_elements = 0;
  Index row_bytes = 0;  // in use at once, for each row of a block
  Index lanes = 1;
  bool wants_rows_last = false;
};

// Whether each row picks its own part of the first input, which is a table that is not cut.
bool looks_up(const Region& region, const Step& step) {
  return step.op->masking() == Masking::moves && step.inputs.size() == 2 &&
         region.axes[step.inputs[0]] < 0 && region.axes[step.inputs[1]] >= 0 &&
         region.body.values[step.inputs[1]].type.dtype == DType::int64;
}

// With the rows along the lanes, wide operands are transposed on their way in and out.
Index work_of_transposing(const Region& region, Index lanes) {
  constexpr Index per_element = 4;
  Index work = 0;
  for (const Ids& operands : {region.body.inputs, region.body.outputs}) {
    for (int value : operands) {
      const Index elements = region.body.shape(value).elements();
      if (region.axes[value] == 0 && elements >= lanes * region.rows)
        work += per_element * elements;
    }
  }
  return work;
}

// Rows go along the lanes if the rows themselves are too short to fill them, or fill them badly.
bool wants_rows_last(const Region& region, Index lanes) {
  double filled = 0;
  double used = 0;
  Index looked_up = 0;  // elements that would then be copied one by one, and not a vector at a time
  for (const Step& step : region.body.steps) {
    if (step.as<ViewOp>()) continue;
    if (!step.op->accepts_strides()) return false;
    const int axis = region.axes[step.outputs[0]];
    const Shape& shape = region.body.shape(step.outputs[0]);
    if (axis < 0 || shape.elements() == 0) continue;
    if (shape[axis] != region.rows || shape.rank() > 3) return false;
    const bool is_product = step.as<SumOfProducts>() || step.as<Matmul>();
    if (is_product && shape.rank() > 2) return false;  // its lanes lie within one matrix
    const Index width = shape[shape.rank() - 1];
    const auto work = static_cast<double>(work_of(region.body, step));
    if (looks_up(region, step) && 2 * width >= lanes) looked_up += shape.elements();
    filled += work;
    used += work * static_cast<double>(round_up(width, lanes) + lanes) / static_cast<double>(width);
  }
  const Index moving = lanes * looked_up + work_of_transposing(region, lanes);
  return region.rows >= 2 * lanes && used > 1.1 * filled + static_cast<double>(moving);
}

Sizes measure(const Region& region) {
  const Graph& body = region.body;
  Sizes sizes;
  DType widest = DType::float32;
  std::vector<bool> is_table(body.values.size());  // of which a block reads only its own part
  for (const Step& step : body.steps) {
    if (looks_up(region, step)) is_table[step.inputs[0]] = true;
    sizes.work += work_of(body, step);
    widest = std::max(widest, body.values[step.outputs[0]].type.dtype);
  }
  sizes.lanes = std::max<Index>(kernels::vector_bytes() / size_of(widest), 1);
  sizes.wants_rows_last = wants_rows_last(region, sizes.lanes);
  sizes.inner_bytes = live_bytes(body);
  sizes.row_bytes = ceil_divide(sizes.inner_bytes, region.rows);
  for (const Ids& operands : {body.inputs, body.outputs}) {
    for (int value : operands) {
      const Index bytes = body.values[value].type.bytes();
      const int axis = region.axes[value];
      sizes.shared_bytes += axis < 0 && !is_table[value] ? bytes : 0;
      sizes.row_bytes += axis < 0 ? 0 : bytes / region.rows;
      if (axis > 0 && kernels::around_axis(body.shape(value), axis).outer > 1)
        sizes.scattered_bytes += bytes;
    }
  }
  for (int output : body.outputs) {
    if (region.axes[output] < 0) sizes.summed_elements += body.shape(output).elements();
  }
  return sizes;
}

}  // namespace

std::optional<Blocking> choose_blocking(const Region& region) {
  const auto computes = [](const Step& step) { return !step.as<ViewOp>(); };
  if (region.rows < 2 || std::ranges::count_if(region.body.steps, computes) < 2) return {};
  const Sizes sizes = measure(region);
  if (2 * sizes.scattered_bytes > sizes.inner_bytes) return {};
  const Index all_bytes = sizes.row_bytes * region.rows;

  // Enough blocks for each to fit in cache, or for threads to share. But every block also reads
  // the weights and writes their gradients, so it should not be much smaller than they are.
  const Index for_cache = ceil_divide(all_bytes, kernels::level2_cache_bytes() / 2);
  const Index for_threads = std::min(sizes.work / kernels::parallel_work, max_groups);
  // If they outgrow the cache themselves, it should be much larger.
  const bool weights_fit = sizes.shared_bytes <= kernels::level2_cache_bytes();
  const Index affordable = weights_fit ? 2 * all_bytes / std::max<Index>(sizes.shared_bytes, 1)
                                       : all_bytes / (2 * sizes.shared_bytes);
  Index blocks = std::min(
      {std::max(for_cache, power_of_two_below(for_threads / 4) * 2), affordable, region.rows});
  if (blocks < 2 || (for_cache < 2 && for_threads < 2)) return {};
  if (blocks < max_groups) blocks = power_of_two_below(std::min(2 * blocks - 1, affordable));

  // A block is a whole number of the product kernel's tiles, where there is room for that.
  Blocking blocking{.rows = ceil_divide(region.rows, blocks), .rows_last = sizes.wants_rows_last};
  const Index tile = blocking.rows_last ? 3 * sizes.lanes : 4;
  if (blocks > 2 * max_groups && blocking.rows > tile / 2) {
    blocking.rows = (blocking.rows + tile / 2) / tile * tile;
  } else if (blocking.rows_last) {
    blocking.rows = round_up(blocking.rows, sizes.lanes);
  } else if (blocking.rows > 2 * tile) {  // a long one starts on a cache line, however narrow it is
    blocking.rows = round_up(blocking.rows, blocking.rows > 256 ? 16 : 2 * tile);
  }
  blocks = ceil_divide(region.rows, blocking.rows);
  if (blocks < 2) return {};
  // Each group's partial sums must be cheap to add, and cost four times as much out of cache.
  const Index summed = std::max<Index>(sizes.summed_elements, 1);
  const Index in_cache = kernels::level2_cache_bytes() / (summed * size_of(DType::float32));
  const Index cheap_to_add =
      std::clamp(in_cache, sizes.work / (64 * summed), sizes.work / (16 * summed));
  blocking.groups =
      std::min({blocks, max_groups, std::max<Index>(power_of_two_below(cheap_to_add), 2)});
  return blocking;
}

}  // namespace reel::compiler
