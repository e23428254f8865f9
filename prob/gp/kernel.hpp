// Covariance functions. They add and multiply, and a Kernel is a tree, so its hyperparameters can
// be differentiated and saved:
//
//   Kernel kernel = Kernel::rbf() * Kernel::periodic({.period = 12}) + Kernel::matern52();
//   Tensor covariance = kernel(a, b);   // [rows of a, rows of b]
#pragma once

#include <functional>
#include <reel/engine/tree.hpp>

namespace reel::prob {

// A positive number, or one for each input. It is kept as a logarithm, so any step is safe.
struct Hyperparameter {
  enum class Role : std::uint8_t {
    automatic,  // 1, until `fit` chooses a start from the data
    start,      // given, and then optimised
    fixed,
  };

  Hyperparameter() = default;
  Hyperparameter(double value);
  Hyperparameter(const Tensor& value);
  static Hyperparameter fixed(const Hyperparameter& value);

  Tensor value() const;
  constexpr auto fields() { return std::tie(logarithm, role); }

  Tensor logarithm;
  Role role = Role::automatic;
};

struct KernelOptions {
  Hyperparameter variance, length, period, mixture;
};

// A user's kernel: [n, d] and [m, d] to [n, m], in tensor ops. Its parameters are any real numbers.
using KernelFunction = Tensor (*)(const Tensor& a, const Tensor& b, const Tensors& parameters);

// Each formula is times the variance, with r = |(a - b) / length|.
struct Kernel {
  enum class Kind : std::uint8_t {
    rbf,
    matern12,
    matern32,
    matern52,
    periodic,
    rational_quadratic,
    linear,
    constant,
    custom,
    sum,
    product,
  };
  using Options = const KernelOptions&;

  static Kernel rbf(Options options = {});       // exp(-r^2 / 2), the squared exponential
  static Kernel matern12(Options options = {});  // exp(-r)
  static Kernel matern32(Options options = {});  // (1 + s) exp(-s), s = sqrt(3) r
  static Kernel matern52(Options options = {});  // (1 + s + s^2 / 3) exp(-s), s = sqrt(5) r
  static Kernel periodic(Options options = {});  // exp(-2 |sin(pi (a - b) / period) / length|^2)
  static Kernel rational_quadratic(Options options = {});  // (1 + r^2 / (2 mixture))^-mixture
  static Kernel linear(Options options = {});              // (a / length) . (b / length)
  static Kernel constant(Options options = {});            // 1
  static Kernel custom(KernelFunction function, Tensors parameters = {}, Options options = {});
  static Kernel of_kind(Kind kind, Options options = {});

  // Points are rows; a vector is points of one input.
  Tensor operator()(const Tensor& a, const Tensor& b) const;
  Tensor paired(const Tensor& a, const Tensor& b) const;  // k(a[i], b[i]) for each i

  constexpr auto fields() {
    return std::tie(kind, variance, length, period, mixture, function, own_parameters, parts);
  }

  Kind kind = Kind::rbf;
  Hyperparameter variance, length, period, mixture;  // undefined where the kind has none
  KernelFunction function = nullptr;
  Tensors own_parameters;
  std::vector<Kernel> parts;  // of a sum or product
};

Kernel operator+(const Kernel& left, const Kernel& right);
Kernel operator*(const Kernel& left, const Kernel& right);

// Visits each kernel that is not a sum or a product, from left to right.
void for_each_term(Kernel& kernel, const std::function<void(Kernel&)>& visit);

// From text such as "rbf*periodic(period=12) + matern52", with the names above. "rq" is short for
// rational_quadratic.
Kernel parse_kernel(std::string_view text);
std::string to_string(const Kernel& kernel);  // in that form, without the values

struct NamedValue {
  std::string name;  // such as "periodic.period", or "rbf2.length" for a second rbf
  Tensor value;
};
std::vector<NamedValue> hyperparameters(Kernel kernel);

}  // namespace reel::prob
