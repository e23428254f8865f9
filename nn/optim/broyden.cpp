// The Broyden family with a scale:
//   H <- (H - Hy (Hy)' / y'Hy + phi y'Hy v v') / tau + s s' / s'y,   v = s / s'y - Hy / y'Hy.
// BFGS is phi = tau = 1. The letters below are the paper's.
#include <algorithm>
#include <cmath>
#include <reel/engine/compile/compile.hpp>
#include <reel/engine/ops.hpp>
#include <reel/nn/optim/inverse_hessian.hpp>
#include <utility>

namespace reel::nn {
namespace {

constexpr Index max_parameters = 20000;  // two matrices of 3.2 GB

struct Scaling {
  double tau = 1;
  double phi = 1;
};

// b = s' inverse(H) s / s'y and h = y'Hy / s'y are both 1 if H was right along this step.
Scaling choose_scaling(double b, double h, Index parameters) {
  const double a = b * h - 1;
  if (!(a > 1e-12) || parameters < 2) return {.tau = std::min(1.0, 1 / b)};
  const double rho = std::min(1.0, h * (1 - std::sqrt(a / (1 + a))));
  const double theta = std::max((rho - 1) / a, std::min(1 / rho, (1 - b) / b));
  const double sigma = 1 + a * theta;
  if (!(sigma > 0)) return {};
  const double root = std::pow(sigma, -1 / static_cast<double>(parameters - 1));
  const double cap = std::min(1.0, 1 / b);
  return {.tau = theta > 0 ? cap * std::min(root, 1 / theta) : std::min(cap * root, sigma),
          .phi = (1 - theta) / sigma};
}

void add_product(Tensor& matrix, const Tensor& left, const Tensor& right) {
  matrix += matmul(transpose(left), right);
}

// H = scale * matrix, so that rescaling costs no pass over the matrix.
class SelfScaledBroyden final : public InverseHessian {
 public:
  bool is_identity() const override { return !matrix_.defined(); }
  void reset() override { matrix_ = {}; }
  Tensor times(const Tensor& vector) const override {
    return is_identity() ? vector : scale_ * matmul(matrix_, vector);
  }

  void update(const Tensor& s, const Tensor& y, double expected) override {
    const double curvature = dot(s, y).item();
    if (is_identity()) {  // start from the identity scaled to this step, as L-BFGS does
      if (s.size() > max_parameters) {
        fail("Broyden", "keeps a dense matrix, for at most {} parameters, got {}. Use L-BFGS.",
             max_parameters, s.size());
      }
      matrix_ = eye(s.size());
      scale_ = curvature / dot(y, y).item();
      expected /= scale_;
    }
    const Tensor h_y = times(y);
    const double y_h_y = dot(y, h_y).item();
    if (!(y_h_y > 0)) return reset();  // rounding has made H indefinite
    const auto [tau, phi] = choose_scaling(expected / curvature, y_h_y / curvature, s.size());

    // Multiplied out, the update is a 2 x 2 matrix in the basis of s and Hy.
    const double cross = -phi / curvature;
    const Tensor weights =
        matrix({{(phi * y_h_y / curvature + tau) / curvature, cross}, {cross, (phi - 1) / y_h_y}});
    const Tensor basis = stack({s, h_y});
    add_product_(matrix_, basis, matmul(weights / scale_, basis));
    scale_ /= tau;
    if (scale_ > 1e100 || scale_ < 1e-100) matrix_ *= std::exchange(scale_, 1);
  }

 private:
  Tensor matrix_;
  double scale_ = 1;
  decltype(compile(add_product)) add_product_ = compile(add_product);
};

}  // namespace

std::unique_ptr<InverseHessian> self_scaled_broyden() {
  return std::make_unique<SelfScaledBroyden>();
}

}  // namespace reel::nn
