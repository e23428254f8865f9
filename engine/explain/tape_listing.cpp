#include <fmt/core.h>

#include <ostream>
#include <reel/engine/explain/tape_listing.hpp>

namespace reel {
namespace {

template <class Describe>
std::string list(const Tensors& tensors, const Describe& describe) {
  std::string text;
  for (const Tensor& tensor : tensors) text += (text.empty() ? "" : ", ") + describe(tensor);
  return text;
}

}  // namespace

std::string brief(const Tensor& tensor) {
  return tensor.rank() <= 1 && tensor.size() <= 4 ? to_string(tensor) : to_string(tensor.type());
}

std::string label_of(const Recording& recording, const Tensor& tensor) {
  return recording.holds(tensor) ? fmt::format("%{}", tensor.contents().origin.value)
                                 : brief(tensor);
}

std::string to_string(const Recording& recording, const Node& node) {
  const auto label = [&](const Tensor& tensor) { return label_of(recording, tensor); };
  return fmt::format("{} = {}({})", list(node.outputs, label), to_string(*node.op),
                     list(node.inputs, label));
}

std::ostream& operator<<(std::ostream& stream, const Tape& tape) {
  const Recording& recording = tape.recording();
  for (Index n = tape.first_node(); n < std::ssize(recording.nodes); ++n) {
    const Node& node = recording.nodes[n];
    stream << fmt::format("{:<32} {}\n", to_string(recording, node), list(node.outputs, brief));
  }
  return stream;
}

Diagram diagram_of(const Tape& tape) {
  const Recording& recording = tape.recording();
  Diagram diagram{.name = "tape"};
  for (Index n = tape.first_node(); n < std::ssize(recording.nodes); ++n) {
    const Node& node = recording.nodes[n];
    for (const Tensor& input : node.inputs) {
      const Index maker = input.contents().origin.node - tape.first_node();
      if (!recording.holds(input) || maker < 0) continue;
      diagram.edges.push_back({static_cast<std::size_t>(maker), diagram.nodes.size()});
    }
    diagram.nodes.push_back({to_string(recording, node) + '\n' + list(node.outputs, brief),
                             is_watch(node) ? Diagram::Style::input : Diagram::Style::plain});
  }
  return diagram;
}

}  // namespace reel
