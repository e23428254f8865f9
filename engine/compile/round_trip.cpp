#include <fmt/core.h>

#include <algorithm>
#include <reel/engine/compile/plan.hpp>
#include <reel/engine/compile/round_trip.hpp>
#include <reel/engine/kernels/memory.hpp>
#include <reel/engine/ops/assemble.hpp>
#include <reel/engine/ops/views.hpp>

namespace reel::compiler {
namespace {

using kernels::ceil_divide;
using kernels::offset_by;
using kernels::RoundTrip;

constexpr Index block_bytes = Index{16} * 1024;  // two blocks are in use at once

// Scratch memory: the addresses of f's operands, and then its arena.
struct Runner {
  RoundTrip sizes;
  RoundTrip::Kernel kernel;
  std::size_t result;  // the position of the first output in `data`
  Index last_block;
  std::vector<Index> block_steps;  // for each operand of f, the bytes from one block to the next
  std::vector<Plan> plans;         // for a full block, and for the last
  Index table_bytes = 0;

  void operator()(void* const* data) const {
    kernel(sizes, data[0], data[1], data[result + 1], data[result],
           [this, data](Index block, void* products) { run_block(data, block, products); });
  }

  void run_block(void* const* data, Index block, void* products) const {
    const std::size_t count = block_steps.size();
    auto* table = static_cast<void**>(data[count + 2]);
    table[0] = products;
    for (std::size_t i = 1; i < count; ++i) {
      table[i] = offset_by(data[i + 1 < result ? i + 1 : i + 2], block * block_steps[i]);
    }
    table[count] = offset_by(table, table_bytes);
    plans[block == last_block ? 1 : 0].replay(table);
  }
};

}  // namespace

RoundTripOp::RoundTripOp(Region region, const Type& tiles)
    : region_(std::move(region)),
      sizes_{region_.rows, tiles.shape[1],
             std::clamp(block_bytes / (RoundTrip::tile_bytes * tiles.shape[1]), Index{1},
                        RoundTrip::max_block_tiles)},
      block_rows_(sizes_.block_tiles * tiles.shape[2]),
      block_(region_.with_rows(block_rows_)) {}

std::optional<std::string> RoundTripOp::settings() const {
  return fmt::format("{} rows in blocks of {}", region_.rows, block_rows_);
}

kernels::BoundKernel RoundTripOp::bind(Views inputs, Views outputs) const {
  const Type& products = region_.body.values[region_.body.inputs[0]].type;
  std::vector<View> views{dense_view(products, nullptr)};
  views.insert(views.end(), inputs.begin() + 2, inputs.end());
  views.insert(views.end(), outputs.begin() + 1, outputs.end());

  Runner runner{sizes_, kernels::round_trip(products.dtype), inputs.size(),
                ceil_divide(region_.rows, block_rows_) - 1,
                region_.block_steps(block_rows_, views)};
  runner.sizes.b_stride = inputs[1].strides[inputs[1].shape[0] == 1 ? 1 : 0];
  for (const Index rows : {block_rows_, region_.rows - runner.last_block * block_rows_}) {
    runner.plans.push_back(region_.plan_block(rows, views));
  }
  runner.table_bytes =
      kernels::round_up((std::ssize(views) + 1) * Index{sizeof(void*)}, kernels::cache_line);
  const Index scratch_bytes =
      runner.table_bytes + std::max(runner.plans[0].arena_bytes(), runner.plans[1].arena_bytes());
  return {std::move(runner), scratch_bytes};
}

Tensor tiles_of(const Tensor& x) {
  const Index rows = RoundTrip::tile_bytes / size_of(x.dtype());
  const Index tiles = ceil_divide(x.shape(0), rows);
  const Tensor padded = pad(x, 0, 0, tiles * rows - x.shape(0));
  return dense(transpose(reshape(padded, {tiles, rows, x.shape(1)})));
}

}  // namespace reel::compiler
