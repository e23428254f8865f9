#include <reel/engine/compile/compile.hpp>
#include <reel/engine/ops.hpp>
#include <reel/linalg/cholesky.hpp>
#include <reel/linalg/fft.hpp>
#include <reel/nn/physics/operators/classical.hpp>

namespace reel::nn {
namespace {

using linalg::irfft;
using linalg::rfft;

// Shaped to multiply a spectrum along that axis of u.
Tensor frequencies(const Tensor& u, int axis) {
  const Index bins = u.shape(axis) / 2 + 1;
  return reshape(arange(bins, u.dtype()), Shape::filled(u.rank() + 1, 1).with(axis, bins));
}

void require_forward(std::string_view solver, double diffusivity, double time) {
  if (diffusivity >= 0 && time >= 0) return;
  fail(solver, "needs a diffusivity and a time of at least 0, got {} and {}.", diffusivity, time);
}

}  // namespace

Tensor random_periodic_functions(Rng& rng, Index count, Index points, const Tensor& sizes) {
  const Tensor spectrum = rng.normal({count, sizes.size(), 2}) * unsqueeze(sizes, 1);
  return irfft(pad(spectrum, 1, 1, 0), points) * points / 2;
}

Tensor random_smooth_functions(Rng& rng, Index count, const Tensor& x, double length) {
  const Tensor covariance = exp(-square((unsqueeze(x, 1) - x) / length) / 2);
  return matmul(rng.normal({count, x.size()}),
                transpose(linalg::cholesky_with_jitter(covariance).factor));
}

Tensor antiderivative(const Tensor& u, const Tensor& x) {
  const Tensor widths = slice(x, 0, 1, to_end) - slice(x, 0, 0, -1);
  const Tensor areas = widths * (slice(u, -1, 1, to_end) + slice(u, -1, 0, -1)) / 2;
  return pad(cumsum(areas, -1), -1, 1, 0);
}

// Frequency k decays as exp(-diffusivity k^2 t), along each axis in turn.
Tensor solve_heat(const Tensor& initial, double diffusivity, double time) {
  require_forward("solve_heat", diffusivity, time);
  Tensor u = initial;
  for (int axis = 1; axis < u.rank(); ++axis) {
    const Tensor decay = exp(-diffusivity * time * square(frequencies(u, axis)));
    u = irfft(rfft(u, axis) * decay, u.shape(axis), axis);
  }
  return u;
}

// Lawson's method (1967). It is written out, since a tableau would divide by the decay, which
// underflows on a fine grid.
Tensor solve_burgers(const Tensor& initial, double viscosity, double time, Index steps) {
  require_forward("solve_burgers", viscosity, time);
  if (initial.rank() != 2 || steps < 1) {
    fail("solve_burgers", "needs shape [batch, points] and at least one step, got {} and {}.",
         initial.shape(), steps);
  }
  const Index points = initial.shape(1);
  const double h = time / static_cast<double>(steps);
  const auto step = compile_closure([&](const Tensor& v) {
    // -(u^2 / 2)_x multiplies a + ib by -ik / 2, which gives (b - ia) k / 2. The top third of the
    // frequencies is left out, since the square aliases into it.
    const Tensor k = frequencies(initial, 1);
    const Tensor turn = where(3 * k < points, k, 0) * tensor({h / 2, -h / 2}, k.dtype());
    const auto advect = [&](const Tensor& w) {
      const Tensor squares = rfft(square(irfft(w, points)));
      return turn * stack({select(squares, -1, 1), select(squares, -1, 0)}, -1);
    };
    const Tensor half = dense(broadcast_to(exp(-viscosity * h / 2 * square(k)), turn.shape()));
    const Tensor a = advect(v);
    const Tensor b = advect(half * (v + a / 2));
    const Tensor c = advect(half * v + b / 2);
    const Tensor d = advect(half * (half * v + c));
    return half * (half * (v + a / 6) + (b + c) / 3) + d / 6;
  });
  Tensor spectrum = rfft(initial);
  for (Index i = 0; i < steps; ++i) spectrum = step(spectrum);
  return irfft(spectrum, points);
}

}  // namespace reel::nn
