#include <fmt/format.h>

#include <algorithm>
#include <reel/apps/model_file/model.hpp>
#include <reel/engine/ops.hpp>

namespace reel::app {

using enum ModelLine::Role;

Distribution ModelLine::distribution(const Scope& scope) const {
  return make_distribution(right, scope, shape.rank() > 0 ? shape[shape.rank() - 1] : 0);
}

Shape ModelLine::batch_shape() const {
  return family_of(right).kind == Family::Kind::vector ? shape.without(shape.rank() - 1) : shape;
}

Model::Point Model::at(const Tensor& free) const {
  Point point{scope, Tensors(lines.size()), scalar(0)};
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const ModelLine& line = lines[i];
    if (line.is(parameter)) {
      const Distribution prior = line.distribution(point.scope);
      const prob::Support support = prior->support();
      const Index end = line.offset + line.free_shape.elements();
      const Tensor own = reshape(slice(free, 0, line.offset, end), line.free_shape);
      const Tensor value = point.scope.values[line.name] = support.constrain(own);
      point.terms[i] = prior->log_density(value);
      point.log_jacobian += support.log_jacobian(own);
    } else if (line.is(definition)) {
      if (line.varies) point.scope.values[line.name] = evaluate(line.right, point.scope);
    } else if (line.varies && !is_prior) {
      point.terms[i] = line.distribution(point.scope)->log_density(evaluate(line.left, scope));
    }
  }
  return point;
}

prob::Target Model::target() const {
  prob::Quantities coordinates;
  std::vector<const ModelLine*> reported;
  for (const ModelLine& line : lines) {
    if (line.is(parameter)) coordinates.push_back({line.name, zeros(line.free_shape)});
    if (!line.is(observation) && line.is_reported) reported.push_back(&line);
  }
  std::ranges::sort(reported, {}, [](const ModelLine* line) {
    return std::pair(line->is(definition), line->position);
  });
  const auto log_density = [this](const Tensor& free) {
    const Point point = at(free);
    Tensor total = point.log_jacobian;
    for (const Tensor& term : point.terms) {
      if (term.defined()) total += sum(term);
    }
    return total;
  };
  const auto quantities = [this, reported](const Tensor& free) {
    const Point point = at(free);
    prob::Quantities found;
    for (const ModelLine* line : reported) {
      found.push_back({line->name, point.scope.values.at(line->name)});
    }
    return found;
  };
  return {start, prob::element_names(coordinates), log_density, quantities};
}

std::string in_words(const Strings& names) {
  constexpr std::ptrdiff_t most = 12;
  const std::ptrdiff_t count = std::ssize(names);
  if (count < 2) return count == 0 ? "nothing" : names[0];
  const auto end = names.begin() + std::min(count, most) - 1;
  return fmt::format("{} and {}", fmt::join(names.begin(), end, ", "),
                     count > most ? fmt::format("{} more", count - most + 1) : names.back());
}

}  // namespace reel::app
