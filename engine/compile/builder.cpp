#include <algorithm>
#include <reel/engine/compile/builder.hpp>
#include <reel/engine/ops/arithmetic_rules.hpp>

namespace reel::compiler {
namespace {

template <class T>
void append(std::string& key, const T* values, Index count) {
  key.append(reinterpret_cast<const char*>(values), count * sizeof(T));
}

void append_identity(std::string& key, const void* object) {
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
  std::string key{'c', static_cast<char>(view.dtype), static_cast<char>(view.shape.rank())};
  if (tensor.size() == 1) {
    append(key, view.as<char>(), size_of(view.dtype));
  } else {
    key[0] = 't';
    append_identity(key, &tensor.contents());
  }
  Ids& ids = known_[key];
  if (ids.empty()) {
    ids = {graph_.add_value(tensor.type())};
    graph_.values[ids[0]].constant = tensor;
  }
  return ids[0];
}

Ids Builder::add(const OpPointer& op, const Ids& inputs, const Types& types) {
  std::string key = "p";
  if (const auto settings = op->settings()) {
    const Op& object = *op;
    key = "s" + *settings + '\0';
    append_identity(key, &typeid(object));
  } else {
    append_identity(key, op.get());
  }
  Ids operands = inputs;
  if (commutes(op)) std::ranges::sort(operands);
  append(key, operands.data(), std::ssize(operands));

  Ids& outputs = known_[key];
  if (outputs.empty()) {
    for (const Type& type : types) outputs.push_back(graph_.add_value(type));
    graph_.steps.push_back({op, inputs, outputs});
  }
  return outputs;
}

}  // namespace reel::compiler
