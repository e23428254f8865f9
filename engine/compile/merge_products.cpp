// Pass 2. A B + C D + bias becomes one step, whose totals stay in registers. A weight
// that is used several times has a gradient of just this form.
#include <algorithm>
#include <bit>
#include <map>
#include <reel/engine/compile/merged_ops.hpp>
#include <reel/engine/compile/passes.hpp>
#include <reel/engine/kernels/gemm.hpp>
#include <reel/engine/ops/arithmetic_rules.hpp>
#include <reel/engine/ops/matmul.hpp>
#include <reel/engine/ops/views.hpp>

namespace reel::compiler {
namespace {

class ProductMerger {
 public:
  explicit ProductMerger(Graph& graph)
      : graph_(graph),
        producers_(graph.producers()),
        uses_(graph.use_counts()),
        steps_(std::move(graph.steps)),
        is_stored_(graph.values.size()),
        has_product_(graph.values.size()) {}

  void run() {
    std::vector<bool> inside_a_sum(graph_.values.size());
    for (int output : graph_.outputs) is_stored_[output] = true;
    for (const Step& step : steps_) {
      has_product_[step.outputs[0]] =
          step.as<Matmul>() || (step.as<Elementwise<Add>>() &&
                                (has_product_[step.inputs[0]] || has_product_[step.inputs[1]]));
      for (int input : step.inputs) {
        inside_a_sum[input] =
            step.as<Elementwise<Add>>() && absorbed<Elementwise<Add>>(input, step);
        if (!step.as<ElementwiseOp>()) is_stored_[input] = true;
      }
    }
    graph_.steps.clear();
    for (const Step& step : steps_) {
      const bool ends_a_sum = step.as<Elementwise<Add>>() && !inside_a_sum[step.outputs[0]];
      if (ends_a_sum && merge(step)) continue;
      graph_.steps.push_back(step);
      if (step.as<Matmul>()) graph_.steps.back().op = the_op<SumOfProducts>();
    }
    graph_.drop_dead_steps();
  }

 private:
  // The step of that kind which made `value` for `sum` alone, if there is one. A bracket with no
  // product in it stays whole, since its terms may cancel.
  template <class Kind>
  const Step* absorbed(int value, const Step& sum) const {
    const bool own = has_product_[value] && uses_[value] == 1 &&
                     graph_.shape(value) == graph_.shape(sum.outputs[0]);
    return own && steps_[producers_[value]].as<Kind>() ? &steps_[producers_[value]] : nullptr;
  }

  Ids terms_of(const Step& sum) const {
    Ids terms;
    for (Ids pending = {sum.inputs[1], sum.inputs[0]}; !pending.empty();) {
      const int value = pending.back();
      pending.pop_back();
      if (const Step* inner = absorbed<Elementwise<Add>>(value, sum)) {
        pending.insert(pending.end(), inner->inputs.rbegin(), inner->inputs.rend());
      } else {
        terms.push_back(value);
      }
    }
    return terms;
  }

  // With an addend a product can no longer be tiled along its depth, so a deep one takes none. Nor
  // is a whole array worth taking from element-wise readers, which add it on their way.
  bool takes_addend(const Ids& factors, int addend, int sum) const {
    const Shape& shape = graph_.shape(sum);
    const auto [least, most] = std::minmax({shape[shape.rank() - 2], shape[shape.rank() - 1]});
    if (graph_.shape(addend) != shape) return depth_of(factors[0]) <= most;
    return is_stored_[sum] && depth_of(factors[0]) <= least;
  }

  Index depth_of(int left) const { return graph_.shape(left)[graph_.shape(left).rank() - 1]; }

  int emit(const OpPointer& op, const Ids& inputs, Type type) {
    graph_.steps.push_back({op, inputs, {graph_.add_value(type)}});
    return graph_.steps.back().outputs[0];
  }

  bool merge(const Step& sum) {
    std::vector<Ids> products;  // the operands of each new step
    std::map<Index, std::size_t> open_by_depth;
    Ids others;
    const Ids terms = terms_of(sum);
    for (int term : terms) {
      const Step* product = absorbed<Matmul>(term, sum);
      if (!product) {
        others.push_back(term);
        continue;
      }
      const auto [open, fresh] =
          open_by_depth.emplace(depth_of(product->inputs[0]), products.size());
      if (fresh) products.emplace_back();
      Ids& operands = products[open->second];
      operands.insert(operands.end(), product->inputs.begin(), product->inputs.end());
      if (operands.size() / 2 == kernels::Gemm::max_terms) open_by_depth.erase(open);
    }
    const Type type = graph_.values[sum.outputs[0]].type;
    if (products.size() == 1 && others.size() == 1 &&
        takes_addend(products[0], others[0], sum.outputs[0])) {
      products[0].push_back(others[0]);
      others.clear();
    }
    if (products.size() + others.size() == terms.size()) return false;

    int total = emit(the_op<SumOfProducts>(), products[0], type);
    for (const Ids& operands : std::span(products).subspan(1)) {
      total = emit(sum.op, {total, emit(the_op<SumOfProducts>(), operands, type)}, type);
    }
    for (int other : others) total = emit(sum.op, {total, other}, type);
    graph_.steps.back().outputs = sum.outputs;
    return true;
  }

  Graph& graph_;
  const Ids producers_;
  const Ids uses_;
  const std::vector<Step> steps_;
  std::vector<bool> is_stored_;    // for a reader that is not element-wise
  std::vector<bool> has_product_;  // it is a product, or has one as a term
};

// A regression multiplies a tall constant X by a vector, and X' by another. Both run along X's
// columns, so a copy that keeps each column together fills every vector lane in both.
void store_tall_constants_by_column(Graph& graph) {
  constexpr Index most_columns = 64;
  constexpr Index most_copied = Index{1} << 22;
  Ids other_uses = graph.use_counts();
  for (const Step& step : graph.steps) {
    const Shape& result = graph.shape(step.outputs[0]);
    if (!step.as<Matmul>() || result.rank() != 2 || std::min(result[0], result[1]) > 1) continue;
    for (const int input : step.inputs) --other_uses[input];
  }
  std::map<std::array<std::intptr_t, 4>, std::pair<Tensor, Tensor>> copies;  // beside the original
  for (std::size_t id = 0; id < graph.values.size(); ++id) {
    Tensor& constant = graph.values[id].constant;
    if (!constant.defined() || constant.rank() != 2 || other_uses[id] > 0) continue;
    const bool is_tall = constant.shape(0) > constant.shape(1);
    const Tensor wide = is_tall ? transpose(constant) : constant;
    const View& view = wide.contents().view;
    if (view.strides[0] != 1 || view.shape[0] > most_columns || view.shape[1] < 4 * view.shape[0] ||
        wide.size() > most_copied) {
      continue;
    }
    auto& [original, copy] = copies[{std::bit_cast<std::intptr_t>(view.data), view.shape[0],
                                     view.shape[1], view.strides[1]}];
    if (!copy.defined()) std::tie(original, copy) = std::pair{wide, dense(wide)};
    constant = is_tall ? transpose(copy) : copy;
  }
}

}  // namespace

void merge_products(Graph& graph) {
  store_tall_constants_by_column(graph);
  ProductMerger(graph).run();
}

}  // namespace reel::compiler
