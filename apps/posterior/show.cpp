#include <algorithm>
#include <filesystem>
#include <reel/apps/posterior/show.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/io/file.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/ranks/ranks.hpp>

namespace reel::app {
namespace {

// More would only make the page heavy.
constexpr Index most_trace_points = 500;
constexpr Index most_pair_points = 1000;
constexpr Index most_traced_chains = 8;

Tensor thinned(const Tensor& values, Index most) {
  return slice(values, 0, 0, to_end, std::max((values.size() + most - 1) / most, Index{1}));
}

// Each is [chains, draws].
Tensors draws_of(const prob::Posterior& posterior, const Strings& names) {
  const Tensor table = posterior.table();
  Tensors found;
  for (const std::string& name : names) {
    found.push_back(select(table, 2, &posterior.summary(name) - posterior.summaries.data()));
  }
  return found;
}

void plot_histogram(Report& report, const std::string& name, const Tensor& draws) {
  report.plot("Distribution of " + name, name, "density").histogram(flatten(draws));
}

}  // namespace

void show_summary(Session& session, const prob::Posterior& posterior, const std::string& title) {
  const auto count = [](double size) {
    return std::isfinite(size) ? Value(std::lround(size)) : Value();
  };
  Rows rows;
  for (const prob::Summary& s : posterior.summaries) {
    rows.push_back({s.name, s.mean, s.sd, s.q05, s.median, s.q95,
                    s.undefined.empty() ? Value(s.r_hat) : Value(s.undefined), count(s.ess_bulk),
                    count(s.ess_tail), s.mcse_mean});
  }
  session.table(
      title,
      {"name", "mean", "sd", "5%", "median", "95%", "r_hat", "ess_bulk", "ess_tail", "mcse_mean"},
      rows);
}

void heed_advice(Session& session, const prob::Posterior& posterior) {
  for (const auto& [text, is_serious] : posterior.advice) {
    is_serious ? session.distrust(text) : session.warn(text);
  }
}

void write_stan_csv(Session& session, const prob::Posterior& posterior, const std::string& prefix) {
  for (Index chain = 0; chain < posterior.chains(); ++chain) {
    write_file(session.output_path(fmt::format("{}_{}.csv", prefix, chain + 1)),
               prob::stan_csv(posterior, chain));
  }
  set_aside_earlier_chains(session, prefix, posterior.chains());
}

void set_aside_earlier_chains(Session& session, const std::string& prefix, Index chains) {
  namespace fs = std::filesystem;
  constexpr std::string_view mark = "# model = reel\n";
  const fs::path folder = fs::path(session.output_path(prefix + "_1.csv")).parent_path();
  for (Index chain = chains + 1; this_rank() == 0; ++chain) {
    const std::string name = fmt::format("{}_{}.csv", prefix, chain);
    if (!fs::is_regular_file(folder / name)) return;
    if (InputFile(folder / name).read(0, std::ssize(mark)) != mark) return;
    fs::rename(folder / name, folder / ("earlier-" + name));
    session.print(fmt::format("{0} is from an earlier run, and is now earlier-{0}.", name));
  }
}

Strings worth_plotting(const prob::Posterior& posterior, std::size_t most) {
  std::vector<prob::Summary> summaries = posterior.summaries;
  std::ranges::stable_partition(summaries, [](const prob::Summary& s) { return s.r_hat > 1.01; });
  Strings names;
  for (const prob::Summary& summary : summaries) {
    if (names.size() < most && summary.undefined.empty()) names.push_back(summary.name);
  }
  return names;
}

void plot_histograms(Report& report, const prob::Posterior& posterior, const Strings& names) {
  report.grid(3);
  const Tensors draws = draws_of(posterior, names);
  for (std::size_t i = 0; i < names.size(); ++i) plot_histogram(report, names[i], draws[i]);
}

void plot_traces(Report& report, const prob::Posterior& posterior, const Strings& names) {
  if (posterior.length() == 0) return;
  report.grid(2);
  const Tensors draws = draws_of(posterior, names);
  const Tensor time = thinned(arange(posterior.length()) + 1, most_trace_points);
  for (std::size_t i = 0; i < names.size(); ++i) {
    Plot& trace = report.plot("Chains of " + names[i], "draw", names[i]);
    for (Index chain = 0; chain < std::min(posterior.chains(), most_traced_chains); ++chain) {
      trace.line(time, thinned(select(draws[i], 0, chain), most_trace_points));
    }
    plot_histogram(report, names[i], draws[i]);
  }
}

Plot& plot_pair(Plot& plot, const prob::Posterior& posterior, const Tensor& x, const Tensor& y) {
  if (posterior.length() == 0) return plot;
  const auto some = [](const Tensor& values) { return thinned(flatten(values), most_pair_points); };
  plot.points(some(x), some(y));
  if (posterior.divergences == 0) return plot;
  const Tensor diverged =
      slice(argsort(-flatten(posterior.divergent)), 0, 0, posterior.divergences);
  return plot.points(some(gather(flatten(x), diverged)), some(gather(flatten(y), diverged)),
                     "diverged");
}

void plot_pairs(Report& report, const prob::Posterior& posterior, const Strings& names) {
  report.grid(3);
  const Tensors draws = draws_of(posterior, names);
  for (std::size_t i = 0; i < names.size(); ++i) {
    for (std::size_t j = i + 1; j < names.size(); ++j) {
      plot_pair(report.plot(names[j] + " against " + names[i], names[i], names[j]), posterior,
                draws[i], draws[j]);
    }
  }
}

}  // namespace reel::app
