#include <reel/apps/report/drawing.hpp>
#include <reel/apps/report/text.hpp>
#include <reel/engine/error.hpp>

namespace reel::app {
namespace {

constexpr std::size_t most_elements = 2000;  // nodes and edges; layout time grows steeply

// In a label, dot gives meaning to backslashes and to entities.
std::string quoted(const std::string& text) {
  const std::string plain = escape_markup(replace_all(text, "\\", "\\\\"));
  return '"' + replace_all(plain, "\n", "\\n") + '"';
}

const char* look_of(Diagram::Style style) {
  if (style == Diagram::Style::input) return R"(fillcolor="#dcebf7" color="#0072b2")";
  if (style == Diagram::Style::output) return R"(fillcolor="#fbe6d4" color="#d55e00")";
  if (style == Diagram::Style::faint)
    return R"(fillcolor=white color="#d0d7de" fontcolor="#8c959f")";
  return R"(fillcolor="#f6f8fa" color="#8c959f")";
}

}  // namespace

Drawing draw(const Diagram& diagram) {
  if (diagram.nodes.size() + diagram.edges.size() > most_elements) {
    return {.note = fmt::format("it has more than {} nodes and edges.", most_elements)};
  }
  std::string script = fmt::format(
      "digraph {{ rankdir={} bgcolor=transparent tooltip=\" \"\n"
      "node [shape=box style=\"rounded,filled\" fontname=Helvetica fontsize=11 height=0.3]\n"
      "edge [color=\"#57606a\" arrowsize=0.7 fontname=Helvetica fontsize=10]\n",
      diagram.left_to_right ? "LR" : "TB");
  for (std::size_t i = 0; i < diagram.nodes.size(); ++i) {
    const auto& [label, style] = diagram.nodes[i];
    script += fmt::format("{} [label={} id={} {}]\n", i, quoted(label),
                          quoted(fmt::format("{}-node-{}", diagram.name, i)), look_of(style));
  }
  for (std::size_t i = 0; i < diagram.edges.size(); ++i) {
    const auto& [from, to, label] = diagram.edges[i];
    if (from >= diagram.nodes.size() || to >= diagram.nodes.size()) {
      fail("diagram", "has {} nodes, and an edge from {} to {}.", diagram.nodes.size(), from, to);
    }
    script += fmt::format("{} -> {} [label={} id={}]\n", from, to, quoted(label),
                          quoted(fmt::format("{}-edge-{}", diagram.name, i)));
  }
  return draw_with({"dot", "-Tsvg"}, script + "}\n", "graphviz");
}

}  // namespace reel::app
