// A W + c B W = (A + c B) W, which saves a product. If A and B then have no other reader, the new
// sum can be factored in its turn, and so on down the layers of a network. That is how u_t - c u_xx
// or a Laplacian comes to cost one chain of products, and not one for each of its terms.
#include <algorithm>
#include <cfloat>
#include <deque>
#include <map>
#include <queue>
#include <reel/engine/compile/multiples.hpp>
#include <reel/engine/compile/passes.hpp>
#include <reel/engine/ops/matmul.hpp>
#include <reel/engine/ops/view_rules.hpp>

namespace reel::compiler {
namespace {

using Sum = std::vector<Multiple>;

bool is_sum(const Step& step) {
  return step.as<Elementwise<Add>>() || step.as<Elementwise<Subtract>>();
}

// Moves each step that is needed earlier to just before its first reader.
void sort_steps(Graph& graph) {
  const Ids producers = graph.producers();
  std::vector<bool> is_placed(graph.steps.size());
  const auto waits_for = [&](int input) {
    return producers[input] >= 0 && !is_placed[producers[input]];
  };
  std::vector<Step> sorted;
  for (int first = 0; first < std::ssize(graph.steps); ++first) {
    for (Ids path{first}; !path.empty() && !is_placed[first];) {
      Step& step = graph.steps[path.back()];
      if (const auto input = std::ranges::find_if(step.inputs, waits_for);
          input != step.inputs.end()) {
        path.push_back(producers[*input]);
      } else {
        is_placed[path.back()] = true;
        path.pop_back();
        sorted.push_back(std::move(step));
      }
    }
  }
  graph.steps = std::move(sorted);
}

// A term of a sum, seen as `weight` times a product of something shared and `other`.
struct Member {
  std::size_t term;
  int side;  // of the shared operand
  int other;
  double weight;
};

class Factorer {
 public:
  explicit Factorer(Graph& graph)
      : graph_(graph),
        steps_(graph.steps.begin(), graph.steps.end()),
        producers_(graph.producers()),
        uses_(graph.use_counts()),
        places_(producers_),
        examined_(graph.values.size()),
        has_product_(graph.values.size()) {}

  // From the last sum to the first, so that a value's readers have been rewritten before it is.
  void run() {
    for (const Step& step : steps_) {
      note_products(step);
      if (is_sum(step) && is_floating(type_of(step.outputs[0]).dtype)) enqueue(step.outputs[0]);
    }
    while (!pending_.empty()) {
      const int sum = pending_.top().second;
      pending_.pop();
      if (uses_[sum] > 0 && !examined_[sum]) factor(sum);
    }
    if (steps_.size() == graph_.steps.size()) return;
    graph_.steps.assign(steps_.begin(), steps_.end());
    sort_steps(graph_);
    graph_.drop_dead_steps();
  }

 private:
  Type type_of(int value) const { return graph_.values[value].type; }
  const Step* maker(int value) const {
    return producers_[value] < 0 ? nullptr : &steps_[producers_[value]];
  }
  void enqueue(int sum) { pending_.emplace(places_[sum], sum); }

  void note_products(const Step& step) {
    const auto has_product = [&](int input) { return bool{has_product_[input]}; };
    const auto is_product = [&](int input) { return maker(input) && maker(input)->as<Matmul>(); };
    const bool is_linear = is_sum(step) || as_multiple(graph_, step);
    has_product_[step.outputs[0]] =
        step.as<Matmul>() || (is_linear && std::ranges::any_of(step.inputs, has_product)) ||
        (step.as<Elementwise<Multiply>>() && std::ranges::any_of(step.inputs, is_product));
  }

  Multiple unscaled(int value) const {
    Multiple multiple{value};
    while (const Step* step = maker(multiple.base)) {
      const std::optional<Multiple> inner = as_multiple(graph_, *step);
      if (!inner || !std::isnormal(inner->factor * multiple.factor)) break;
      multiple = {inner->base, inner->factor * multiple.factor};
    }
    return multiple;
  }

  // Opens the sums and scalings that only this sum reads. A bracket with no product in it stays
  // whole: in A W + B W + (t - t0), adding t on its own could round the products away.
  Sum terms_of(int sum) {
    Sum terms;
    for (Sum unopened{{sum}}; !unopened.empty();) {
      const auto [value, weight] = unopened.back();
      unopened.pop_back();
      const bool is_own = value == sum || (uses_[value] == 1 && type_of(value) == type_of(sum));
      const Step* step = is_own ? maker(value) : nullptr;
      const std::optional<Multiple> inner = step ? as_multiple(graph_, *step) : std::nullopt;
      if (inner && is_moderate(inner->factor * weight)) {
        unopened.push_back({inner->base, inner->factor * weight});
      } else if (step && is_sum(*step) && has_product_[value]) {
        examined_[value] = true;
        unopened.push_back({step->inputs[1], step->as<Elementwise<Add>>() ? weight : -weight});
        unopened.push_back({step->inputs[0], weight});
      } else {
        terms.push_back({value, weight});
      }
    }
    return terms;
  }

  // The products among the terms, by what they share. Factoring s a + s b saves nothing in itself,
  // so that is done only where a and b are products with one matrix.
  std::map<std::array<int, 3>, std::vector<Member>> groups_in(const Sum& terms, int sum) const {
    std::map<std::array<int, 3>, std::vector<Member>> groups;
    for (std::size_t term = 0; term < terms.size(); ++term) {
      const auto [value, weight] = terms[term];
      const Step* product = maker(value);
      if (!product || uses_[value] > 1 || type_of(value) != type_of(sum)) continue;
      const bool is_matmul = product->as<Matmul>() != nullptr;
      for (int side = 0; side < 2 && (is_matmul || product->as<Elementwise<Multiply>>()); ++side) {
        const int other = product->inputs[1 - side];
        const Step* source = maker(other);
        if (!is_matmul && (!source || !source->as<Matmul>() || other == product->inputs[side]))
          continue;
        const Multiple shared = unscaled(product->inputs[side]);
        groups[{shared.base, is_matmul ? side : -1, is_matmul ? -1 : source->inputs[1]}].push_back(
            {term, side, other, weight * shared.factor});
      }
    }
    return groups;
  }

  void factor(int sum) {
    Sum terms = terms_of(sum);
    std::vector<bool> is_taken(terms.size());
    bool changed = false;
    for (auto& [shared, members] : groups_in(terms, sum)) {
      // Every reader picks the same leader, and so asks for the same combination.
      std::ranges::sort(members, std::greater{}, [&](const Member& m) { return core(m.other); });
      std::erase_if(members, [&](const Member& member) { return bool{is_taken[member.term]}; });
      if (members.size() < 2) continue;
      const Member leader = members[0];
      Sum parts;
      for (const Member& member : members) {
        const double ratio = member.weight / leader.weight;
        if (!is_moderate(ratio) || type_of(member.other) != type_of(leader.other)) continue;
        parts.push_back({member.other, ratio});
        is_taken[member.term] = true;
        if (member.term != leader.term) terms[member.term].base = -1;
      }
      if (parts.size() < 2) continue;
      Step product = *maker(terms[leader.term].base);
      product.inputs[1 - leader.side] = combination(parts);
      terms[leader.term].base = emit(product.op, product.inputs, type_of(sum));
      changed = true;
    }
    if (!changed) return;
    std::erase_if(terms, [](const Multiple& term) { return term.base < 0; });
    redefine(sum, add_up(terms));
  }

  const Transpose* transposition(int value) const {
    return maker(value) ? maker(value)->as<Transpose>() : nullptr;
  }
  int core(int value) const { return transposition(value) ? maker(value)->inputs[0] : value; }

  // The value of that sum, which is made once for all who ask. A' + c B' is (A + c B)'.
  int combination(Sum parts) {
    const Type type = type_of(parts[0].base);
    const Transpose* transpose = transposition(parts[0].base);
    const auto is_alike = [&](const Multiple& part) {
      return transposition(part.base) &&
             transposition(part.base)->setting() == transpose->setting();
    };
    if (transpose && std::ranges::all_of(parts, is_alike)) {
      const OpPointer op = maker(parts[0].base)->op;
      for (Multiple& part : parts) part.base = core(part.base);
      return emit(op, {combination(parts)}, type);
    }
    // Constants are stored in the sum's dtype, so equal ratios may have been rounded apart.
    const double tolerance = type.dtype == DType::float32 ? 4 * FLT_EPSILON : 4 * DBL_EPSILON;
    const auto same = [&](const Multiple& a, const Multiple& b) {
      return a.base == b.base && std::abs(a.factor / b.factor - 1) <= tolerance;
    };
    auto& known = combinations_[{parts[0].base, parts[1].base}];
    for (const auto& [others, value] : known) {
      if (uses_[value] > 0 && std::ranges::equal(parts, others, same)) return value;
    }
    known.emplace_back(parts, add_up(parts));
    enqueue(known.back().second);
    return known.back().second;
  }

  int add_up(const Sum& terms) {
    int total = -1;
    for (const Multiple& term : terms) {
      Type type = type_of(term.base);
      const int next =
          term.factor == 1 ? term.base : append(scaling(graph_, term, graph_.add_value(type)));
      if (total >= 0) type.shape = broadcast_shapes("add", graph_.shape(total), type.shape);
      total = total < 0 ? next : emit(the_op<Elementwise<Add>>(), {total, next}, type);
    }
    return total;
  }

  int emit(const OpPointer& op, const Ids& inputs, const Type& type) {
    return append({op, inputs, {graph_.add_value(type)}});
  }

  int append(const Step& step) {
    for (Ids* table : {&producers_, &places_}) table->resize(graph_.values.size(), -1);
    uses_.resize(graph_.values.size());
    for (auto* flags : {&examined_, &has_product_}) flags->resize(graph_.values.size());
    note_products(step);
    const int result = step.outputs[0];
    for (int input : step.inputs) {
      ++uses_[input];
      places_[result] = std::max(places_[result], places_[input]);
    }
    producers_[result] = static_cast<int>(steps_.size());
    steps_.push_back(step);
    return result;
  }

  // Gives `value` the step that made `fresh`, and forgets the reads of all that is no longer used.
  void redefine(int value, int fresh) {
    std::swap(steps_[producers_[value]].op, steps_[producers_[fresh]].op);
    std::swap(steps_[producers_[value]].inputs, steps_[producers_[fresh]].inputs);
    for (Ids unused{fresh}; !unused.empty();) {
      const Step* step = maker(unused.back());
      unused.pop_back();
      if (!step || step->outputs.size() > 1) continue;
      for (int input : step->inputs) {
        if (--uses_[input] == 0) unused.push_back(input);
      }
    }
  }

  Graph& graph_;
  std::deque<Step> steps_;  // new ones are at the end, out of order
  Ids producers_;
  Ids uses_;
  Ids places_;  // where in the old order each value could first be computed
  std::vector<bool> examined_;
  std::vector<bool> has_product_;                     // it is A W or s (A W), or has such a term
  std::priority_queue<std::pair<int, int>> pending_;  // sums, by place
  std::map<std::pair<int, int>, std::vector<std::pair<Sum, int>>> combinations_;
};

}  // namespace

void factor(Graph& graph) {
  const auto is_matmul = [](const Step& step) { return step.as<Matmul>() != nullptr; };
  if (std::ranges::count_if(graph.steps, is_matmul) >= 2) Factorer(graph).run();
}

}  // namespace reel::compiler
