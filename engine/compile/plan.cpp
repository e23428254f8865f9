// Pass 4. A buffer's slot is free again after the last call that reads it. The slot freed most
// recently is handed out first, because it is the likeliest to be in cache.
#include <algorithm>
#include <map>
#include <memory>
#include <reel/engine/compile/fences.hpp>
#include <reel/engine/compile/layout.hpp>
#include <reel/engine/compile/plan.hpp>
#include <reel/engine/kernels/memory.hpp>
#include <utility>

namespace reel::compiler {
namespace {

class Arena {
 public:
  struct Slot {
    Index offset = 0;
    Index bytes = 0;
  };

  Slot take(Index wanted) {
    // Slots a whole number of pages apart would compete for the same cache sets.
    Index bytes = kernels::round_up(wanted, kernels::cache_line);
    if (bytes > 0 && bytes % 2048 == 0) bytes += 2 * kernels::cache_line;
    const auto fit = free_.lower_bound(bytes);
    if (fit == free_.end() || fit->first > 2 * bytes)
      return {std::exchange(bytes_, bytes_ + bytes), bytes};
    const Slot slot{fit->second, fit->first};
    free_.erase(fit);
    return slot;
  }
  void give_back(const Slot& slot) {
    free_.emplace_hint(free_.lower_bound(slot.bytes), slot.bytes, slot.offset);
  }
  Index bytes() const { return bytes_; }

 private:
  std::multimap<Index, Index> free_;  // offsets by size
  Index bytes_ = 0;
};

Ids last_steps(const Layout& layout) {
  Ids last(layout.buffer_bytes.size(), -1);
  for (int s = 0; s < std::ssize(layout.steps); ++s) {
    for (const auto* places : {&layout.steps[s].inputs, &layout.steps[s].outputs}) {
      for (const Place& place : *places) {
        if (place.buffer >= 0) last[place.buffer] = s;
      }
    }
  }
  return last;
}

// Calls visit(step, slots) for each step, once its outputs have slots.
template <class Visit>
void assign_slots(const Layout& layout, bool reuse, Arena& arena, const Visit& visit) {
  Ids last = last_steps(layout);
  std::vector<Arena::Slot> slots(layout.buffer_bytes.size());
  for (int s = 0; s < std::ssize(layout.steps); ++s) {
    const PlacedStep& step = layout.steps[s];
    for (const Place& output : step.outputs)
      slots[output.buffer] = arena.take(layout.buffer_bytes[output.buffer]);
    visit(step, slots);
    for (const auto* places : {&step.inputs, &step.outputs}) {
      for (const Place& place : *places) {
        if (!reuse || place.buffer < 0 || last[place.buffer] != s) continue;
        arena.give_back(slots[place.buffer]);
        last[place.buffer] = -1;
      }
    }
  }
}

// Any op can be bound: its views are kept, and given their addresses on each call.
kernels::BoundKernel bind_step(const Step& step, std::vector<View> views) {
  const std::size_t input_count = step.inputs.size();
  if (const auto* bindable = step.as<kernels::Bindable>()) {
    return bindable->bind(Views(views).first(input_count), Views(views).subspan(input_count));
  }
  const auto scratch_bytes = static_cast<Index>(views.size() * sizeof(View));
  return {[op = step.op, views = std::move(views), input_count](void* const* data) {
            const std::span own(static_cast<View*>(data[views.size()]), views.size());
            std::uninitialized_copy(views.begin(), views.end(), own.begin());
            for (std::size_t i = 0; i < own.size(); ++i) own[i].data = data[i];
            op->run(own.first(input_count), own.subspan(input_count));
          },
          scratch_bytes};
}

}  // namespace

Plan::Plan(const Graph& graph, Views inputs, Views outputs, bool reuse)
    : input_count_(static_cast<int>(inputs.size())),
      arena_base_(static_cast<int>(inputs.size() + outputs.size())) {
  const Layout layout = lay_out(graph, inputs, outputs);
  last_calls_ = last_steps(layout);
  for (const Value& value : graph.values) {
    if (value.constant.defined()) constants_.push_back(value.constant);
  }

  // The arena starts with the table in which `replay` passes a call its addresses.
  Arena arena;
  Index most_addresses = 0;
  for (const PlacedStep& step : layout.steps) {
    most_addresses =
        std::max(most_addresses, std::ssize(step.inputs) + std::ssize(step.outputs) + 1);
  }
  arena.take(most_addresses * Index{sizeof(void*)});

  assign_slots(layout, reuse, arena, [&](const PlacedStep& placed, const auto& slots) {
    if (may_throw(placed.step)) last_that_may_throw_ = std::ssize(calls_);
    Call& call = calls_.emplace_back(Call{.step = placed.step});
    call.views.reserve(placed.inputs.size() + placed.outputs.size());
    call.addresses.reserve(call.views.capacity() + 1);
    for (const auto* places : {&placed.inputs, &placed.outputs}) {
      for (const auto& [buffer, offset, view] : *places) {
        call.views.push_back(view);
        call.addresses.push_back(buffer < arena_base_
                                     ? Address{buffer, offset, buffer < 0 ? view.data : nullptr}
                                     : Address{arena_base_, slots[buffer].offset + offset});
      }
    }
    call.kernel = bind_step(placed.step, call.views);
    const Arena::Slot scratch = arena.take(call.kernel.scratch_bytes);
    call.addresses.push_back({arena_base_, scratch.offset});
    arena.give_back(scratch);
  });
  arena_bytes_ = arena.bytes();
  add_fences(*this, arena_base_);
}

bool Plan::can_overwrite(int input, int output) const {
  const int base = input_count_ + output;
  const int last_read = last_calls_[input];
  const auto writes = [&](const Address& address) { return address.base == base; };
  const auto writer = std::ranges::find_if(
      calls_, [&](const Call& call) { return std::ranges::any_of(call.addresses, writes); });
  if (writer - calls_.begin() <= last_that_may_throw_) return false;
  if (writer - calls_.begin() != last_read) return writer - calls_.begin() > last_read;

  // One call does both, so it must read each element just where it will write it.
  const auto* bindable = writer->step.as<kernels::Bindable>();
  const auto inputs = static_cast<int>(writer->step.inputs.size());
  const auto written =
      static_cast<int>(std::ranges::find_if(writer->addresses, writes) - writer->addresses.begin());
  for (int i = 0; i < inputs; ++i) {
    if (writer->addresses[i].base != input) continue;
    const bool aligned = writer->addresses[i].offset == 0 &&
                         writer->views[i].shape == writer->views[written].shape &&
                         writer->views[i].is_dense();
    if (!bindable || !aligned || !bindable->can_overwrite(i, written - inputs)) return false;
  }
  return true;
}

Index live_bytes(const Graph& graph) {
  Arena arena;
  assign_slots(lay_out(graph, graph.dense_views(graph.inputs), graph.dense_views(graph.outputs)),
               true, arena, [](const PlacedStep& /*step*/, const auto& /*slots*/) {});
  return arena.bytes();
}

}  // namespace reel::compiler
