#include <cmath>
#include <reel/apps/report/drawing.hpp>
#include <reel/apps/report/gnuplot_data.hpp>
#include <reel/apps/report/page.hpp>
#include <reel/apps/report/text.hpp>
#include <reel/apps/table/table.hpp>
#include <reel/engine/random/rng.hpp>
#include <reel/tests/apps/program.hpp>

namespace reel::testing {
namespace {

struct Written : TemporaryFolder {
  explicit Written(const app::Report& report, const app::Cover& cover = {}) {
    app::OutputFolder folder;
    folder.open(path(""));
    const app::WrittenPage written = write_page(cover, report, folder);
    page = contents_of(written.path);
    faults = to_string(app::Value(written.faults));
  }
  app::Table numbers(const std::string& name) const { return app::read_table(path(name + ".csv")); }

  std::string page, faults;
};

}  // namespace

TEST_CASE("every kind of plot is drawn, and its numbers are saved") {
  Rng rng;
  const Tensor x = linspace(0, 6, 50);
  const Tensor noise = rng.normal({50});
  app::Report report;
  report.plot("Fit", "x", "y")
      .band(x, sin(x) - 0.3, sin(x) + 0.3, "95%")
      .line(x, sin(x), "mean")
      .points(x, sin(x) + 0.2 * noise, "data")
      .reference(x, sin(1.02 * x));
  report.plot("Draws")
      .curves(x, rng.normal({8, 1}) * sin(x), "draw")
      .horizontal(0)
      .vertical(3, "3");
  report.plot("Decay")
      .log_x()
      .log_y()
      .line(x, exp(-4 * x), "fast")
      .line(x, exp(-x), "slow")
      .dashed();
  report.plot("Errors").error_bars({1, 2, 3}, {2, 3, 1}, {0.5, 0.25, 1});
  report.plot("Bars").bars({"a", "b"}, {3, 4}, "one").bars({"a", "b"}, {2, 5}, "two").horizontal(1);
  report.plot("Density").histogram(rng.normal({1000}), "normal").histogram(2 + noise, "moved", 4);
  report.grid(3);
  report.plot("Classes").classes(x, noise, noise > 0, {"low", "high"});
  report.plot("Shades").shaded_points(x, noise, exp(x), "size").log_shade();
  report.plot("Map")
      .heat_map({0, 1, 2}, {10, 20}, matrix({{1, 2, 3}, {4, 5, 6}}), "z")
      .points({1}, {15});
  report.grid(6);
  report.plot("Grey").image(eye(5));
  report.plot("Colour").image(rng.uniform({4, 6, 3}));
  report.grid(2);
  report.plot("Matrix").heat_map(eye(4) - 0.3);
  report.diagram("Tape", {{{"x", Diagram::Style::input}, {"sin\n0.84"}}, {{0, 1, "cos"}}});
  const Written written(report);
  CHECK(written.faults == "");
  CHECK(contains(written.page, "id=\"diagram&#45;node&#45;1\""));

  CHECK(same_bits(slice(written.numbers("fit").numbers_or_nan("y"), 0, 50, 100), sin(x)));
  CHECK(close(written.numbers("errors").numbers("low"), tensor({1.5, 2.75, 0})));
  CHECK(written.numbers("draws").text("series")[50] == "draw 2");
  CHECK(written.numbers("bars").text("name")[3] == "b");
  CHECK(close(slice(written.numbers("map").matrix({"x", "y"}), 0, 3, 4), matrix({{0, 20}})));
  const Tensor bins = written.numbers("density").matrix({"x", "y"});
  const double width = bins.at({1, 0}) - bins.at({0, 0});
  CHECK(close(sum(slice(select(bins, 1, 1), 0, 0, 20)) * width, 1));
}

TEST_CASE("awkward numbers are drawn, or the page says why not") {
  app::Report report;
  report.plot("One point").line({1}, {2});
  report.plot("Constant").history({5, 5, 5}).log_y();
  report.plot("Gaps").history({1, NAN, 2, 3, INFINITY, 0, -1, 4}).log_y().history({NAN});
  report.plot("Same").histogram({1e20, 1e20, NAN});
  report.plot("Row").heat_map(ones({1, 3}));
  report.plot("Holes").heat_map(matrix({{0, 1}, {NAN, 10}})).log_shade();
  report.plot("Deep").band({1, 2}, {-1, 1}, {2, 3}).error_bars({1}, {1}, {2}).log_y();
  report.plot("Tiny").points({1e-300, 2e-300}, {1e300, 2e300});
  report.plot("Offset").history(1e9 + 1e-3 * arange(5)).x_range(0.5, 5.5);
  report.plot("Log bars").bars({"a", "b"}, {1e-3, 1}).log_y();
  CHECK(Written(report).faults == "");
  report.plot("Nothing").history({NAN, NAN});
  report.plot("Empty");
  CHECK(contains(Written(report).page, "&quot;Nothing&quot;, because it has no finite numbers"));
}

TEST_CASE("a long line keeps its spikes, and its file keeps every row") {
  const Tensor spike = where(arange(100000) == 54321, 7.5, 0.0);
  app::Report report;
  const app::Plot::Content& plot = report.plot("Long").history(spike).content();
  const app::DataBlock block = data_block(plot.series[0], plot);
  CHECK(block.points < 4000);
  CHECK(contains(block.lines, "54322 7.5"));
  CHECK(Written(report).numbers("long").rows() == 100000);
  const Tensor with_gaps = where(arange(100000) == 54321, 7.5, NAN);
  const app::Plot::Content& gaps = report.plot("Gaps").history(with_gaps).content();
  CHECK(contains(data_block(gaps.series[0], gaps).lines, "54322 7.5"));
}

TEST_CASE("a drawing that is cut short is not used") {
  const app::Drawing drawing = app::draw_with({"cat"}, "<svg><text>~0", "coreutils");
  CHECK(drawing.svg.empty());
  CHECK(contains(drawing.note, "cut short"));
}

TEST_CASE("users' text stays text in the page, the drawings and the CSV files") {
  for (const std::string text : {"</script><b>&amp;", "=1+2", "a'b\"c\\", "`echo x` @x $y_2^3",
                                 "~0~ {} %s", "../température", "two\nEND\nlines"}) {
    INFO(text);
    app::Report report;
    report.section(text);
    report.text(text);
    report.preformatted(text);
    report.table("Table", {"name", "value"}, {{text, 1}});
    report.plot(text, text, text).bars({text}, {1}, text).caption(text);
    report.diagram(text, {{{text}}, {{0, 0, text}}});
    app::Json data;
    data.set("name", text);
    report.widget("", "root.textContent = data.name;", data);
    const Written written(report, {text, text, text, {text}, {text}});
    CHECK(written.faults == "");
    CHECK_FALSE(contains(written.page, "</script><b>"));
    CHECK(written.numbers("table").text("name")[0] == text);
    CHECK_FALSE(contains(contents_of(written.path("table.csv")), "\n="));
    const std::string shown = '>' + app::escape_markup(text) + '<';
    CHECK(contains(draw(app::Plot({.title = text}).history({1, 2}), 400, 300).svg, shown));
  }
  CHECK(contains(app::draw(Diagram{{{"\\N \"&lt;\""}}}).svg, ">\\N &quot;&amp;lt;&quot;<"));
}

TEST_CASE("misuse of a plot or a table is named") {
  app::Report report;
  app::Plot& plot = report.plot("Fit");
  CHECK(fails_with([&] { plot.line({1, 2}, {1, 2, 3}); }, {"Fit", "2 and 3"}));
  CHECK(fails_with([&] { plot.history(ones({3, 2})); }, {"[3, 2]"}));
  CHECK(fails_with([&] { plot.heat_map({0, 1, 5}, {0}, ones({1, 3})); }, {"evenly spaced"}));
  CHECK(fails_with([&] { report.table("Sizes", {"a"}, {{1, 2}}); }, {"Sizes", "a row of 2"}));
}

}  // namespace reel::testing
