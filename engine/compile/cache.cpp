#include <algorithm>
#include <mutex>
#include <reel/engine/compile/cache.hpp>
#include <reel/engine/compile/program.hpp>
#include <reel/engine/compile/record.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/kernels/machine.hpp>
#include <reel/engine/kernels/threads.hpp>
#include <reel/engine/ops/creation.hpp>
#include <reel/engine/ranks/ranks.hpp>
#include <reel/engine/tape.hpp>

namespace reel::compiler {
namespace {

// The last setting of every recording: one made for all the ranks does not serve a rank alone.
char sharing() { return rank_count() > 1 ? 1 : 0; }

}  // namespace

Entry::Entry(const Leaves& copies, const Traced& function, const CompileOptions& options,
             bool allow_captures)
    : settings_(copies.settings.begin(), copies.settings.end()),
      machine_(thread_count(), simd_target()) {
  settings_.push_back(sharing());
  Types types;
  for (const Tensor* leaf : copies.tensors) types.push_back(leaf->type());
  const auto flat_function = [&](const Tensors& inputs) {
    for (std::size_t i = 0; i < inputs.size(); ++i) *copies.tensors[i] = inputs[i];
    Leaves after;
    Leaves results;
    function(after, results, result_);
    if (after.settings != copies.settings) {
      fail<NotRecordable>("compile",
                          "the function changed a plain number or a size in its state, which a "
                          "replay would not do. Keep counters in tensors, and create state first.");
    }
    Tensors outputs;
    for (const Tensor* result : results.tensors) outputs.push_back(*result);
    for (std::size_t leaf : after.state) {
      if (&after.tensors[leaf]->contents() == &inputs[leaf].contents()) continue;
      updates_.push_back({leaf, false});
      outputs.push_back(*after.tensors[leaf]);
    }
    return outputs;
  };
  program_ = std::make_shared<Program>(record(flat_function, types, allow_captures), options);

  const Graph& graph = program_->graph();
  auto output = static_cast<int>(graph.outputs.size() - updates_.size());
  for (auto& [leaf, in_place] : updates_) {
    in_place = types[leaf] == graph.values[graph.outputs[output]].type &&
               program_->plan().can_overwrite(static_cast<int>(leaf), output);
    ++output;
  }
}

bool Entry::matches(const Leaves& arguments) const {
  const Graph& graph = program_->graph();
  const auto same_type = [&](const Tensor* leaf, int input) {
    return leaf->type() == graph.values[input].type;
  };
  return settings_.back() == sharing() &&
         std::equal(arguments.settings.begin(), arguments.settings.end(), settings_.begin(),
                    settings_.end() - 1) &&
         std::ranges::equal(arguments.tensors, graph.inputs, same_type) &&
         machine_.first == thread_count() && machine_.second == simd_target();
}

void Entry::replay(const Leaves& arguments, const Leaves& results) const {
  const Graph& graph = program_->graph();
  kernels::PooledVector<Tensor> operands;
  operands.reserve(graph.inputs.size() + graph.outputs.size());
  for (const Tensor* leaf : arguments.tensors) {
    const View& view = leaf->has_numbers() ? leaf->contents().view : leaf->view();
    const bool usable =
        view.is_dense() || !program_->plan().reads(static_cast<int>(operands.size()));
    operands.push_back(usable ? *leaf : copy_of(view, view.dtype));
  }
  // The recording gave each argument its own handle, so one would not see the other change.
  for (std::size_t leaf : arguments.state) {
    if (operands[leaf].is_held_only_by(2)) continue;
    if (std::ranges::count(arguments.tensors, arguments.tensors[leaf]) == 1) continue;
    fail("compile", "one tensor is passed twice, once as state (`T&`). Pass a copy as the other.");
  }
  const auto output_type = [&] {
    return graph.values[graph.outputs[operands.size() - graph.inputs.size()]].type;
  };
  for (std::size_t i = 0; i < results.tensors.size(); ++i)
    operands.push_back(Tensor::allocate(output_type()));
  for (const auto& [leaf, in_place] : updates_) {
    // The two handles are the caller's and the one in `operands`. Any other keeps its snapshot.
    const bool reuse = in_place && operands[leaf].is_held_only_by(2);
    operands.push_back(reuse ? operands[leaf] : Tensor::allocate(output_type()));
  }

  kernels::PooledVector<void*> data(operands.size() + 1);
  for (std::size_t i = 0; i < operands.size(); ++i) data[i] = operands[i].contents().view.data;
  program_->run(data.data());

  auto output = operands.begin() + std::ssize(graph.inputs);
  for (Tensor* result : results.tensors) *result = std::move(*output++);
  for (const Update& update : updates_) *arguments.tensors[update.leaf] = std::move(*output++);
}

struct Cache::Shared {
  static constexpr std::size_t capacity = 16;
  std::mutex mutex;
  std::vector<std::shared_ptr<const Entry>> entries;  // the most recent first
  Index recordings = 0;
  std::string eager_reason;
};

Cache::Cache() : shared_(std::make_shared<Shared>()) {}

std::shared_ptr<const Entry> Cache::find(const Leaves& arguments) const {
  const std::lock_guard lock(shared_->mutex);
  auto& entries = shared_->entries;
  const auto found =
      std::ranges::find_if(entries, [&](const auto& entry) { return entry->matches(arguments); });
  if (found == entries.end()) return nullptr;
  std::rotate(entries.begin(), found, found + 1);
  return entries.front();
}

void Cache::insert(std::shared_ptr<const Entry> entry) const {
  const std::lock_guard lock(shared_->mutex);
  if (shared_->entries.size() == Shared::capacity) shared_->entries.pop_back();
  shared_->entries.insert(shared_->entries.begin(), std::move(entry));
  ++shared_->recordings;
}

Index Cache::recordings() const {
  const std::lock_guard lock(shared_->mutex);
  return shared_->recordings;
}

std::string Cache::eager_reason() const {
  const std::lock_guard lock(shared_->mutex);
  return shared_->eager_reason;
}

void Cache::give_up(const std::string& reason) const {
  const std::lock_guard lock(shared_->mutex);
  shared_->eager_reason = reason;
}

bool Cache::has_given_up() const {
  const std::lock_guard lock(shared_->mutex);
  return !shared_->eager_reason.empty();
}

bool must_run_eagerly() { return Recording::current() != nullptr || NanCheck::is_on(); }

}  // namespace reel::compiler
