// Plots and diagrams as SVG, drawn by gnuplot and Graphviz.
#pragma once

#include <reel/apps/report/plot.hpp>
#include <reel/engine/explain/diagram.hpp>

namespace reel::app {

struct Drawing {
  std::string svg;   // an <svg> element, or empty if it could not be drawn
  std::string note;  // why it could not, or what was left out
};

Drawing draw(const Plot& plot, int width, int height);
Drawing draw(const Diagram& diagram);

// Runs a program that turns a script into SVG. `package` is where Debian has it.
Drawing draw_with(const Strings& command, const std::string& script, const std::string& package);

}  // namespace reel::app
