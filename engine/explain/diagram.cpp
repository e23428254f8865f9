#include <reel/engine/error.hpp>
#include <reel/engine/explain/diagram.hpp>

namespace reel {
namespace {

// In a label, dot gives meaning to backslashes and to entities.
std::string quoted(const std::string& text) {
  std::string result = "\"";
  for (char c : text) {
    if (c == '\n') {
      result += "\\n";
    } else if (c == '&') {
      result += "&amp;";
    } else {
      if (c == '\\' || c == '"') result += '\\';
      result += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    }
  }
  return result + '"';
}

const char* look_of(Diagram::Style style) {
  if (style == Diagram::Style::input) return R"(fillcolor="#dcebf7" color="#0072b2")";
  if (style == Diagram::Style::output) return R"(fillcolor="#fbe6d4" color="#d55e00")";
  if (style == Diagram::Style::faint)
    return R"(fillcolor=white color="#d0d7de" fontcolor="#8c959f")";
  return R"(fillcolor="#f6f8fa" color="#8c959f")";
}

}  // namespace

std::string to_dot(const Diagram& diagram) {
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
  return script + "}\n";
}

}  // namespace reel
