#include <fmt/core.h>

#include <reel/apps/report/drawing.hpp>

namespace reel::app {

Drawing draw(const Diagram& diagram) {
  constexpr std::size_t most_elements = 2000;  // nodes and edges; layout time grows steeply
  if (diagram.nodes.size() + diagram.edges.size() > most_elements) {
    return {.note = fmt::format("it has more than {} nodes and edges.", most_elements)};
  }
  return draw_with({"dot", "-Tsvg"}, to_dot(diagram), "graphviz");
}

}  // namespace reel::app
