#include <algorithm>
#include <cmath>
#include <reel/engine/ops.hpp>
#include <reel/nn/physics/pinn/loss.hpp>
#include <reel/nn/physics/pinn/sampling.hpp>

namespace reel::nn {
namespace {

constexpr Index most_data_rows = 10000;
constexpr Index points_per_new_point = 10;
constexpr Index candidates_per_new_point = 20;
constexpr Index checks_per_point = 10;

Index point_count(const PinnProblem& problem, const Term& term, Index inside) {
  if (term.kind == TermKind::equation) return inside;
  if (term.kind == TermKind::data) return std::min(term.table.shape(0), most_data_rows);
  const Index free_axes = std::ssize(problem.domain) - std::ssize(term.fixed);
  if (free_axes == 0) return 1;
  return std::max(inside / (free_axes == 1 ? 12 : 6), 2 * points_per_new_point);
}

}  // namespace

PinnLoss::PinnLoss(const PinnProblem& problem, const std::vector<Term>& terms, Index points,
                   const std::vector<Interval>& box, Rng& rng)
    : problem_(problem),
      terms_(terms),
      residuals_(compile_closure([&](const PinnNetwork& network, const Collocation& batch) {
        return weighted_residuals(problem, terms, network, batch);
      })),
      linearize_(compile_closure([&](const PinnNetwork& network, const Collocation& batch) {
        return linearize(problem, terms, network, batch);
      })) {
  for (const Term& term : terms) {
    batch_.points.push_back(
        draw_points(problem, term, box, point_count(problem, term, points), rng));
    residual_of_.push_back(compile_closure([&](const PinnNetwork& network, const Tensor& at) {
      return residual_at(problem, term.residual, network, at);
    }));
  }
}

void PinnLoss::weigh(const Tensors& sizes, const std::vector<double>& emphasis) {
  sizes_ = sizes;
  batch_.factors.clear();
  for (std::size_t i = 0; i < terms_.size(); ++i) {
    const auto count = static_cast<double>(points(i).shape(0));
    batch_.factors.push_back(emphasis[i] * std::sqrt(terms_[i].weight / count) / sizes[i]);
  }
}

Index PinnLoss::rows() const {
  Index rows = 0;
  for (std::size_t i = 0; i < terms_.size(); ++i) rows += sizes_[i].size() * points(i).shape(0);
  return rows;
}

Tensor PinnLoss::part_of(const Tensor& vector, std::size_t term) const {
  Index start = 0;
  for (std::size_t i = 0; i < term; ++i) start += sizes_[i].size() * points(i).shape(0);
  const Shape shape{sizes_[term].size(), points(term).shape(0)};
  return reshape(slice(vector, 0, start, start + shape.elements()), shape);
}

// With few more points than weights, a network would soon be right at those and wrong between. So
// points that others make redundant are dropped, and new ones go where the squared residual is
// large compared with its mean (Wu and others, 2023).
void PinnLoss::renew_points(const PinnNetwork& network, const Tensor& leverages,
                            const std::vector<Interval>& box, Rng& rng) {
  for (std::size_t i = 0; i < terms_.size(); ++i) {
    const Index count = points(i).shape(0);
    const Index renewed = count / points_per_new_point;
    if (terms_[i].kind == TermKind::data || renewed == 0) continue;
    const Tensor candidates =
        draw_points(problem_, terms_[i], box, candidates_per_new_point * renewed, rng);
    const Tensor error = sum(square(residual_of_[i](network, candidates) / sizes_[i]), 1);
    const Tensor kept =
        draw_by_size(points(i), sum(part_of(leverages, i), 0), count - renewed, rng);
    batch_.points[i] = concat({kept, draw_by_size(candidates, error + mean(error), renewed, rng)});
  }
}

std::vector<TermResidual> PinnLoss::measure(const PinnNetwork& network, std::size_t term,
                                            Rng& rng) const {
  const Term& measured = terms_[term];
  const Index count = checks_per_point * points(term).shape(0);
  const Tensor fresh = measured.kind == TermKind::data
                           ? measured.table
                           : draw_points(problem_, measured, problem_.domain, count, rng);
  const Tensor rms = root_mean_square(residual_of_[term](network, fresh));
  std::vector<TermResidual> columns;
  for (Index j = 0; j < rms.size(); ++j) {
    columns.push_back({rms.size() > 1 ? fmt::format("{} {}", measured.name, j + 1) : measured.name,
                       measured.kind, rms.at({j}), rms.at({j}) / sizes_[term].at({j})});
  }
  return columns;
}

}  // namespace reel::nn
