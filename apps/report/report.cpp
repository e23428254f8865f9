#include <reel/apps/report/report.hpp>
#include <reel/apps/report/text.hpp>
#include <reel/engine/error.hpp>

namespace reel::app {

void Report::section(const std::string& title) {
  blocks_.emplace_back(Markup{fmt::format("<h2>{}</h2>\n", escape_markup(title))});
}

void Report::text(const std::string& paragraph) {
  blocks_.emplace_back(Markup{fmt::format("<p>{}</p>\n", escape_markup(paragraph))});
}

void Report::preformatted(const std::string& lines) {
  blocks_.emplace_back(Markup{fmt::format("<pre>\n{}</pre>\n", escape_markup(lines))});
}

void Report::table(const std::string& title, Strings header, Rows rows) {
  for (const Values& row : rows) {
    if (row.size() == header.size()) continue;
    fail("table", "\"{}\" has {} columns, and a row of {}.", title, header.size(), row.size());
  }
  blocks_.emplace_back(Listing{title, std::move(header), std::move(rows)});
}

void Report::diagram(const std::string& title, Diagram diagram) {
  blocks_.emplace_back(TitledDiagram{title, std::move(diagram)});
}

Plot& Report::plot(const std::string& title, const std::string& x_label,
                   const std::string& y_label) {
  if (blocks_.empty() || !std::holds_alternative<Grid>(blocks_.back()))
    blocks_.emplace_back(Grid{});
  return std::get<Grid>(blocks_.back())
      .plots.emplace_back(Plot::Content{.title = title, .x = {x_label}, .y = {y_label}});
}

void Report::grid(int columns) {
  if (columns < 1 || columns > 12) fail("grid", "needs 1 to 12 columns, got {}.", columns);
  blocks_.emplace_back(Grid{columns});
}

void Report::widget(const std::string& html, const std::string& script, const Json& data) {
  // The data is parsed from an attribute, where nothing in it can end the script.
  blocks_.emplace_back(
      Markup{fmt::format("<div data-json=\"{}\">{}</div><script>{{\n"
                         "const root = document.currentScript.previousElementSibling;\n"
                         "const data = JSON.parse(root.dataset.json);\n"
                         "addEventListener('DOMContentLoaded', () => {{\n{}\n}});\n}}</script>\n",
                         escape_markup(data.text()), html, script)});
}

}  // namespace reel::app
