// Boxes and arrows, such as a tape or a model's structure.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace reel {

struct Diagram {
  enum class Style : std::uint8_t { plain, input, output, faint };
  struct Node {
    std::string label;  // may have several lines
    Style style = Style::plain;
  };
  struct Edge {
    std::size_t from = 0, to = 0;  // places in `nodes`
    std::string label;
  };

  std::vector<Node> nodes;
  std::vector<Edge> edges;
  bool left_to_right = true;
  // For a page's own script: the elements have the ids NAME-node-0, NAME-edge-0, and so on.
  std::string name = "diagram";
};

// In the language of Graphviz: `dot -Tsvg` draws it.
std::string to_dot(const Diagram& diagram);

}  // namespace reel
