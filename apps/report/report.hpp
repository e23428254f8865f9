// What a report says, from top to bottom. Every string is plain text, apart from a widget's own.
#pragma once

#include <deque>
#include <reel/apps/report/json.hpp>
#include <reel/apps/report/plot.hpp>
#include <reel/engine/explain/diagram.hpp>

namespace reel::app {

struct Listing {
  std::string title;
  Strings header;
  Rows rows;
};

class Report {
 public:
  void section(const std::string& title);
  void text(const std::string& paragraph);
  void preformatted(const std::string& lines);
  void table(const std::string& title, Strings header, Rows rows);
  void diagram(const std::string& title, Diagram diagram);

  // Plots that follow one another stand two to a row, or as `grid` last said, and a lone one is
  // wide. The reference stays valid, so series can be added later.
  Plot& plot(const std::string& title, const std::string& x_label = "",
             const std::string& y_label = "");
  void grid(int columns);  // starts a new group of plots

  // A part of the page with behaviour of its own. `html` and `script` are trusted, so users' text
  // belongs in `data`. The script runs once the page is there, and sees `root` and `data`.
  void widget(const std::string& html, const std::string& script, const Json& data = {});

  struct Markup {
    std::string html;
  };
  struct Grid {
    int columns = 0;  // 0 for the default
    std::deque<Plot> plots;
  };
  struct TitledDiagram {
    std::string title;
    Diagram diagram;
  };
  using Block = std::variant<Markup, Listing, Grid, TitledDiagram>;
  const std::deque<Block>& blocks() const { return blocks_; }

 private:
  std::deque<Block> blocks_;
};

}  // namespace reel::app
