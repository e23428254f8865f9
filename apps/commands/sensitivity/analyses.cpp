#include <cmath>
#include <reel/apps/commands/sensitivity/analyses.hpp>
#include <reel/apps/runs/index_plot.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/random/method_rng.hpp>
#include <reel/prob/sensitivity/morris.hpp>
#include <reel/prob/sensitivity/screening.hpp>
#include <reel/prob/surrogates/indices.hpp>

namespace reel::app {
namespace {

using namespace prob;

using Columns = std::vector<std::pair<std::string, Tensor>>;

void figure(const Study& study, const std::string& name, const Value& value,
            const std::string& beside = "") {
  study.session.figure({"outputs", study.target, name}, value, beside);
}

// A row for each input, the most important first.
void tabulate(const Study& study, const std::string& title, const Tensor& importance,
              const Columns& columns) {
  Strings header{"input"};
  for (const auto& column : columns) header.push_back(column.first);
  const Tensor order = ranking(importance);
  Rows rows;
  for (const Index i : order.to_vector<Index>()) {
    const std::string& name = study.inputs[i].name;
    rows.push_back({name});
    for (const auto& [key, values] : columns) {
      rows.back().emplace_back(values.at({i}));
      study.session.set({"outputs", study.target, "inputs", name, key}, values.at({i}));
    }
  }
  study.session.set({"outputs", study.target, "ranking"}, names_at(names_of(study.inputs), order));
  study.session.table(title + " of " + study.target, header, rows);
}

Tensor show_indices(const Study& study, const SobolIndices& indices) {
  tabulate(study, "Sobol indices", indices.total,
           {{"first", indices.first},
            {"first_low", indices.first_band.lower},
            {"first_high", indices.first_band.upper},
            {"total", indices.total},
            {"total_low", indices.total_band.lower},
            {"total_high", indices.total_band.upper}});
  study.session.say(
      "first: the share of the variance that the input causes alone. total: with its "
      "interactions; near 0, the input can be fixed. low, high: 95% intervals.");
  figure(study, "mean", indices.mean);
  figure(study, "sd", std::sqrt(indices.variance));
  plot_indices(study.session.report, "Shares of " + study.target, names_of(study.inputs), indices,
               leading(indices.total));
  return indices.total;
}

// A surrogate that explains little leaves the rest to any input.
void check_explained(const Study& study, double explained, double enough, std::string_view advice) {
  figure(study, "explained", explained, "of the variance, in runs left out of the fit");
  if (explained >= enough) return;
  study.session.distrust(fmt::format("The fit to {} explains only {:.0f}% of held-out runs. {}",
                                     study.target, 100 * std::max(explained, 0.0), advice));
}

// Saltelli's estimates hold for the distributions that the runs had, whatever the file says now.
void check_distributions(const Study& study) {
  const Tensor independent = slice(study.points, 0, 0, to_end, std::ssize(study.inputs) + 2);
  const Index count = independent.shape(0);
  const Tensor even = unsqueeze((arange(count) + 0.5) / count, 1);
  const Tensor gaps = max(abs(sort(to_unit_cube(study.inputs, independent), 0) - even), 0);
  for (Index i = 0; const Input& input : study.inputs) {
    if (gaps.at({i++}) < 2 / std::sqrt(count)) continue;
    study.session.distrust(fmt::format(
        "The runs' {} does not follow {}, so the indices are for other inputs. Did the file "
        "change, or are many runs missing?",
        input.name, to_string(input)));
  }
}

}  // namespace

Tensor by_saltelli(const Study& study) {
  Rng rng = method_rng(study.session.seed);
  const SobolIndices indices = sobol_indices(study.points, study.outputs, rng, {.resamples = 500});
  figure(study, "method", "saltelli");
  figure(study, "groups", indices.groups - indices.dropped_groups,
         "of runs; a failed run costs its whole group");
  check_distributions(study);
  const Tensor widths = concat({indices.first_band.upper - indices.first_band.lower,
                                indices.total_band.upper - indices.total_band.lower});
  if (indices.groups - indices.dropped_groups < 32 || !(max(widths).item() < 0.5)) {
    study.session.distrust(fmt::format(
        "There are too few runs to pin down the indices of {}. Make more, or try --method "
        "surrogate.",
        study.target));
  }
  return show_indices(study, indices);
}

Tensor by_surrogate(const Study& study) {
  Rng rng = method_rng(study.session.seed);
  const auto [x, y, failed] = without_failures("surrogate", study.points, study.outputs, 10);
  const auto through = [&](const Surrogate& method) {
    return sobol_indices(method, study.inputs, study.points, study.outputs, rng);
  };
  // Polynomials are quick, and leave the others nothing to gain if they explain nearly all.
  Surrogate method = PolynomialChaos{.inputs = study.inputs, .seed = study.session.seed};
  SurrogateIndices indices = through(method);
  if (indices.explained < 0.99 && !Session::interrupted()) {
    std::vector<Surrogate> others = usual_surrogates(x, study.inputs, study.session.seed);
    std::erase_if(others, [&](const Surrogate& other) { return other.index() == method.index(); });
    const SurrogateScore best = compare_surrogates(others, x, y, k_fold(y.size(), 5, rng)).front();
    if (best.explained > indices.explained) {
      method = best.method;
      indices = through(method);
    }
  }
  figure(study, "method", "surrogate");
  figure(study, "surrogate", name_of(method));
  check_explained(study, indices.explained, 0.8, "Make more runs, or a saltelli design.");
  if (indices.outside > 0.25) {
    study.session.distrust(
        fmt::format("The runs of {} miss {:.0f}% of the inputs' probability, and there the "
                    "surrogate only guesses.",
                    study.target, 100 * indices.outside));
  }
  const Tensor importance = show_indices(study, indices), ends = stack({min(y), max(y)});
  study.session.report.plot("The surrogate of " + study.target, "simulated", "predicted")
      .reference(ends, ends)
      .points(y, indices.held_out)
      .caption("Each run is predicted by a fit that did not see it.");
  return importance;
}

Tensor by_morris(const Study& study) {
  const MorrisEffects effects = morris_effects(study.inputs, study.points, study.outputs);
  figure(study, "method", "morris");
  tabulate(study, "Elementary effects", effects.mean_size,
           {{"mu_star", effects.mean_size},
            {"mu_star_error", effects.size_error},
            {"mu", effects.mean},
            {"sigma", effects.sd},
            {"effects", effects.counts}});
  study.session.say(
      "An effect is the change in the output over an input's whole range. mu_star: its mean size. "
      "mu: its mean. sigma: its sd, which is large if the input is nonlinear or interacts.");
  const Tensor lowest = min(study.points, 0), highest = max(study.points, 0);
  for (Index i = 0; const Input& input : study.inputs) {
    const double slack = 0.01 * (highest.at({i}) - lowest.at({i}));
    if (lowest.at({i}) < input.low - slack || highest.at({i}) > input.high + slack)
      study.session.distrust(
          fmt::format("The runs' {} lies outside {}.", input.name, to_string(input)));
    if (effects.counts.at({i++}) < 2)
      study.session.distrust(fmt::format("Too few runs that move {} succeeded.", input.name));
  }
  const Tensor top = leading(effects.mean_size);
  const Strings names = names_at(names_of(study.inputs), top);
  study.session.report.plot("Effects on " + study.target, "", study.target)
      .bars(names, gather(effects.mean_size, top), "mu_star")
      .bars(names, gather(effects.sd, top), "sigma");
  return effects.mean_size;
}

Tensor by_lasso(const Study& study) {
  const Screening screening = screen_by_lasso(study.points, study.outputs, study.session.seed);
  figure(study, "method", "lasso");
  figure(study, "selected", screening.selected, "inputs with any effect");
  check_explained(study, screening.explained, 0.5,
                  "The lasso needs a near-linear response to few inputs. Make more runs.");
  tabulate(study, "Linear effects", screening.effects,
           {{"effect", screening.effects},
            {"slope", slice(screening.model.coefficients(), 0, 1, to_end)}});
  study.session.say(
      "effect: the change in the output for one sd of the input. slope: for one unit of it. A "
      "small effect may be chance, and a 0 may hide a curved one.");
  const Tensor top = leading(screening.effects);
  study.session.report.plot("Effects on " + study.target, "", study.target + " per sd")
      .bars(names_at(names_of(study.inputs), top), gather(screening.effects, top));
  return screening.effects;
}

}  // namespace reel::app
