#include <cmath>
#include <limits>
#include <reel/engine/engine.hpp>
#include <reel/tests/support/check_op.hpp>

namespace reel::testing {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

struct Unary {
  const char* name;
  Tensor (*op)(const Tensor&);
  double (*reference)(double);  // null if the standard library has none
  double low, high;
};

const std::vector<Unary>& unary_ops() {
  static const std::vector<Unary> ops = {
      {"negate", [](In x) { return -x; }, [](double x) { return -x; }, -2, 2},
      {"square", square, [](double x) { return x * x; }, -2, 2},
      {"abs", abs, std::fabs, -2, 2},
      {"relu", relu, [](double x) { return std::fmax(x, 0); }, -2, 2},
      {"sign", sign, [](double x) { return std::copysign(1.0, x); }, -2, 2},
      {"step", step, [](double x) { return x > 0 ? 1.0 : 0.0; }, -2, 2},
      {"floor", floor, std::floor, -2, 2},
      {"ceil", ceil, std::ceil, -2, 2},
      {"round", round, std::nearbyint, -2, 2},
      {"sqrt", sqrt, std::sqrt, 0.3, 3},
      {"exp", exp, std::exp, -2, 2},
      {"expm1", expm1, std::expm1, -2, 2},
      {"log", log, std::log, 0.3, 3},
      {"log1p", log1p, std::log1p, -0.6, 3},
      {"sigmoid", sigmoid, [](double x) { return 1 / (1 + std::exp(-x)); }, -4, 4},
      {"softplus", softplus, [](double x) { return std::log1p(std::exp(x)); }, -4, 4},
      {"sin", sin, std::sin, -4, 4},
      {"cos", cos, std::cos, -4, 4},
      {"tan", tan, std::tan, -1.2, 1.2},
      {"asin", asin, std::asin, -0.8, 0.8},
      {"acos", acos, std::acos, -0.8, 0.8},
      {"atan", atan, std::atan, -4, 4},
      {"sinh", sinh, std::sinh, -2, 2},
      {"cosh", cosh, std::cosh, -2, 2},
      {"tanh", tanh, std::tanh, -3, 3},
      {"asinh", asinh, std::asinh, -3, 3},
      {"acosh", acosh, std::acosh, 1.3, 4},
      {"atanh", atanh, std::atanh, -0.8, 0.8},
      {"erf", erf, std::erf, -2, 2},
      {"erfc", erfc, std::erfc, -2, 2},
      {"erfinv", erfinv, nullptr, -0.8, 0.8},
      {"normal_cdf", normal_cdf, nullptr, -2, 2},
      {"normal_quantile", normal_quantile, nullptr, 0.1, 0.9},
      {"lgamma", lgamma, std::lgamma, 0.5, 5},
      {"digamma", digamma, nullptr, 0.5, 5},
      {"cube", [](In x) { return pow(x, 3); }, [](double x) { return x * x * x; }, -2, 2},
      {"x^-2", [](In x) { return pow(x, -2); }, [](double x) { return 1 / (x * x); }, 0.5, 2},
      {"x^1.7", [](In x) { return pow(x, 1.7); }, [](double x) { return std::pow(x, 1.7); }, 0.5,
       2},
      {"clamp", [](In x) { return clamp(x, -1, 1); }, nullptr, -2, 2},
  };
  return ops;
}

struct Binary {
  const char* name;
  Tensor (*op)(const Tensor&, const Tensor&);
  double (*reference)(double, double);
};

Tensor slopes(Tensor (*function)(const Tensor&), const Tensor& x) {
  return grad([&](const Tensor& at) { return sum(function(at)); }, x);
}

}  // namespace

TEST_CASE("functions of one input") {
  Rng rng(1);
  for (const Unary& unary : unary_ops()) {
    CAPTURE(std::string(unary.name));
    const auto function = [&](const Tensors& x) { return Tensors{unary.op(x[0])}; };
    for (const Shape& shape : {Shape{}, Shape{3, 7}, Shape{0, 3}}) {
      const Tensor x = rng.uniform(shape, unary.low, unary.high);
      CHECK(check_op(function, {x}));
      std::vector<double> values = x.to_vector();
      for (double& value : values) value = unary.reference ? unary.reference(value) : 0;
      if (unary.reference) CHECK(close(unary.op(x), tensor(values, shape), 1e-15));
    }
    on_every_target([&] {
      CHECK(close(unary.op(full({19}, nan)), nan));
      CHECK(close(unary.op(full({19}, nan, DType::float32)), nan));
    });
  }
}

TEST_CASE("functions of two inputs, which broadcast") {
  const std::vector<Binary> ops = {
      {"add", [](In a, In b) { return a + b; }, [](double a, double b) { return a + b; }},
      {"subtract", [](In a, In b) { return a - b; }, [](double a, double b) { return a - b; }},
      {"multiply", [](In a, In b) { return a * b; }, [](double a, double b) { return a * b; }},
      {"divide", [](In a, In b) { return a / b; }, [](double a, double b) { return a / b; }},
      {"maximum", [](In a, In b) { return maximum(a, b); }, std::fmax},
      {"minimum", [](In a, In b) { return minimum(a, b); }, std::fmin},
      {"pow", [](In a, In b) { return pow(a, b); }, std::pow},
      {"atan2", [](In a, In b) { return atan2(a, b); }, std::atan2},
      {"where", [](In a, In b) { return where(a < b, a * b, a / b); },
       [](double a, double b) { return a < b ? a * b : a / b; }},
  };
  const std::vector<std::pair<Shape, Shape>> shapes = {
      {{}, {}}, {{3, 7}, {3, 7}}, {{3, 1}, {5}}, {{}, {2, 3}}, {{2, 1, 3}, {4, 1}}, {{0, 3}, {3}}};
  Rng rng(2);
  for (const Binary& binary : ops) {
    CAPTURE(std::string(binary.name));
    for (const auto& [left, right] : shapes) {
      const Tensors inputs{rng.uniform(left, 0.5, 2), rng.uniform(right, 0.5, 2)};
      CHECK(check_op([&](const Tensors& x) { return Tensors{binary.op(x[0], x[1])}; }, inputs));
      const Tensor result = binary.op(inputs[0], inputs[1]);
      std::vector<double> a = broadcast_to(inputs[0], result.shape()).to_vector();
      const std::vector<double> b = broadcast_to(inputs[1], result.shape()).to_vector();
      for (std::size_t i = 0; i < a.size(); ++i) a[i] = binary.reference(a[i], b[i]);
      CHECK(close(result, tensor(a, result.shape()), 1e-15));
    }
  }
}

TEST_CASE("special functions have their known values") {
  CHECK(close(erfinv(erf(tensor({-1.5, 0, 0.3}))), tensor({-1.5, 0, 0.3})));
  CHECK(close(normal_quantile(scalar(0.975)), 1.959963984540054));
  CHECK(close(log(normal_cdf(scalar(-30))), -454.3212439563432));
  CHECK(close(digamma(scalar(1)), -0.5772156649015329));
}

TEST_CASE("comparisons and logic") {
  on_every_target([] {
    const Tensor x = tensor({1, 2, 3, nan});
    CHECK(close(x < 2, tensor({1, 0, 0, 0})));
    CHECK(close(x <= 2, tensor({1, 1, 0, 0})));
    CHECK(close(x > 2, tensor({0, 0, 1, 0})));
    CHECK(close(x >= 2, tensor({0, 1, 1, 0})));
    CHECK(close(x == 2, tensor({0, 1, 0, 0})));
    CHECK(close(x != 2, tensor({1, 0, 1, 1})));
    CHECK(close((x > 1) & (x < 3), tensor({0, 1, 0, 0})));
    CHECK(close((x < 2) | is_nan(x), tensor({1, 0, 0, 1})));
    CHECK(close(!is_finite(x / (x - 1)), tensor({1, 0, 0, 1})));
  });
}

TEST_CASE("dtypes: the wider wins, and a plain number adopts the tensor's") {
  const Tensor single = ones({2}, DType::float32);
  CHECK((2.5 * single).dtype() == DType::float32);
  CHECK((single + ones({2})).dtype() == DType::float64);
  CHECK((arange(2) + 1).dtype() == DType::int64);
  CHECK(close(arange(3) / 2, tensor({0, 0.5, 1})));
  CHECK(close(cast(tensor({-1.7, 2.9}), DType::int64), tensor({-1, 2})));
  const Index large = (Index{1} << 60) + 1;
  CHECK((indices({1}) + large).to_vector<Index>()[0] == large + 1);
  CHECK(grad([](In x) { return sum(x * ones({2})); }, single).dtype() == DType::float32);
}

TEST_CASE("the branch that `where` did not choose does not poison a gradient") {
  const auto root_or_self = [](In x) { return where(x > 0, sqrt(x), x); };
  CHECK(close(slopes(root_or_self, tensor({-1, -4, 4})), tensor({1, 1, 0.25})));
  const auto chained = [](In x) { return where(x > 0, exp(log(x) * 2), 3 * x); };
  CHECK(close(slopes(chained, tensor({-1, 0, 2})), tensor({3, 3, 4})));
  CHECK(check_op([&](const Tensors& x) { return Tensors{root_or_self(x[0])}; }, {tensor({-1, 4})}));
  const double hidden = slopes([](In x) { return square(sqrt(x)); }, scalar(0)).item();
  CHECK((hidden == 1 || std::isnan(hidden)));
}

TEST_CASE("powers at zero") {
  const std::vector<std::pair<double, double>> cases = {{0, 0}, {0.5, infinity}, {1, 1}, {2, 0}};
  for (const auto& entry : cases) {
    CHECK(close(grad([&](In x) { return pow(x, entry.first); }, scalar(0)), entry.second));
    CHECK(close(grad([&](In x) { return pow(x, scalar(entry.first)); }, scalar(0)), entry.second));
  }
  CHECK(close(slopes(sqrt, scalar(0)), infinity));
  CHECK(close(slopes([](In b) { return pow(tensor({0, 2}), b); }, tensor({1, 1})),
              tensor({0, 2 * std::log(2)})));
}

TEST_CASE("softplus keeps its digits far from zero") {
  const Tensor x = tensor({100, 0, -40}, DType::float32);
  CHECK(close(softplus(x) / tensor({100, 0.693147, 4.248354e-18}), 1, 1e-6));
  CHECK(close(slopes(softplus, x) / tensor({1, 0.5, 4.248354e-18}), 1, 1e-6));
  CHECK(close(grad(grad([](In at) { return softplus(at); }))(scalar(0, DType::float32)), 0.25));
}

TEST_CASE("functions built on exp keep their digits over their whole range") {
  const std::vector<Unary> ops = {
      {"sigmoid", sigmoid, [](double x) { return std::exp(x) / (1 + std::exp(x)); }, -700, 30},
      {"softplus", softplus, [](double x) { return std::log1p(std::exp(x)); }, -700, 30},
      {"sinh", sinh, std::sinh, -710, 710},
      {"cosh", cosh, std::cosh, -710, 710}};
  on_every_target([&] {
    for (const Unary& unary : ops) {
      CAPTURE(std::string(unary.name));
      for (const DType dtype : {DType::float32, DType::float64}) {
        const bool single = dtype == DType::float32;
        const Tensor wide = linspace(unary.low, unary.high, 2000) / (single ? 8.1 : 1);
        const Tensor x = cast(concat({wide, wide * 1e-3, wide * 1e-12}), dtype);
        std::vector<double> exact = x.to_vector();
        for (double& value : exact) value = unary.reference(value);
        CHECK(close(unary.op(x) / tensor(exact), 1, single ? 4e-7 : 8e-16));
      }
    }
    CHECK(close(sigmoid(tensor({-infinity, -1e9, 1e9})), tensor({0, 0, 1}), 0));
    CHECK(close(sinh(tensor({-infinity, 0, 1e9})), tensor({-infinity, 0, infinity}), 0));
  });
}

TEST_CASE("a NaN wins on either side of maximum and minimum") {
  on_every_target([] {
    CHECK(close(maximum(tensor({nan, 1}), tensor({1, nan})), nan));
    CHECK(close(minimum(tensor({nan, 1}), tensor({1, nan})), nan));
  });
}

TEST_CASE("the vector tanh is within 5 ULP") {
  on_every_target([] {
    for (DType dtype : {DType::float32, DType::float64}) {
      Rng rng(3);
      const Tensor x =
          cast(concat({exp(rng.uniform({20000}, -30, 4)), rng.uniform({80000}, -3, 3)}), dtype);
      const std::vector<double> inputs = x.to_vector();
      const std::vector<double> outputs = tanh(x).to_vector();
      long double worst = 0;
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        const long double exact = std::tanh(static_cast<long double>(inputs[i]));
        const int place = std::ilogb(exact) - (dtype == DType::float32 ? 23 : 52);
        worst = std::max(worst, std::abs(outputs[i] - exact) / std::ldexp(1.0L, place));
      }
      CHECK(worst <= 5);
      CHECK(close(tanh(tensor({-infinity, 0, 1e30}, dtype)), tensor({-1, 0, 1}), 0));
    }
  });
}

}  // namespace reel::testing
