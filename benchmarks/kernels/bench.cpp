#include <algorithm>
#include <reel/apps/frame/terminal.hpp>
#include <reel/benchmarks/kernels/bench.hpp>
#include <reel/engine/ops.hpp>

namespace reel::bench {
namespace {

std::string wrapped(std::string text) {
  constexpr std::size_t width = 100;
  for (std::size_t start = 0; start + width < text.size(); ++start) {
    start = text.rfind(' ', start + width);
    text.at(start) = '\n';
  }
  return text;
}

// A timing does not repeat to more digits than these.
double three_digits(double figure) { return std::stod(fmt::format("{:.3g}", figure)); }

}  // namespace

void Results::set(const std::string& row, const std::string& column, double figure) {
  if (std::ranges::count(rows, row) == 0) rows.push_back(row);
  if (std::ranges::count(columns, column) == 0) columns.push_back(column);
  figures[{row, column}] = figure;
}

void Results::set(Index size, const std::string& column, double figure) {
  set(std::to_string(size), column, figure);
}

std::vector<double> Results::column(const std::string& name) const {
  std::vector<double> found;
  for (const std::string& row : rows) found.push_back(figures.at({row, name}));
  return found;
}

std::optional<std::string> Bench::compare(const std::string& name, const std::string& title,
                                          void (*run)(Bench&)) {
  name_ = name;
  checks_ = 0;
  paragraphs_.clear();
  report.section(title);
  print(fmt::format("\n{}\n{}", title, std::string(title.size(), '=')));
  std::optional<std::string> doubt;
  try {
    run(*this);
  } catch (const NumericalError& error) {
    doubt = error.what();
  }
  if (doubt || checks_ > 0) {
    const std::string verdict = doubt.value_or(
        fmt::format("All {} results passed their check before being timed.", checks_));
    print('\n' + verdict);
    report.text(verdict);
    json.set({"comparisons", name, "agrees"}, !doubt);
    json.set({"comparisons", name, "checks"}, checks_);
  }
  json.set({"comparisons", name, "explanation"}, paragraphs_);
  return doubt;
}

void Bench::agree(const std::string& variant, double error, double tolerance) {
  ++checks_;
  if (error <= tolerance) return;
  fail<NumericalError>(name_, "{} has an error of {:.3g}, where {:.3g} is allowed.", variant, error,
                       tolerance);
}

void Bench::print(const std::string& text) const {
  if (silent_) return;
  fmt::print("{}\n", text);
  std::fflush(stdout);
}

void Bench::explain(const std::string& paragraph) {
  print('\n' + wrapped(paragraph));
  report.text(paragraph);
  paragraphs_.push_back(paragraph);
}

void Bench::table(const Results& results) {
  app::Listing listing{fmt::format("{} ({})", results.title, results.unit), {results.row_heading}};
  listing.header.insert(listing.header.end(), results.columns.begin(), results.columns.end());
  for (const std::string& row : results.rows) {
    app::Values& cells = listing.rows.emplace_back(app::Values{row});
    for (const std::string& column : results.columns) {
      const double figure = results.figures.at({row, column});
      cells.emplace_back(three_digits(figure));
      json.set({"comparisons", name_, results.key, row, column}, figure);
    }
  }
  std::string text = aligned(listing, listing.rows.size());
  text.pop_back();
  print(fmt::format("\n{}\n{}", listing.title, text));
  report.table(listing.title, listing.header, listing.rows);
}

app::Plot& Bench::bars(const Results& results) {
  app::Plot& plot = report.plot(results.title, results.row_heading, results.unit);
  for (const std::string& name : results.columns)
    plot.bars(results.rows, results.column(name), name);
  return plot;
}

app::Plot& Bench::lines(const Results& results) {
  std::vector<double> sizes;
  for (const std::string& row : results.rows) sizes.push_back(std::stod(row));
  app::Plot& plot = report.plot(results.title, results.row_heading, results.unit);
  for (const std::string& name : results.columns) plot.line(sizes, results.column(name), name);
  return plot.log_x().log_y();
}

double relative_error(const Tensor& result, const Tensor& reference) {
  return (max(abs(result - reference)) / max(abs(reference))).item();
}

std::string threads_label(int count) {
  return fmt::format("{} thread{}", count, count == 1 ? "" : "s");
}

}  // namespace reel::bench
