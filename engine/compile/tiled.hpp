// A region of steps that runs on one block of rows at a time.
#pragma once

#include <reel/engine/compile/graph.hpp>

namespace reel::compiler {

class Plan;

struct Region {
  Graph body;  // with the shapes of all the rows
  Ids axes;    // for each value of the body, its row axis; -1 for a whole input or a sum over rows
  Index rows = 0;  // a value may have several elements per row along its axis

  int add_value(const Value& outer, int axis);
  Graph with_rows(Index count) const;

  // `operands` are the layouts of the body's inputs and then its outputs, with all their rows.
  Plan plan_block(Index count, Views operands) const;
  std::vector<Index> block_steps(Index count, Views operands) const;  // in bytes, to the next block
};

struct Blocking {
  static constexpr Index max_groups = 32;

  Index rows = 0;          // in each block but the last
  Index groups = 2;        // runs of blocks, each with partial sums of its own
  bool rows_last = false;  // whether blocks are stored with the rows along the vector lanes
};

// From the region's sizes and the cache's, and never from the number of threads. Nothing if
// tiling would not pay.
std::optional<Blocking> choose_blocking(const Region& region);

class Tiled final : public MergedOp {
 public:
  Tiled(Region region, const Blocking& blocking);
  std::string_view name() const override { return "tiled"; }
  std::optional<std::string> settings() const override;
  const Graph* body() const override { return &block_; }
  kernels::BoundKernel bind(Views inputs, Views outputs) const override;
  bool can_overwrite(int input, int output) const override;

  // Binds, after `visit` has seen the plan of a full block and that of a shorter last one.
  kernels::BoundKernel bind(Views inputs, Views outputs,
                            const std::function<void(Plan&)>& visit) const;

 private:
  Region region_;
  Blocking blocking_;
  Graph block_;
};

}  // namespace reel::compiler
