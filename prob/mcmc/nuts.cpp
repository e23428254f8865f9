// The No-U-Turn sampler (Hoffman and Gelman, 2014), in its multinomial form (Betancourt, 2017).
// A trajectory doubles, forwards or backwards in time at random, until it starts to turn back on
// itself. The draw is one of its points, chosen with weight exp(-energy).
//
// Each depth has one spare span, made once, so a step allocates nothing.
#include <algorithm>
#include <reel/prob/mcmc/leapfrog.hpp>
#include <utility>

namespace reel::prob {
namespace {

// Consecutive points of a trajectory.
struct Span {
  explicit Span(Index size) : first(size), last(size), sum(size), draw{first, first} {}

  Vector first, last, sum;  // of their momenta
  Point draw;               // one of them
  double draw_energy = 0;
  double weight = 0;  // their total, relative to the starting point's

  void set_to(const Particle& particle, double energy, double own_weight) {
    for (std::size_t i = 0; i < sum.size(); ++i) {
      first[i] = last[i] = sum[i] = particle.momentum[i];
    }
    draw = particle;
    draw_energy = energy;
    weight = own_weight;
  }

  void take_draw_of(Span& other) {
    draw.x.swap(other.draw.x);
    draw.gradient.swap(other.draw.gradient);
    draw.log_density = other.draw.log_density;
    draw_energy = other.draw_energy;
  }

  // Returns false if the joined span turns back: if the momentum at either end points against the
  // sum. Each half is also tested with one point of the other, because a span that has gone just
  // over a whole orbit passes the first test.
  bool append(Span& next) {
    std::array<double, 6> products{};
    for (std::size_t i = 0; i < sum.size(); ++i) {
      const double early = sum[i] + next.first[i];
      const double late = last[i] + next.sum[i];
      const double whole = sum[i] + next.sum[i];
      products[0] += whole * first[i];
      products[1] += whole * next.last[i];
      products[2] += early * first[i];
      products[3] += early * next.first[i];
      products[4] += late * last[i];
      products[5] += late * next.last[i];
      sum[i] = whole;
    }
    last.swap(next.last);
    weight += next.weight;
    return std::ranges::min(products) > 0;
  }
};

class Nuts final : public Transition {
 public:
  Nuts(Index size, int max_depth)
      : max_depth_(max_depth), whole_(size), extension_(size), spares_(max_depth, Span(size)) {}

  Outcome advance(Walker& walker) override {
    front_.launch(walker);
    back_ = front_;
    outcome_ = {.energy = front_.energy()};
    whole_.set_to(front_, outcome_.energy, 1);

    for (bool was_forward = true; outcome_.depth < max_depth_;) {
      const bool forward = walker.random.uniform() < 0.5;
      if (forward != std::exchange(was_forward, forward)) whole_.first.swap(whole_.last);
      const double step = forward ? walker.step_size : -walker.step_size;
      if (!build(walker, forward ? front_ : back_, step, outcome_.depth, extension_)) break;
      ++outcome_.depth;
      // Favouring the new half is still valid, and moves the draw further.
      if (walker.random.uniform() * whole_.weight < extension_.weight) {
        whole_.take_draw_of(extension_);
      }
      if (!whole_.append(extension_)) break;
    }
    std::swap(walker.point, whole_.draw);
    outcome_.energy = whole_.draw_energy;
    outcome_.acceptance /= static_cast<double>(outcome_.steps);
    return outcome_;
  }

 private:
  // Takes 2^depth steps from `edge` into `span`. Returns false if they diverge or turn back.
  bool build(Walker& walker, Particle& edge, double step, int depth, Span& span) {
    if (depth == 0) return take_step(walker, edge, step, span);
    Span& second = spares_[depth];
    if (!build(walker, edge, step, depth - 1, span)) return false;
    if (!build(walker, edge, step, depth - 1, second)) return false;
    if (walker.random.uniform() * (span.weight + second.weight) < second.weight) {
      span.take_draw_of(second);
    }
    return span.append(second);
  }

  bool take_step(Walker& walker, Particle& edge, double step, Span& span) {
    edge.leapfrog(walker, step);
    const double energy = edge.energy();
    const double rise = energy - outcome_.energy;
    ++outcome_.steps;
    outcome_.divergent = rise > divergent_energy;
    // The cap keeps sums finite. At equilibrium, the chance of reaching it is exp(-600).
    span.set_to(edge, energy, std::exp(std::min(-rise, 600.0)));
    outcome_.acceptance += std::min(1.0, span.weight);
    return !outcome_.divergent;
  }

  int max_depth_;
  Particle front_, back_;
  Span whole_, extension_;
  std::vector<Span> spares_;
  Outcome outcome_;  // so far; its energy is the starting point's
};

}  // namespace

std::unique_ptr<Transition> nuts_transition(Index size, int max_depth) {
  return std::make_unique<Nuts>(size, max_depth);
}

}  // namespace reel::prob
