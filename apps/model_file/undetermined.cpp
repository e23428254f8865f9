// The gradient of a randomly weighted sum of the likelihood's terms is orthogonal to any direction
// in which no term changes. So a few such gradients, stacked, have those as their null space.
//
// Taken at one point, they also find curved ridges such as a*b. That is asked only of single
// numbers, as group effects always trade against their scale. Taken at many points, they find
// straight ridges, which is asked of everything.
#include <algorithm>
#include <reel/apps/model_file/undetermined.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/transforms.hpp>
#include <reel/linalg/spectral.hpp>

namespace reel::app {
namespace {

using Coordinates = std::vector<Index>;
using enum ModelLine::Role;

constexpr Index most_compared = 200;  // coordinates; past that, each is only looked at alone
constexpr Index spare_gradients = 4;
constexpr double null_tolerance = 1e-11;

// A prior with parameters counts, because it carries the data's word from a group to its mean.
Tensor likelihood_terms(const Model& model, const Tensor& free) {
  const Model::Point point = model.at(free);
  Tensors terms;
  for (std::size_t i = 0; i < model.lines.size(); ++i) {
    const ModelLine& line = model.lines[i];
    if (point.terms[i].defined() && line.varies && line.is_used) terms.push_back(point.terms[i]);
  }
  return join(terms);
}

Tensor gradients_at(const Model& model, const Tensor& points, Index columns) {
  Rng rng;
  const auto weighted = [&](const Tensor& free) {
    const Tensor terms = likelihood_terms(model, free);
    return sum(terms * rng.normal(terms.shape()));
  };
  const Index count = columns + spare_gradients;
  Tensors rows;
  for (Index i = 0; i < count; ++i) {
    rows.push_back(grad(weighted, select(points, 0, i * points.shape(0) / count)));
  }
  return stack(rows);
}

// Those of the coordinates that have a share in a null direction.
Coordinates tied(const Tensor& gradients, const Coordinates& among) {
  if (among.size() < 2 || std::ssize(among) > gradients.shape(0) - spare_gradients) return {};
  Tensor scaled = gather(gradients, tensor(among), 1);
  for (const int axis : {0, 1, 0, 1, 0}) scaled = scaled / max(abs(scaled), axis, Keep::axes);
  if (all(is_finite(scaled)).item() == 0) return {};
  const linalg::Svd svd = linalg::svd(scaled);
  const Tensor is_null = svd.values < null_tolerance * max(svd.values);
  const std::vector<double> shares = sum(where(is_null, square(svd.v), 0.0), 1).to_vector();
  Coordinates found;
  for (std::size_t i = 0; i < among.size(); ++i) {
    if (shares[i] > 1e-6) found.push_back(among[i]);
  }
  return found;
}

// The place of a step has no slope and yet matters, so these are moved to be sure.
bool changes_nothing(const Model& model, const Tensor& points, const Coordinates& moved) {
  const Tensor here = select(points, 0, 0);
  const Tensor shift = scatter_add(ones({std::ssize(moved)}), tensor(moved), here.size());
  const Tensor terms = likelihood_terms(model, here);
  return std::ranges::all_of(std::array{-3.0, 3.0}, [&](double step) {
    const Tensor there = here + step * shift * (1 + abs(here));
    return all(likelihood_terms(model, there) == terms).item() != 0;
  });
}

struct Findings {
  Coordinates idle, tied;
};

Findings examine(const Model& model, const Tensor& points, Coordinates all,
                 const Coordinates& singles) {
  const Index count = std::ssize(all);
  const Tensor apart = gradients_at(model, points, count > most_compared ? 0 : count);
  const std::vector<double> has_slope = any(apart != 0, 0).to_vector();
  const auto is_idle = [&](Index i) { return has_slope[i] == 0; };
  Findings found;
  std::ranges::copy_if(all, std::back_inserter(found.idle), is_idle);
  if (!found.idle.empty() && !changes_nothing(model, points, found.idle)) found.idle.clear();
  std::erase_if(all, is_idle);
  found.tied = tied(apart, all);

  std::erase_if(all, [&](Index i) { return !std::ranges::binary_search(singles, i); });
  if (found.tied.empty() && all.size() > 1 && std::ssize(all) <= most_compared) {
    // A second point rules out a coincidence.
    const auto at = [&](Index point) {
      return tied(gradients_at(model, slice(points, 0, point, point + 1), std::ssize(all)), all);
    };
    found.tied = at(0);
    if (!found.tied.empty()) found.tied = at(points.shape(0) / 2);
  }
  return found;
}

}  // namespace

std::vector<prob::Advice> find_undetermined(const Model& model, const Tensor& points) {
  if (model.is_prior || points.shape(0) == 0) return {};
  Coordinates all, flat, singles;
  for (const ModelLine& line : model.lines) {
    if (!line.is(parameter) || (line.varies && !line.is_used)) continue;  // that is a prediction
    const bool is_flat = is_improper(line.right);
    for (Index i = line.offset; i < line.offset + line.free_shape.elements(); ++i) {
      all.push_back(i);
      if (is_flat) flat.push_back(i);
      if (line.shape.rank() == 0 || is_flat) singles.push_back(i);
    }
  }
  std::vector<prob::Advice> advice;
  const auto advise = [&](const Coordinates& found, std::string_view text, bool is_serious) {
    if (found.empty()) return;
    const Strings coordinates = model.target().coordinates;
    Strings names;
    for (const Index i : found) names.push_back(coordinates[i]);
    advice.push_back({fmt::format(fmt::runtime(text), in_words(names)), is_serious});
  };
  const Findings found = examine(model, points, all, singles);
  if (found.idle.empty() && found.tied.empty()) return {};

  const Findings improper = flat.empty() ? Findings{} : examine(model, points, flat, singles);
  advise(improper.idle,
         "The data cannot determine {}: no observation depends on that, and the prior is flat. "
         "Use it, remove it or give it a proper prior.",
         true);
  advise(improper.tied,
         "The data cannot determine {} separately, and their priors are flat. Remove one, or "
         "give them proper priors.",
         true);
  if (!advice.empty()) return advice;
  advise(found.idle, "The data cannot determine {}: the result there is only the prior.", false);
  advise(found.tied, "The data cannot determine {} separately: only the priors tell them apart.",
         false);
  return advice;
}

}  // namespace reel::app
