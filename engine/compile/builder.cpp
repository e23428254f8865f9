#include <numeric>
#include <reel/engine/compile/builder.hpp>
#include <reel/engine/ops/arithmetic_rules.hpp>

namespace reel::compiler {
namespace {

template <class T>
void append(std::pmr::string& key, const T* values, Index count) {
  key.append(reinterpret_cast<const char*>(values), count * sizeof(T));
}

void append_identity(std::pmr::string& key, const void* object) {
  const auto address = reinterpret_cast<std::uintptr_t>(object);
  append(key, &address, 1);
}

bool commutes(const OpPointer& op) {
  return op == the_op<Elementwise<Add>>() || op == the_op<Elementwise<Multiply>>();
}

}  // namespace

// Single numbers are compared by value, and anything larger by identity.
int Builder::constant(const Tensor& tensor) {
  const View& view = tensor.contents().view;
  std::pmr::string key({'c', static_cast<char>(view.dtype), static_cast<char>(view.shape.rank())},
                       &memory_);
  if (tensor.size() == 1) {
    append(key, static_cast<const char*>(view.data), size_of(view.dtype));
  } else {
    key[0] = 't';
    append_identity(key, &tensor.contents());
  }
  const auto [found, is_new] = known_.try_emplace(std::move(key), graph_.values.size());
  if (is_new) graph_.values[graph_.add_value(tensor.type())].constant = tensor;
  return found->second;
}

Ids Builder::add(const OpPointer& op, const Ids& inputs, const Types& types) {
  std::pmr::string key("p", &memory_);
  if (const auto settings = op->settings()) {
    const Op& object = *op;
    key[0] = 's';
    append(key, settings->c_str(), std::ssize(*settings) + 1);
    append_identity(key, &typeid(object));
  } else {
    append_identity(key, op.get());
  }
  if (commutes(op) && inputs[1] < inputs[0]) {
    append(key, std::array{inputs[1], inputs[0]}.data(), 2);
  } else {
    append(key, inputs.data(), std::ssize(inputs));
  }

  const auto [found, is_new] = known_.try_emplace(std::move(key), graph_.values.size());
  Ids outputs(types.size());
  std::iota(outputs.begin(), outputs.end(), found->second);
  if (is_new) {
    for (const Type& type : types) graph_.add_value(type);
    graph_.steps.push_back({op, inputs, outputs});
  }
  return outputs;
}

}  // namespace reel::compiler
