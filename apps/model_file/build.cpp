// Goes through the lines once with numbers, which gives every shape, a start, and most errors.
#include <algorithm>
#include <cmath>
#include <reel/apps/model_file/checks.hpp>
#include <reel/apps/model_file/groups.hpp>
#include <reel/apps/model_file/list_functions.hpp>
#include <reel/apps/table/nearest_name.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/mcmc/density.hpp>

namespace reel::app {
namespace {

using prob::Support;
using enum ModelLine::Role;

// Of zero and a few draws, the free value with the highest prior density. A draw alone would put a
// vague prior's start far out, and zero alone would put that of normal(1000, 1) there.
Tensor likely_start(const prob::Distribution& prior, const Shape& shape, const Shape& batch,
                    Rng& rng) {
  constexpr int candidates = 8;
  const Support support = prior.support();
  const auto score = [&](const Tensor& free) {
    const double value =
        (sum(prior.log_density(support.constrain(free))) + support.log_jacobian(free)).item();
    return std::isfinite(value) ? value : -HUGE_VAL;
  };
  Tensor best = zeros(support.free_shape(shape));
  double best_score = score(best);
  for (int i = 0; i < candidates; ++i) {
    const Tensor draw = prior.sample(rng, batch);
    const Tensor free =
        support.unconstrain(support.kind == Support::Kind::ordered ? sort(draw) : draw);
    if (const double found = score(free); found > best_score && all(is_finite(free)).item() != 0) {
      best = free;
      best_score = found;
    }
  }
  return best;
}

class Builder {
 public:
  Builder(const std::vector<Statement>& statements, const ModelData& data,
          const ModelOptions& options)
      : data_(data),
        options_(options),
        outline_(outline_of(statements, data)),
        groups_(outline_, data, model_, options.keep_labels),
        checks_{outline_, data, model_.scope} {}

  Model build() {
    check_purpose();
    model_.is_prior = options_.is_prior;
    model_.warnings = outline_.warnings;
    model_.scope.functions = list_functions();
    if (!outline_.columns.contains("inf")) model_.scope.values["inf"] = scalar(HUGE_VAL);
    for (ModelLine line : outline_.lines) {
      add(line);
      model_.lines.push_back(std::move(line));
    }
    model_.start = join(starts_);
    find_finite_start();
    try {
      groups_.check_priors(model_.at(model_.start + rng_.uniform(model_.start.shape())).scope);
    } catch (const NumericalError&) {
      groups_.check_priors(model_.scope);
    }
    return std::move(model_);
  }

 private:
  void check_purpose() const {
    const std::vector<ModelLine>& lines = outline_.lines;
    Strings parameters;
    for (const ModelLine& line : lines) {
      if (line.is(parameter)) parameters.push_back(line.name);
    }
    const ModelLine& last = *std::ranges::max_element(lines, {}, &ModelLine::position);
    if (parameters.empty())
      last.left.span.refuse("the model has no parameter: a name before ~ that is not in the data.");
    for (const auto& [name, value] : options_.start) {
      if (std::ranges::count(parameters, name) == 0)
        fail("--start", "'{}' is not a parameter.{}", name, did_you_mean(name, parameters));
    }
    const auto observes = [](const ModelLine& line) { return line.is(observation) && line.varies; };
    if (options_.is_prior || std::ranges::any_of(lines, observes)) return;
    const Strings names = data_.names();
    last.left.span.refuse(fmt::format(
        "the model observes nothing. {} To sample the prior, add --prior.",
        names.empty() ? "Give the data with --data."
                      : fmt::format("No line like y ~ normal(mu, 1) ties the data ({}) to a "
                                    "parameter.{}",
                                    in_words(names),
                                    last.is(parameter) ? did_you_mean(last.name, names) : "")));
  }

  // The library's own complaints get the place of the line.
  void add(ModelLine& line) {
    const std::optional<Shape> declared = groups_.align(line);
    try {
      if (line.is(definition)) return add_definition(line);
      for_each_distribution(line.right, [&](Formula& call) { checks_.arguments(call); });
      line.is(parameter) ? add_parameter(line, declared) : add_observation(line);
    } catch (const Error& error) {
      const std::string cause = error.what();
      if (cause.starts_with(line.left.span.source->name + ", line ")) throw;
      line.right.span.refuse(cause);
    }
  }

  void add_definition(ModelLine& line) {
    const Tensor value = model_.scope.values[line.name] = evaluate(line.right, model_.scope);
    if (!line.varies) checks_.finite(line.right, value);
    line.shape = value.shape();
  }

  void add_observation(ModelLine& line) {
    const Family& family = family_of(line.right);
    if (is_improper(line.right) || family.name == "truncated" || family.name == "ordered") {
      line.left.span.refuse(fmt::format(
          "{} is data, and {} is only a prior. If it is meant as a parameter, rename it.",
          line.name, family.name));
    }
    const Tensor values = evaluate(line.left, model_.scope);
    line.shape = values.shape();
    const Distribution distribution = line.distribution(model_.scope);
    checks_.fit(line, *distribution);
    checks_.observed(line, *distribution);
    distribution->log_density(values);
  }

  void add_parameter(ModelLine& line, const std::optional<Shape>& declared) {
    line.shape = declared.value_or(Shape{});
    const Distribution prior = line.distribution(model_.scope);
    const Support support = prior->support();
    if (support.kind == Support::Kind::discrete) {
      line.left.span.refuse(fmt::format(
          "'{}' is not in the data, and a parameter cannot be discrete.{} A mixture sums one out.",
          line.name, did_you_mean(line.name, data_.names())));
    }
    if (options_.is_prior && is_improper(line.right))
      line.right.span.refuse("a flat prior cannot be sampled, as --prior asks.");
    if (!declared) line.shape = prior->sample(rng_).shape();
    checks_.fit(line, *prior);
    line.free_shape = support.free_shape(line.shape);
    line.offset = size_;
    size_ += line.free_shape.elements();
    if (size_ > most_elements) refuse_size(line.left);

    Tensor free = likely_start(*prior, line.shape, line.batch_shape(), rng_);
    for (const auto& [name, value] : options_.start) {
      if (name != line.name) continue;
      free = support.unconstrain(full(line.shape, value));
      if (all(is_finite(free)).item() == 0)
        line.left.span.refuse(
            fmt::format("--start gives {}, and this must be {}.", value, to_string(support)));
    }
    starts_.push_back(free);
    model_.scope.values[line.name] = support.constrain(free);
  }

  // Data may be possible only far from the priors' middle, as under uniform(0, theta).
  void find_finite_start() {
    const Model::Point first = model_.at(model_.start);
    const auto is_usable = [](const Tensor& term) {
      return !term.defined() || std::isfinite(sum(term).item());
    };
    if (std::ranges::all_of(first.terms, is_usable)) return;
    const prob::RawFunction density = prob::prepare_density(model_.target(), false).function;
    for (int attempt = 0; attempt < 400; ++attempt) {
      const double spread = std::pow(1.02, attempt);
      const Tensor free = model_.start + rng_.uniform({size_}, -spread, spread);
      double unused = 0;
      if (!std::isfinite(density(free.to_vector().data(), &unused))) continue;
      model_.start = free;
      return;
    }
    checks_.terms(model_, first);
  }

  const ModelData& data_;
  const ModelOptions& options_;
  Outline outline_;
  Model model_;
  Groups groups_;
  Checks checks_;
  Rng rng_;  // the same for every seed
  Tensors starts_;
  Index size_ = 0;
};

}  // namespace

Model build_model(const std::vector<Statement>& statements, const ModelData& data,
                  const ModelOptions& options) {
  if (statements.empty()) fail("model", "has no lines.");
  return Builder(statements, data, options).build();
}

}  // namespace reel::app
