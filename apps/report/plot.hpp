// What a plot shows. Each call adds a series and returns the plot, so that calls chain:
//
//   report.plot("Fit", "x", "y").band(x, low, high, "95%").line(x, mean, "mean").points(xs, ys);
//
// A series with a label is in the legend. Numbers that are not finite leave gaps.
#pragma once

#include <optional>
#include <reel/apps/report/value.hpp>

namespace reel::app {

// A list of numbers: a tensor of shape [n] or [n, 1], a vector, or {1, 2, 3}.
struct Numbers {
  Numbers(const Tensor& numbers);
  Numbers(const std::vector<double>& numbers);
  Numbers(std::initializer_list<double> numbers);

  Tensor values;  // [n]
};

enum class Mark : std::uint8_t {
  line,
  curves,
  points,
  shaded_points,
  band,
  error_bars,
  bars,
  histogram,
  horizontal,
  vertical,
  heat_map,
  image,
};

struct Series {
  Mark mark = Mark::line;
  std::string label;
  int colour = 0;  // a place in the palette, or Plot::black
  bool dashed = false;
  Tensor x, y;
  Tensor low, high;  // of a band or an error bar
  Tensor value;      // what is shown as a shade
};

struct Scale {
  std::string label;
  bool logarithmic = false;
  std::optional<std::pair<double, double>> range;
};

class Plot {
 public:
  using Label = const std::string&;
  static constexpr int black = -1;

  Plot& line(const Numbers& x, const Numbers& y, Label label = "");
  Plot& history(const Numbers& y, Label label = "");  // a line against 1, 2, 3, ...
  Plot& reference(const Numbers& x, const Numbers& y, Label label = "exact");  // black and dashed
  Plot& curves(const Numbers& x, const Tensor& y, Label label = "");  // faint; y is [curves, n]
  Plot& horizontal(double y, Label label = "");
  Plot& vertical(double x, Label label = "");

  Plot& points(const Numbers& x, const Numbers& y, Label label = "");
  Plot& classes(const Numbers& x, const Numbers& y, const Numbers& labels,
                const Strings& names = {});
  Plot& shaded_points(const Numbers& x, const Numbers& y, const Numbers& value, Label label = "");

  // A band has the colour of the series that follows it.
  Plot& band(const Numbers& x, const Numbers& low, const Numbers& high, Label label = "");
  Plot& error_bars(const Numbers& x, const Numbers& y, const Numbers& error, Label label = "");

  // Further calls with the same names make groups of bars.
  Plot& bars(const Strings& names, const Numbers& heights, Label label = "");
  Plot& histogram(const Numbers& samples, Label label = "", Index bins = 0);  // as a density

  // values[i, j] is at (x[j], y[i]), and x and y are evenly spaced.
  Plot& heat_map(const Numbers& x, const Numbers& y, const Tensor& values, Label label = "");
  Plot& heat_map(const Tensor& matrix, Label label = "");  // laid out as it is written
  Plot& image(const Tensor& pixels);  // [rows, columns] in grey, or [rows, columns, 3] in [0, 1]

  // These change the series added last.
  Plot& colour(int place);
  Plot& dashed();

  Plot& log_x();
  Plot& log_y();
  Plot& log_shade();
  Plot& x_range(double low, double high);
  Plot& y_range(double low, double high);
  Plot& shade_range(double low, double high);
  Plot& equal_axes();
  Plot& caption(const std::string& text);

  struct Content {
    std::string title;
    Scale x, y, shade;
    Strings categories;  // along x, for bars
    bool equal_axes = false;
    std::string caption;
    std::vector<Series> series;
  };
  explicit Plot(Content content) : content_(std::move(content)) {}
  const Content& content() const { return content_; }

 private:
  Plot& add(Series series);
  Series& last_series();

  Content content_;
  int next_colour_ = 0;
};

}  // namespace reel::app
