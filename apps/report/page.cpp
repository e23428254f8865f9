#include <fmt/core.h>

#include <algorithm>
#include <reel/apps/report/csv.hpp>
#include <reel/apps/report/drawing.hpp>
#include <reel/apps/report/page.hpp>
#include <reel/apps/report/text.hpp>
#include <reel/engine/io/file.hpp>
#include <reel/engine/kernels/threads.hpp>

namespace reel::app {
namespace {

constexpr int page_width = 1040;
constexpr std::size_t most_rows = 200;

constexpr auto head = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<style>
body { max-width: 1040px; margin: 2.5rem auto; padding: 0 1.25rem; background: white; color: #1f2328;
       font: 16px/1.55 system-ui, sans-serif; overflow-wrap: break-word }
header { border-bottom: 2px solid #0072b2; padding-bottom: .75rem; margin-bottom: 1.5rem }
h1 { font-size: 1.8rem; line-height: 1.2; margin: 0 0 .5rem }
h2 { font-size: 1.3rem; margin: 2.25rem 0 .75rem; border-bottom: 1px solid #d0d7de }
h3 { font-size: 1rem; margin: 0 0 .25rem }
p { max-width: 52rem; white-space: pre-line }
a { color: #0072b2 }
code, pre { font: .85rem/1.45 ui-monospace, monospace; background: #f6f8fa; border-radius: 6px }
code { padding: .2rem .4rem }
pre { padding: .9rem; overflow-x: auto }
.doubt, .warning { max-width: none; padding: .6rem .9rem; border-left: 4px solid }
.doubt { background: #ffebe9; border-color: #cf222e }
.warning { background: #fff8c5; border-color: #bf8700 }
figure { margin: 1.25rem 0; overflow-x: auto; break-inside: avoid }
figcaption, footer, .details { color: #57606a; font-size: .82rem }
.details { margin-top: .5rem }
footer { margin-top: 2.5rem; padding-top: .75rem; border-top: 1px solid #d0d7de }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; margin-bottom: .25rem }
table:has(th:nth-child(9)) { font-size: .82rem }
th, td { padding: .25rem .8em; text-align: left; border-bottom: 1px solid #eaeef2 }
th { background: #f6f8fa; border-color: #d0d7de; font-weight: 600 }
.number { text-align: right }
.grid { display: grid; grid-template-columns: repeat(var(--columns), minmax(0, 1fr)); gap: .75rem;
        margin: 1.25rem 0 }
.grid figure { margin: 0; text-align: center }
.grid svg { display: block; width: 100% }
.grid image { image-rendering: pixelated }
@media (max-width: 700px) { .grid { grid-template-columns: repeat(var(--few), minmax(0, 1fr)) } }
</style>
)";

// To a file beside the page.
std::string link(const std::string& path, const std::string& text) {
  return fmt::format("<a href=\"./{}\">{}</a>", escape_markup(path.substr(path.rfind('/') + 1)),
                     escape_markup(text));
}

std::string save(const Listing& table, OutputFolder& folder) {
  std::string path = folder.new_path(table.title, ".csv");
  write_numbers(path, table);
  return path;
}

std::string table_html(const Listing& table) {
  const std::size_t shown = std::min(table.rows.size(), most_rows);
  const auto alignment = [&](std::size_t column) {
    const auto is_number = [&](const Values& row) { return row[column].is_number(); };
    return std::any_of(table.rows.data(), table.rows.data() + shown, is_number) ? " class=number"
                                                                                : "";
  };
  std::string html = "<table>\n<tr>";
  Strings alignments;
  for (const std::string& name : table.header) {
    alignments.emplace_back(alignment(alignments.size()));
    html += fmt::format("<th{}>{}", alignments.back(), escape_markup(name));
  }
  for (std::size_t row = 0; row < shown; ++row) {
    html += "\n<tr>";
    for (std::size_t i = 0; i < table.header.size(); ++i) {
      html += fmt::format("<td{}>{}", alignments[i], escape_markup(to_string(table.rows[row][i])));
    }
  }
  return html + "\n</table>";
}

class PageWriter {
 public:
  explicit PageWriter(OutputFolder& folder) : folder_(folder) {}

  WrittenPage write(const Cover& cover, const Report& report) {
    html_ += fmt::format(
        "<title>{0}</title>\n<header><h1>{0}</h1><code>{1}</code>"
        "<div class=details>{2}</div></header>\n",
        escape_markup(cover.title), escape_markup(cover.command_line),
        escape_markup(cover.details));
    for (const std::string& doubt : cover.doubts) notice("doubt", "Not to be trusted", doubt);
    for (const std::string& warning : cover.warnings) notice("warning", "Warning", warning);
    if (!cover.figures.rows.empty()) (*this)(cover.figures);
    for (const Report::Block& block : report.blocks()) std::visit(*this, block);
    html_ += "<footer>Files beside this page:";
    for (const auto& file : folder_.files()) {
      if (!file.name.ends_with(".svg")) html_ += " &nbsp;" + link(file.name, file.name) + ' ';
    }
    const std::string path = folder_.path_for("report.html");
    write_file(path, html_ + "</footer>\n</html>\n");
    return {path, faults_};
  }

  void operator()(const Report::Markup& markup) { html_ += markup.html; }

  void operator()(const Listing& table) {
    const std::string file = save(table, folder_);
    const std::string note = fmt::format("The first {} of {} rows. ", most_rows, table.rows.size());
    html_ += fmt::format("<figure><h3>{}</h3>{}<figcaption>{}{}</figcaption></figure>\n",
                         escape_markup(table.title), table_html(table),
                         table.rows.size() > most_rows ? note : "", link(file, "CSV"));
  }

  void operator()(const Report::TitledDiagram& block) {
    html_ += fmt::format("<h3>{}</h3>\n", escape_markup(block.title));
    figure(block.title, draw(block.diagram), "");
  }

  void operator()(const Report::Grid& grid) {
    const Index count = std::ssize(grid.plots);
    const int columns = grid.columns > 0 ? grid.columns : count == 1 ? 1 : 2;
    const int width = page_width / columns;
    const int height = std::min(width + 20, columns > 2 ? 300 : 400);
    std::vector<Drawing> drawings(count);
    Strings paths;
    for (const Plot& plot : grid.plots)
      paths.push_back(folder_.new_path(plot.content().title, ".csv"));
    kernels::parallel_for(count, [&](Index i) {
      write_numbers(paths[i], grid.plots[i]);
      drawings[i] = draw(grid.plots[i], width, height);
    });
    html_ += fmt::format("<div class=grid style=\"--columns: {}; --few: {}\">\n", columns,
                         (columns + 1) / 2);
    for (Index i = 0; i < count; ++i) {
      const Plot::Content& plot = grid.plots[i].content();
      figure(plot.title, drawings[i], escape_markup(plot.caption) + ' ' + link(paths[i], "CSV"));
    }
    html_ += "</div>\n";
  }

 private:
  void notice(const char* kind, const char* lead, const std::string& text) {
    html_ += fmt::format("<p class={}><b>{}:</b> {}</p>\n", kind, lead, escape_markup(text));
  }

  void figure(const std::string& title, const Drawing& drawing, const std::string& caption) {
    html_ += "<figure>" + drawing.svg;
    std::string notes = caption;
    if (drawing.svg.empty()) {
      notice("warning", "Not drawn", fmt::format("\"{}\", because {}", title, drawing.note));
      if (std::ranges::count(faults_, drawing.note) == 0) faults_.push_back(drawing.note);
    } else {
      const std::string path = folder_.new_path(title, ".svg");
      write_file(path, drawing.svg);
      notes = fmt::format("{} {} {}", escape_markup(drawing.note), caption, link(path, "SVG"));
    }
    html_ += fmt::format("<figcaption>{}</figcaption></figure>\n", notes);
  }

  OutputFolder& folder_;
  std::string html_ = head;
  Strings faults_;
};

}  // namespace

WrittenPage write_page(const Cover& cover, const Report& report, OutputFolder& folder) {
  return PageWriter(folder).write(cover, report);
}

void write_tables(const Cover& cover, const Report& report, OutputFolder& folder) {
  if (!cover.figures.rows.empty()) save(cover.figures, folder);
  for (const Report::Block& block : report.blocks()) {
    const auto* table = std::get_if<Listing>(&block);
    if (table != nullptr) save(*table, folder);
  }
}

}  // namespace reel::app
