#include <atomic>
#include <reel/engine/backward.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/ops/creation.hpp>
#include <reel/engine/ops/views.hpp>
#include <reel/engine/tape.hpp>
#include <utility>

namespace reel {
namespace {

thread_local Recording* open_recording = nullptr;
std::atomic<std::uint64_t> last_serial = 0;

// y = x. It has no settings(), so `compile` never merges two watches of one tensor.
class Watch : public Identity {
  std::string_view name() const override { return "watch"; }
};

}  // namespace

Recording* Recording::current() { return open_recording; }

void Recording::clear() {
  serial = ++last_serial;
  nodes.clear();
  values = 0;
}

void Recording::append(const OpPointer& op, Tensors inputs, const Tensors& outputs) {
  for (const Tensor& output : outputs) {
    output.contents().origin = {.tape = serial, .node = std::ssize(nodes), .value = values++};
  }
  nodes.push_back({op, std::move(inputs), outputs});
}

Tape::Tape() : recording_(open_recording) {
  if (!recording_) {
    owned_ = std::make_unique<Recording>();
    owned_->clear();
    open_recording = recording_ = owned_.get();
  }
  first_node_ = std::ssize(recording_->nodes);
}

Tape::~Tape() {
  if (owned_) open_recording = nullptr;
}

Tensor Tape::watch(const Tensor& x) {
  if (!is_floating(x.dtype())) fail("watch", "needs floats, got {}. Is a cast missing?", x.type());
  const OpPointer op = std::make_shared<Watch>();
  Tensor watched = call_one(op, x);
  // `call` has recorded it already if x was on the tape, as in a nested derivative.
  if (!recording_->holds(watched)) recording_->append(op, {x}, {watched});
  return watched;
}

bool is_watch(const Node& node) {
  const Op& op = *node.op;
  return &typeid(op) == &typeid(Watch);  // comparing the objects would compare their names
}

Tensor Tape::gradient(const Tensor& y, const Tensor& x) { return gradient(y, Tensors{x})[0]; }

Tensors Tape::gradient(const Tensor& y, const Tensors& xs, After after) {
  if (y.size() != 1 || !is_floating(y.dtype())) {
    fail("gradient", "needs a result that is one float, got {}. Sum it, or use `jacobian`.",
         y.type());
  }
  return pull_back({y}, {ones_like(y)}, xs, after);
}

Tensors Tape::pull_back(const Tensors& outputs, const Tensors& seeds, const Tensors& inputs,
                        After after) {
  std::optional<Untaped> untaped;
  if (owned_ && after != After::differentiate) untaped.emplace();
  const bool closing = owned_ && after == After::close;
  Tensors gradients;
  try {
    gradients = sweep(*recording_, outputs, seeds, inputs, closing);
  } catch (...) {
    if (closing) recording_->clear();  // half of a tape would give wrong gradients
    throw;
  }
  if (closing) recording_->clear();
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!gradients[i].defined()) gradients[i] = zeros_like(inputs[i]);
  }
  return gradients;
}

// Forward mode needs no rules of its own. A sweep computes g = J' v, which is linear in its seed
// v. So the gradient of g . tangent with respect to v is J tangent, whatever the value of v.
Tensors Tape::push_forward(const Tensors& inputs, const Tensors& tangents, const Tensors& outputs) {
  Tensors seeds;
  for (const Tensor& output : outputs) seeds.push_back(watch(zeros_like(output)));
  const Tensors gradients = pull_back(outputs, seeds, inputs);  // g = J' v
  return pull_back(gradients, tangents, seeds);
}

Untaped::Untaped() : hidden_(std::exchange(open_recording, nullptr)) {}
Untaped::~Untaped() { open_recording = hidden_; }

}  // namespace reel
