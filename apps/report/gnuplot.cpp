// A plot as a gnuplot script. No text of the plot's is in the script, where a quote or a backtick
// would be code: gnuplot lays out stand-ins of the same length, which are replaced in its SVG.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <reel/apps/report/drawing.hpp>
#include <reel/apps/report/gnuplot_data.hpp>
#include <reel/apps/report/text.hpp>

namespace reel::app {
namespace {

// The first seven are Okabe and Ito's, which colour-blind readers can tell apart.
constexpr std::array palette{"0072b2", "d55e00", "009e73", "cc79a7", "e69f00",
                             "56b4e9", "c9bb1e", "7b4fb5", "8c564b", "7f7f7f"};
constexpr auto rising_shades = "0 '#440154', 1 '#3b528b', 2 '#21918c', 3 '#5ec962', 4 '#fde725'";
constexpr auto signed_shades = "0 '#2166ac', 1 '#92c5de', 2 '#f7f7f7', 3 '#f4a582', 4 '#b2182b'";
constexpr auto grey_shades = "0 'black', 1 'white'";

constexpr auto common_settings = R"(
set border 3 back lc rgb '#8c959f'
set tics nomirror out scale 0.5, 0.25 textcolor rgb '#57606a'
set xtics offset 0, 0.3
set ytics offset 0.4, 0
set cbtics offset -0.4, 0
set xlabel offset 0, 0.7
set ylabel offset 1, 0
set grid back lt 1 lc rgb '#eaeef2'
set key below center horizontal Left reverse samplen 1.5 width 1 height 1
set errorbars 0.5
set rgbmax 1
)";

std::string colour_of(const Series& series, double opacity = 1) {
  return fmt::format("lc rgb '#{:02x}{}'", std::lround(255 * (1 - opacity)),
                     series.colour < 0 ? "24292f" : palette[series.colour % palette.size()]);
}

bool is_counting(const Tensor& x) {  // 1, 2, 3, ..., given that it is evenly spaced
  return x.at({0}) == 1 && x.at({x.size() - 1}) == static_cast<double>(x.size());
}

class Script {
 public:
  Script(const Plot::Content& plot, int width, int height) : plot_(plot), width_(width) {
    set("terminal svg size {},{} dynamic noenhanced font 'Helvetica,12' background 'white'", width,
        height);
    text_ += common_settings;
    if (!plot.title.empty())
      set("title {} font 'Helvetica Bold,13' offset 0, -0.5", stand_in(plot.title));
    if (plot.equal_axes) set("size ratio -1");
    set_scale("x", plot.x);
    set_scale("y", plot.y);
    set_scale("cb", plot.shade);
    if (!plot.categories.empty()) set_categories();
    for (const Series& series : plot.series) add(series);
  }

  Drawing draw() const {
    if (points_ == 0) return {.note = "it has no finite numbers within its scales."};
    // Unless it is named as a file, gnuplot reads standard input one byte at a time.
    Drawing drawing = draw_with(
        {"gnuplot", "--default-settings", "/dev/stdin"},
        fmt::format("{}plot {}\n{}", text_, fmt::join(elements_, ", "), data_), "gnuplot-nox");
    if (drawing.svg.empty()) return drawing;
    // A browser would show gnuplot's names for the series as tooltips.
    const std::string svg =
        replace_all(replace_all(drawing.svg, "<title>", "<desc>"), "</title>", "</desc>");
    return {with_real_text(svg), thinned_ ? "Drawn from a part of the data." : ""};
  }

 private:
  template <class... Values>
  void set(std::string_view setting, const Values&... values) {
    text_ += "set " + fmt::format(fmt::runtime(setting), values...) + '\n';
  }

  std::string stand_in(const std::string& label) {
    if (label.empty()) return "''";
    labels_.push_back(label);
    const std::size_t length = std::clamp<std::size_t>(characters_in(label), 3, 40);
    return fmt::format("'~{:_<{}}~'", labels_.size() - 1, length - 2);
  }

  std::string with_real_text(const std::string& svg) const {
    std::string result;
    std::size_t done = 0;
    for (std::size_t at = svg.find('~'); at != std::string::npos; at = svg.find('~', done)) {
      const std::size_t end = svg.find('~', at + 1);
      result.append(svg, done, at - done);
      result += escape_markup(labels_.at(std::stoul(svg.substr(at + 1, end - at))));
      done = end + 1;
    }
    return result.append(svg, done);
  }

  void set_scale(const char* axis, const Scale& scale) {
    if (!scale.label.empty()) set("{}label {}", axis, stand_in(scale.label));
    if (scale.logarithmic) set("logscale {}", axis);
    set("format {} '{}'", axis, scale.logarithmic ? "%g" : "%.9g");
    if (scale.range) set("{}range [{:e}:{:e}]", axis, scale.range->first, scale.range->second);
  }

  void set_categories() {
    const std::size_t count = plot_.categories.size();
    const std::size_t every = 1 + count * 14 / width_;
    Strings tics;
    std::size_t longest = 0;
    for (std::size_t i = 0; i < count; i += every) {
      tics.push_back(fmt::format("{} {}", stand_in(plot_.categories[i]), i));
      longest = std::max(longest, characters_in(plot_.categories[i]));
    }
    const bool crowded = 7 * (longest + 1) * tics.size() + 80 > width_;
    set("xtics ({}) {}", fmt::join(tics, ", "), crowded ? "rotate by 45 right" : "");
    set("xrange [-0.6:{}]", static_cast<double>(count) - 0.4);
    set("grid noxtics");
  }

  // Values of both signs get a palette that is white at zero.
  void set_shades(const Series& series) {
    double low = 0;
    double high = 0;
    for (const double value : series.value.to_vector()) {
      if (!std::isfinite(value)) continue;
      low = std::min(low, value);
      high = std::max(high, value);
    }
    if (plot_.shade.range) std::tie(low, high) = *plot_.shade.range;
    const double reach = std::max(-low, high);
    const bool is_signed = series.mark != Mark::image && !plot_.shade.logarithmic &&
                           std::min(-low, high) > 0.1 * reach &&
                           (!plot_.shade.range || low == -high);
    if (is_signed) set("cbrange [{:e}:{:e}]", -reach, reach);
    const char* coloured = is_signed ? signed_shades : rising_shades;
    set("palette defined ({})", series.mark == Mark::image ? grey_shades : coloured);
  }

  std::string bar_style(const Series& series) {
    const auto groups = std::ranges::count(plot_.series, Mark::bars, &Series::mark);
    const double width = 0.8 / static_cast<double>(groups);
    return fmt::format("using ($1+{:f}):2:({:f}) with boxes fs solid 0.9 noborder {}",
                       width * (bars_drawn_++ + 0.5) - 0.4, 0.92 * width, colour_of(series));
  }

  // A line across the whole plot. Its place counts towards the axis's range, but draws nothing.
  std::string rule_style(const Series& series, const std::string& stroke) {
    const bool level = series.mark == Mark::horizontal;
    set(level ? "arrow from graph 0, first {0:e} to graph 1, first {0:e} nohead front {1}"
              : "arrow from first {0:e}, graph 0 to first {0:e}, graph 1 nohead front {1}",
        (level ? series.y : series.x).item(), stroke);
    return "with lines " + stroke;
  }

  std::string style_of(const Series& series, Index points) {
    const std::string stroke = fmt::format("lw {} dt {} {}", series.colour < 0 ? 1.3 : 1.8,
                                           series.dashed ? "(6,5)" : "1", colour_of(series));
    const double dot = points > 1000 ? 0.25 : points > 100 ? 0.4 : 0.6;
    switch (series.mark) {
      case Mark::line:
        return (points == 1 ? "with points pt 7 " : "with lines ") + stroke;
      case Mark::curves:
        return "with lines " + colour_of(series, 0.35);
      case Mark::points:
        return fmt::format("with points pt 7 ps {} {}", dot, colour_of(series, 0.75));
      case Mark::shaded_points:
        return fmt::format("using 1:2:3 with points pt 7 ps {} lc palette", dot);
      case Mark::band:
        return "using 1:2:3 with filledcurves fs transparent solid 0.2 noborder " +
               colour_of(series);
      case Mark::error_bars:
        return "using 1:2:3:4 with yerrorbars pt 7 ps 0.5 " + colour_of(series);
      case Mark::bars:
        return bar_style(series);
      case Mark::histogram:
        return "with boxes fs transparent solid 0.5 noborder " + colour_of(series);
      case Mark::horizontal:
      case Mark::vertical:
        return rule_style(series, stroke);
      default:
        return series.value.rank() == 3 ? "using 1:2:3:4:5 with rgbimage"
                                        : "using 1:2:3 with image";
    }
  }

  void set_ranges(const Series& series) {
    const Mark mark = series.mark;
    const bool is_curve = mark == Mark::line || mark == Mark::curves;
    if (is_curve && !plot_.x.logarithmic) set("autoscale xfix");
    if (mark >= Mark::heat_map) set("autoscale fix");
    if (mark == Mark::heat_map && series.x.size() <= 8 && is_counting(series.x)) set("xtics 1");
    if (mark == Mark::heat_map && series.y.size() <= 8 && is_counting(series.y)) set("ytics 1");
    if (mark == Mark::image) text_ += "set border 15; unset tics; unset colorbox\n";
    if (mark == Mark::error_bars && !plot_.x.logarithmic)
      set("offsets graph 0.03, graph 0.03, 0, 0");
    const bool stands_on_zero = mark == Mark::bars || mark == Mark::histogram;
    if (stands_on_zero && !plot_.y.logarithmic && !plot_.y.range) set("yrange [*<0:0<*]");
  }

  void add(const Series& series) {
    const DataBlock block = data_block(series, plot_);
    if (block.points == 0) return;
    thinned_ |= block.thinned;
    set_ranges(series);
    if (series.value.defined()) set_shades(series);
    const char* source = "keyentry";
    if (series.mark != Mark::horizontal && series.mark != Mark::vertical) {
      source = "'-'";
      data_ += block.lines + "e\n";
      points_ += block.points;
    }
    elements_.push_back(fmt::format("{} {} title {}", source, style_of(series, block.points),
                                    stand_in(series.value.defined() ? "" : series.label)));
  }

  const Plot::Content& plot_;
  std::size_t width_;
  std::string text_;
  Strings elements_;  // of the plot command
  std::string data_;  // which follows it
  Strings labels_;    // by the number in their stand-in
  Index points_ = 0;
  int bars_drawn_ = 0;
  bool thinned_ = false;
};

}  // namespace

Drawing draw(const Plot& plot, int width, int height) {
  return Script(plot.content(), width, height).draw();
}

}  // namespace reel::app
