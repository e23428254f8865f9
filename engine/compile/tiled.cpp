#include <fmt/core.h>

#include <atomic>
#include <bit>
#include <reel/engine/compile/plan.hpp>
#include <reel/engine/compile/tiled.hpp>
#include <reel/engine/kernels/loops.hpp>
#include <reel/engine/kernels/memory.hpp>
#include <reel/engine/kernels/threads.hpp>

namespace reel::compiler {
namespace {

using kernels::cache_line;
using kernels::offset_by;
using kernels::round_up;

// Threads take whole groups of blocks. Each group has its own partial sums, and these are added
// pairwise in a fixed tree, so the bits do not depend on who ran what. Whoever finishes the second
// half of a pair adds it, so little has to travel between the cores' caches.
//
// Scratch memory: the sums of each group; then for each worker an address table, the sums of the
// block in hand, and the plan's arena.
class BlockRunner {
 public:
  BlockRunner(const Region& region, const Blocking& blocking, Views inputs, Views outputs)
      : blocking_(blocking), blocks_(kernels::ceil_divide(region.rows, blocking.rows)) {
    std::vector<View> views(inputs.begin(), inputs.end());
    views.insert(views.end(), outputs.begin(), outputs.end());
    block_steps_ = region.block_steps(blocking.rows, views);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (region.axes[region.body.outputs[i]] >= 0) continue;
      const View& sum = outputs[i];
      sums_.push_back(
          {inputs.size() + i, sum_bytes_, sum.shape.elements(), kernels::add(sum.dtype)});
      sum_bytes_ += round_up(sum.bytes(), cache_line);
    }

    const Index last_rows = region.rows - (blocks_ - 1) * blocking.rows;
    plans_.push_back(region.plan_block(blocking.rows, views));
    if (last_rows != blocking.rows) plans_.push_back(region.plan_block(last_rows, views));
    table_bytes_ = round_up((std::ssize(views) + 1) * Index{sizeof(void*)}, cache_line);
    worker_bytes_ = table_bytes_ + sum_bytes_ +
                    std::max(plans_.front().arena_bytes(), plans_.back().arena_bytes());
  }

  std::vector<Plan>& plans() { return plans_; }
  Index scratch_bytes() const { return blocking_.groups * sum_bytes_ + workers_ * worker_bytes_; }

  void operator()(void* const* data) const {
    void* scratch = data[block_steps_.size()];
    const auto sums_of = [&](Index group) { return offset_by(scratch, group * sum_bytes_); };
    const auto half = static_cast<Index>(std::bit_floor(std::uint64_t(blocking_.groups - 1)));
    std::array<std::atomic_flag, Blocking::max_groups> is_half_done{};  // by a pair's second group
    kernels::parallel_for(blocking_.groups, workers_, [&](Index group, int worker) {
      run_group(data, group, sums_of(group),
                offset_by(scratch, blocking_.groups * sum_bytes_ + worker * worker_bytes_));
      for (Index width = 1; width < half && sum_bytes_ > 0; width *= 2) {
        const Index first = group / (2 * width) * (2 * width);
        if (first + width >= blocking_.groups) continue;
        if (!is_half_done[first + width].test_and_set()) return;
        add_to(sums_of(first), sums_of(first + width));
      }
    });
    for (const Sum& sum : sums_) sum.add(data[sum.operand], sums_of(0), sums_of(half));
  }

 private:
  struct Sum {
    std::size_t operand;
    Index offset;
    Index count;
    kernels::Loop loop;

    // `left` and `right` are whole sets of partial sums.
    void add(void* result, const void* left, const void* right) const {
      loop(count, result, std::array{offset_by(left, offset), offset_by(right, offset)}.data());
    }
  };

  void add_to(void* totals, const void* more) const {
    for (const Sum& sum : sums_) sum.add(offset_by(totals, sum.offset), totals, more);
  }

  void run_group(void* const* data, Index group, void* group_sums, void* own) const {
    auto* table = static_cast<void**>(own);
    void* block_sums = offset_by(own, table_bytes_);
    table[block_steps_.size()] = offset_by(block_sums, sum_bytes_);
    const Index first = blocks_ * group / blocking_.groups;
    for (Index block = first; block < blocks_ * (group + 1) / blocking_.groups; ++block) {
      for (std::size_t i = 0; i < block_steps_.size(); ++i)
        table[i] = offset_by(data[i], block * block_steps_[i]);
      for (const Sum& sum : sums_)
        table[sum.operand] = offset_by(block == first ? group_sums : block_sums, sum.offset);
      (block + 1 < blocks_ ? plans_.front() : plans_.back()).replay(table);
      if (block > first) add_to(group_sums, block_sums);
    }
  }

  Blocking blocking_;
  Index blocks_;
  int workers_ = static_cast<int>(std::min<Index>(thread_count(), blocking_.groups));
  std::vector<Index> block_steps_;  // for each operand, the bytes from one block to the next
  std::vector<Sum> sums_;
  std::vector<Plan> plans_;  // for a full block and, if it is shorter, for the last
  Index sum_bytes_ = 0;
  Index table_bytes_ = 0;
  Index worker_bytes_ = 0;
};

Ids operands_of(const Graph& graph) {
  Ids values = graph.inputs;
  values.insert(values.end(), graph.outputs.begin(), graph.outputs.end());
  return values;
}

}  // namespace

int Region::add_value(const Value& outer, int axis) {
  axes.push_back(axis);
  return body.add_value(Value{.type = outer.type, .label = outer.label});
}

Graph Region::with_rows(Index count) const {
  Graph block = body;
  for (std::size_t value = 0; value < axes.size(); ++value) {
    if (axes[value] < 0) continue;
    Index& length = block.values[value].type.shape[axes[value]];
    length = length / rows * count;
  }
  return block;
}

Plan Region::plan_block(Index count, Views operands) const {
  const Graph block = with_rows(count);
  std::vector<View> views(operands.begin(), operands.end());
  for (std::size_t i = 0; const int value : operands_of(block))
    views[i++].shape = block.shape(value);
  return {block, Views(views).first(block.inputs.size()), Views(views).last(block.outputs.size())};
}

std::vector<Index> Region::block_steps(Index count, Views operands) const {
  std::vector<Index> steps;
  for (const int value : operands_of(body)) {
    const View& view = operands[steps.size()];
    const int axis = axes[value];
    const Index stride = axis < 0 ? 0 : view.shape[axis] / rows * view.strides[axis];
    steps.push_back(count * stride * size_of(view.dtype));
  }
  return steps;
}

Tiled::Tiled(Region region, const Blocking& blocking)
    : region_(std::move(region)), blocking_(blocking) {
  for (std::size_t value = 0; blocking.rows_last && value < region_.axes.size(); ++value) {
    region_.body.values[value].fastest_axis = region_.axes[value];
  }
  block_ = region_.with_rows(blocking.rows);
}

std::optional<std::string> Tiled::settings() const {
  return fmt::format("{} rows in blocks of {}{}", region_.rows, blocking_.rows,
                     blocking_.rows_last ? ", rows along the lanes" : "");
}

// A block must write only the rows that it reads itself.
bool Tiled::can_overwrite(int input, int output) const {
  const int axis = region_.axes[block_.inputs[input]];
  return axis >= 0 && axis == region_.axes[block_.outputs[output]] &&
         MergedOp::can_overwrite(input, output);
}

kernels::BoundKernel Tiled::bind(Views inputs, Views outputs) const {
  return bind(inputs, outputs, [](Plan& /*plan*/) {});
}

kernels::BoundKernel Tiled::bind(Views inputs, Views outputs,
                                 const std::function<void(Plan&)>& visit) const {
  BlockRunner runner(region_, blocking_, inputs, outputs);
  for (Plan& plan : runner.plans()) visit(plan);
  const Index scratch_bytes = runner.scratch_bytes();
  return {std::move(runner), scratch_bytes};
}

}  // namespace reel::compiler
