// Under mpirun, before tiling. What `tile` does for blocks of rows, this does for ranks, and by the
// same splits. The rows of a tensor that was given to `spread_rows` are dealt out, and each step
// that can works on this rank's share. A value is then one of three things:
//
//   whole     every rank has all of it, such as a weight or a random mask;
//   cut       each rank has some of its rows;
//   partial   each rank has a term of it, such as a gradient.
//
// A value that is needed whole is summed over the ranks, after padding with zeros if it was cut.
// Sums that do not wait for each other share an all-reduce, so a plain training step has just one.
// Nothing is assumed of the function: batch norm, or a loss over pairs of rows, only needs more.
#include <algorithm>
#include <map>
#include <reel/engine/compile/spread.hpp>
#include <reel/engine/kernels/copy.hpp>
#include <reel/engine/kernels/memory.hpp>
#include <reel/engine/ops/views.hpp>
#include <reel/engine/ranks/ranks.hpp>
#include <reel/engine/ranks/sum.hpp>
#include <utility>

namespace reel::compiler {
namespace {

// An axis may hold several places for each row, as it does once rows and time steps are flattened.
struct Cut {
  int axis = -1;
  Index rows = 0;  // of all the ranks; 0 for a value that is not cut

  Index start(const Shape& whole, int rank) const {
    return rows * rank / rank_count() * (whole[axis] / rows);
  }
  Shape share(const Shape& whole) const {
    return whole.with(axis, start(whole, this_rank() + 1) - start(whole, this_rank()));
  }
  auto operator<=>(const Cut&) const = default;
};

// These two exist only in graphs, so they need no rules.
template <class Base>
class ShareOp : public Base {
 public:
  ShareOp(const Cut& cut, const Shape& whole)
      : axis_(cut.axis), start_(cut.start(whole, this_rank())) {}
  Types shape_rule(const Tensors& /*inputs*/) const override { return {}; }
  Tensors backward(const Backward& /*step*/) const override { return {}; }

 protected:
  Index offset_in(const View& whole) const { return start_ * whole.strides[axis_]; }

 private:
  int axis_;
  Index start_;
};

struct TakeShare final : ShareOp<ViewOp> {
  using ShareOp::ShareOp;
  std::string_view name() const override { return "take_share"; }
  std::optional<Window> window(const View& input, const Shape& /*shape*/) const override {
    return Window{input.strides, offset_in(input)};
  }
};

struct PadShare final : ShareOp<Op> {
  using ShareOp::ShareOp;
  std::string_view name() const override { return "pad_share"; }
  bool accepts_strides() const override { return true; }
  void run(Views inputs, Views outputs) const override {
    const View& whole = outputs[0];
    void* start = kernels::offset_by(whole.data, offset_in(whole) * size_of(whole.dtype));
    kernels::fill_with_zeros(whole);
    kernels::copy(inputs[0], {inputs[0], whole.strides, start});
  }
};

// The graph's values go on standing for whole tensors, and shares and terms get new numbers.
class Spreader {
 public:
  explicit Spreader(Graph& graph) : graph_(graph), held_(graph.values.size()) {}

  void add(const Step& step) {
    if (step.op == spread_rows_op()) {
      const int x = step.inputs[0];
      const Cut cut{0, graph_.shape(x)[0]};
      if (cut.rows >= rank_count() && held_[x].cut != cut) {
        held_[step.outputs[0]] = {cut, share_of(x, cut), whole(x)};
        return;
      }
    }
    const auto [split, rows] = choose_split(step);
    Step own = step;
    for (std::size_t i = 0; i < step.inputs.size(); ++i) {
      const bool is_cut = rows > 0 && split.inputs[i] != Split::whole;
      own.inputs[i] =
          is_cut ? share_of(step.inputs[i], {split.inputs[i], rows}) : whole(step.inputs[i]);
    }
    for (std::size_t i = 0; rows > 0 && i < step.outputs.size(); ++i) {
      const Cut cut = split.outputs[i] == Split::summed ? Cut{} : Cut{split.outputs[i], rows};
      own.outputs[i] = new_part(step.outputs[i], cut);
      held_[step.outputs[i]] = {cut, own.outputs[i]};
    }
    emit(std::move(own));
  }

  void finish() {
    for (int& output : graph_.outputs) output = whole(output);
    for (auto& [number, round] : rounds_) {
      graph_.steps.insert(graph_.steps.end(), round.steps.begin(), round.steps.end());
      if (!round.sum.inputs.empty()) graph_.steps.push_back(round.sum);
    }
    graph_.drop_dead_steps();
  }

 private:
  // The split that leaves most numbers where they are, and its rows; 0 if no split suits any.
  std::pair<Split, Index> choose_split(const Step& step) const {
    std::pair<Split, Index> best;
    Index most_kept = 0;
    const Types inputs = graph_.types(step.inputs);
    const Types outputs = graph_.types(step.outputs);
    for (const Split& split : step.op->splits(inputs, outputs)) {
      std::map<Index, Index> kept;  // by the number of rows
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        const Cut& cut = held_[step.inputs[i]].cut;
        if (cut.rows > 0 && cut.axis == split.inputs[i]) kept[cut.rows] += inputs[i].bytes();
      }
      for (const auto& [rows, bytes] : kept) {
        if (bytes <= most_kept || !divides(rows, inputs, split.inputs) ||
            !divides(rows, outputs, split.outputs))
          continue;
        best = {split, rows};
        most_kept = bytes;
      }
    }
    return best;
  }

  static bool divides(Index rows, const Types& types, const Ids& axes) {
    for (std::size_t i = 0; i < types.size(); ++i) {
      if (axes[i] >= 0 && types[i].shape[axes[i]] % rows != 0) return false;
    }
    return true;
  }

  int share_of(int value, const Cut& cut) {
    if (held_[value].cut == cut) return held_[value].part;
    const auto [found, is_new] = shares_.try_emplace({value, cut});
    if (is_new) {
      found->second = new_part(value, cut);
      emit(
          {std::make_shared<TakeShare>(cut, graph_.shape(value)), {whole(value)}, {found->second}});
    }
    return found->second;
  }

  int whole(int value) {
    Held& held = held_[value];
    if (held.part < 0) return value;
    if (held.whole >= 0) return held.whole;
    int term = held.part;
    if (held.cut.rows > 0) {
      term = new_part(value, {});
      emit({std::make_shared<PadShare>(held.cut, graph_.shape(value)), {held.part}, {term}});
    }
    Step& sum = rounds_[round_of_[term]].sum;
    sum.inputs.push_back(term);
    sum.outputs.push_back(value);
    round_of_[value] = round_of_[term] + 1;
    return held.whole = value;
  }

  int new_part(int value, const Cut& cut) {
    Value part{.type = graph_.values[value].type, .label = graph_.values[value].label};
    if (cut.rows > 0) part.type.shape = cut.share(part.type.shape);
    return graph_.add_value(part);
  }

  // A step runs in the first round that has all its inputs.
  void emit(Step step) {
    int round = 0;
    for (int input : step.inputs) round = std::max(round, round_of_[input]);
    for (int output : step.outputs) round_of_[output] = round;
    rounds_[round].steps.push_back(std::move(step));
  }

  struct Held {
    Cut cut;
    int part = -1;  // this rank's share or term, if the value was not made whole
    int whole = -1;
  };
  struct Round {
    std::vector<Step> steps;
    Step sum{sum_over_ranks_op(), {}, {}};  // which ends it
  };

  Graph& graph_;
  std::vector<Held> held_;
  std::map<std::pair<int, Cut>, int> shares_;  // taken from whole values
  std::map<int, int> round_of_;
  std::map<int, Round> rounds_;
};

}  // namespace

bool calls_spread_rows(const Graph& graph) {
  return std::ranges::count(graph.steps, spread_rows_op(), &Step::op) > 0;
}

void spread(Graph& graph) {
  Tensors constants;  // among them all that the function captured
  for (const Value& value : graph.values) {
    if (value.constant.defined()) constants.push_back(value.constant);
  }
  require_same_on_ranks("compile", constants);
  graph.drop_dead_steps();
  Spreader spreader(graph);
  for (const Step& step : std::exchange(graph.steps, {})) spreader.add(step);
  spreader.finish();
}

}  // namespace reel::compiler
