#include <algorithm>
#include <reel/engine/compile/compile.hpp>
#include <reel/engine/kernels/copy.hpp>
#include <reel/engine/kernels/threads.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/transforms.hpp>
#include <reel/prob/gp/blocks.hpp>
#include <reel/prob/regression/subsets.hpp>

namespace reel::prob {
namespace {

constexpr Index max_groups = 32;
constexpr Index block_rows = 240;

void add_to(Tensors& total, const Tensors& term) {
  if (total.empty()) {
    total = term;
  } else {
    for (std::size_t i = 0; i < term.size(); ++i) total[i] += term[i];
  }
}

Tensors seeds_of(const Backward& step) {
  Tensors seeds;
  for (std::size_t i = 0; i < step.outputs.size(); ++i) {
    seeds.push_back(step.gradients[i].defined() ? step.gradients[i] : zeros_like(step.outputs[i]));
  }
  return seeds;
}

// The gradient of a sum over rows is another one, which does each block's forward work again.
class SumOverRows final : public Op {
 public:
  SumOverRows(ListMap function, Types results)
      : function_(std::move(function)), results_(std::move(results)) {}

  std::string_view name() const override { return "sum_over_rows"; }
  Types shape_rule(const Tensors& /*inputs*/) const override { return results_; }

  void run(Views inputs, Views outputs) const override {
    const Tensors all = as_tensors(inputs);
    const Tensors x = row_blocks(all[0], block_rows);
    const Tensors y = row_blocks(all[1], block_rows);
    const auto term = [&](Index block) {
      Tensors part = all;
      part[0] = x[block];
      part[1] = y[block];
      return compiled_(part);
    };
    write_outputs(sum_of_terms(std::ssize(x), term), outputs);
  }

  Tensors backward(const Backward& step) const override {
    if (step.needs(0) || step.needs(1)) return pull_back_through(function_, step);
    const Index count = std::ssize(step.inputs);
    const auto pulled = [function = function_, count](const Tensors& all) {
      const auto of_shared = [&](Tensors shared) {
        shared.insert(shared.begin(), {all[0], all[1]});
        return function(shared);
      };
      const Tensors shared(all.begin() + 2, all.begin() + count);
      return vjp(of_shared, shared, Tensors(all.begin() + count, all.end())).derivative;
    };
    Tensors inputs = step.inputs;
    Types types;
    for (Index i = 2; i < count; ++i) types.push_back(inputs[i].type());
    for (const Tensor& seed : seeds_of(step)) inputs.push_back(seed);
    Tensors parts = sum_over_rows(pulled, inputs, types);
    parts.insert(parts.begin(), 2, Tensor{});
    return parts;
  }

 private:
  ListMap function_;
  Types results_;
  Compiled<Tensors(const Tensors&)> compiled_ = compile_closure(function_, {.tile = false});
};

}  // namespace

Tensors sum_of_terms(Index count, const std::function<Tensors(Index)>& term) {
  const Index groups = std::min(count, max_groups);
  std::vector<Tensors> totals(groups);
  kernels::parallel_for(groups, [&](Index group) {
    for (Index i = group; i < count; i += groups) add_to(totals[group], term(i));
  });
  for (Index group = 1; group < groups; ++group) add_to(totals[0], totals[group]);
  return totals[0];
}

Tensors as_tensors(Views inputs) {
  Tensors copies;
  for (const View& input : inputs) copies.push_back(copy_of(input, input.dtype));
  return copies;
}

void write_outputs(const Tensors& results, Views outputs) {
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    kernels::convert(results[i].contents().view, outputs[i]);
  }
}

Tensors pull_back_through(const ListMap& function, const Backward& step) {
  return vjp(function, step.inputs, seeds_of(step)).derivative;
}

Tensors sum_over_rows(const ListMap& function, const Tensors& inputs, const Types& results) {
  if (inputs[0].shape(0) <= block_rows) return function(inputs);
  return call(std::make_shared<SumOverRows>(function, results), inputs);
}

}  // namespace reel::prob
