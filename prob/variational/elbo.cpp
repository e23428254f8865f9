#include <algorithm>
#include <reel/engine/ops.hpp>
#include <reel/linalg/parts.hpp>
#include <reel/nn/optim/minimize.hpp>
#include <reel/prob/variational/elbo.hpp>

namespace reel::prob {
namespace {

constexpr Index search_pairs = 4;
constexpr Index search_rows = 4096;  // when there are mini-batches
constexpr int search_passes = 12;

Batch search_batch(const BatchedTarget& target, Index batch_size, Rng& rng) {
  const Index count = std::max(batch_size, search_rows);
  if (batch_size == 0 || count >= target.rows) return {};
  return {slice(rng.permutation(target.rows), 0, 0, count),
          static_cast<double>(target.rows) / static_cast<double>(count)};
}

bool is_finite_at(const nn::Objective& objective, const Tensor& x) {
  try {
    const auto [value, gradient] = objective(x);
    return std::isfinite((value + sum(gradient)).item());
  } catch (const NumericalError&) {
    return false;
  }
}

}  // namespace

// A row's entries share one unit of size, so that a step on all of them is no longer than another.
Gaussian offset_gaussian(const Tensors& parameters) {
  const Tensor sd = exp(parameters[1]);
  if (parameters.size() == 2) return {parameters[0], sd};
  const Tensor below = linalg::lower_triangle(parameters[2], -1) / std::sqrt(sd.size());
  return {parameters[0], (eye(sd.size()) + below) * sd};
}

AnyFamily gaussian_family(Index size, bool full_rank) {
  Tensors start{zeros({size}), zeros({size})};
  if (full_rank) start.push_back(zeros({size, size}));
  return {start,
          [](const Tensors& at, const Tensor& z) { return offset_gaussian(at).transform(z); },
          [](const Tensors& at, const Tensor& x) { return offset_gaussian(at).log_density(x); }};
}

Tensor opposite_draws(Rng& rng, Index pairs, Index size) {
  const Tensor noise = rng.normal({pairs, size});
  return concat({noise, -noise});
}

Tensor estimate_elbo(const BatchedTarget& target, const Batch& batch, const Gaussian& frame,
                     const AnyFamily& family, const Tensors& parameters,
                     const Tensors& density_parameters, const Tensor& noise) {
  const Tensor offsets = family.transform(parameters, noise);
  if (offsets.shape() != noise.shape()) {
    fail("variational", "the family turned noise {} into {}. Is it of the target's size?",
         noise.shape(), offsets.shape());
  }
  const Tensor points = frame.transform(offsets);
  Tensors log_p;
  for (Index draw = 0; draw < points.shape(0); ++draw) {
    const Tensor x = select(points, 0, draw);
    log_p.push_back(as_log_density(batch.rows.defined()
                                       ? target.on_rows(x, batch.rows, batch.weight)
                                       : target.whole.log_density(x)));
  }
  const Tensor log_q = family.log_density(density_parameters, offsets) - frame.log_volume();
  return mean(stack(log_p)) - mean(log_q);
}

Change change_between(const Target& target, const Tensor& before, const Tensor& after) {
  const Tensor old_sd = standard_deviation(before, 0);
  const Tensor sd = standard_deviation(after, 0);
  const Tensor changes = maximum(abs(mean(after - before, 0)), abs(sd - old_sd)) / sd;
  const auto worst =
      static_cast<Index>(argmax(where(is_nan(changes), INFINITY, changes), 0).item());
  if (!std::isfinite(changes.at({worst}))) {
    fail<NumericalError>("variational",
                         "the spread of {} ran off to {}. Do the data or a proper prior determine "
                         "it?",
                         target.coordinates[worst], sd.at({worst}) == 0 ? "zero" : "infinity");
  }
  return {changes.at({worst}), target.coordinates[worst]};
}

Gaussian find_frame(const BatchedTarget& target, Rng& rng, const VariationalOptions& options) {
  const Index size = target.whole.size();
  const AnyFamily family = gaussian_family(size, false);
  const Batch batch = search_batch(target, options.batch_size, rng);
  Tensor noise = opposite_draws(rng, search_pairs, size);
  noise = noise / standard_deviation(noise, 0);  // then independent normals are found exactly
  const auto in_frame = compile_closure([&](const Tensor& offset, const Gaussian& frame) {
    const auto loss = [&](const Tensor& joined) {
      const Tensors values = split(joined, 0, 2);
      return -estimate_elbo(target, batch, frame, family, values, values, noise);
    };
    return value_and_grad(loss, offset);
  });

  Gaussian frame{target.whole.start, full({size}, options.initial_sd)};
  const nn::Objective objective = [&](const Tensor& offset) { return in_frame(offset, frame); };
  const Tensor origin = zeros({2 * size});
  for (int attempt = 0; !is_finite_at(objective, origin); ++attempt) {
    if (attempt == 12) fail_to_start("variational", target.whole);
    frame.scale = frame.scale / 10;
  }
  for (int pass = 0; options.search && pass < search_passes; ++pass) {
    const auto found =
        nn::minimize_vector(objective, origin, {.max_iterations = 100, .gradient_tolerance = 1e-4});
    const Tensor before = frame.transform(noise);
    frame = frame.after(offset_gaussian(split(found.x, 0, 2)));
    if (change_between(target.whole, before, frame.transform(noise)).size < 0.05) break;
  }
  return frame;
}

}  // namespace reel::prob
