#include <cmath>
#include <numbers>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/latent/kmeans.hpp>
#include <reel/prob/regression/basis.hpp>
#include <reel/prob/regression/checks.hpp>
#include <reel/prob/regression/distances.hpp>

namespace reel::prob {
namespace {

void require_few_enough(double functions) {
  if (functions <= Basis::most_functions) return;
  fail("basis", "takes at most {} functions, but this size and these inputs give {:.0f}",
       Basis::most_functions, functions);
}

// Appends every way to share `left` among the inputs from `first` on.
void add_exponents(std::vector<Index>& powers, std::size_t first, Index left,
                   std::vector<Index>& all) {
  if (left == 0) all.insert(all.end(), powers.begin(), powers.end());
  for (std::size_t input = first; left > 0 && input < powers.size(); ++input) {
    ++powers[input];
    add_exponents(powers, input, left - 1, all);
    --powers[input];
  }
}

Tensor exponents_to(Index degree, Index inputs) {
  std::vector<Index> all, powers(inputs);
  for (Index total = 1; total <= degree; ++total) add_exponents(powers, 0, total, all);
  return tensor(all, {std::ssize(all) / inputs, inputs});
}

// Each bump is as wide as the mean gap between neighbouring centres.
void place_bumps(Features& features, const Tensor& t) {
  const Index size = features.basis.size;
  if (t.shape(1) == 1) {
    features.centres = size == 1 ? zeros({1, 1}) : unsqueeze(linspace(-1, 1, size), 1);
  } else {
    const KMeans method{.clusters = std::min(size, t.shape(0)), .restarts = 1, .tolerance = 1e-3};
    features.centres = fit(method, t).centres;
  }
  if (features.centres.shape(0) == 1) return;
  const Tensor gaps = sqrt(squared_distances(features.centres, features.centres));
  features.width = mean(min(where(gaps > 0, gaps, HUGE_VAL), 1)).item();
}

// Powers by p[k + 1] = t p[k], and Chebyshev's polynomials by p[k + 1] = 2 t p[k] - p[k - 1].
Tensor polynomials(const Features& features, const Tensor& t) {
  const bool chebyshev = features.basis.kind == BasisKind::chebyshev;
  Tensor product;
  for (Index input = 0; input < t.shape(1); ++input) {
    const Tensor column = select(t, 1, input);
    Tensors p{ones_like(column), column};
    for (Index k = 1; k < features.basis.size; ++k) {
      p.push_back(chebyshev ? 2 * column * p[k] - p[k - 1] : column * p[k]);
    }
    const Tensor factor = gather(stack(p, 1), select(features.exponents, 1, input), 1);
    product = input == 0 ? factor : product * factor;
  }
  return product;
}

// With a given period, the phase counts from x = 0, so that the coefficients mean what they say.
Tensor harmonics(const Features& features, const Tensor& x) {
  const Basis& basis = features.basis;
  const Tensor turns = basis.period > 0 ? x / basis.period : features.inputs(x) / 4;
  const Tensor multiples = unsqueeze(turns, 2) * (arange(basis.size, DType::float64) + 1);
  const Tensor angles = 2 * std::numbers::pi * (multiples - round(multiples));
  return reshape(stack({cos(angles), sin(angles)}, 3), {x.shape(0), 2 * basis.size * x.shape(1)});
}

Tensor evaluate(const Features& features, const Tensor& x) {
  const BasisKind kind = features.basis.kind;
  if (kind == BasisKind::linear) return x;
  if (kind == BasisKind::fourier) return harmonics(features, x);
  const Tensor t = features.inputs(x);
  if (kind != BasisKind::radial) return polynomials(features, t);
  return exp(squared_distances(t, features.centres) / (-2 * features.width * features.width));
}

Scaling scaling_of_functions(const Basis& basis, const Tensor& values) {
  if (values.shape(1) == 0) return no_scaling(values);
  Scaling scaling = standard_scaling(values);
  if (!basis.intercept) {
    const Tensor size = sqrt(mean(square(values), 0));
    scaling = {zeros_like(size), where(size > 0, size, 1.0)};
  }
  if (!basis.standardize || basis.kind > BasisKind::polynomial) {
    scaling.scale = ones_like(scaling.scale);
  } else if (basis.kind == BasisKind::polynomial && basis.intercept) {
    // The square of an input with two values is constant but for rounding, which must stay small.
    scaling.scale = where(scaling.scale > 1e-9, scaling.scale, 1.0);
  }
  return scaling;
}

// result[i, j] is the coefficient of power i of x in power j of t, with the constant first. It is a
// product over the inputs, and for each, t^(k + 1) = t^k (x - centre) / scale.
Tensor powers_of_x(const Features& features) {
  const Tensor exponents = pad(features.exponents, 0, 1, 0);
  Tensor product = scalar(1);
  for (Index input = 0; input < exponents.shape(1); ++input) {
    const double centre = features.inputs.centre.at({input});
    const double scale = features.inputs.scale.at({input});
    Tensors columns{pad(ones({1}), 0, 0, features.basis.size)};
    for (Index k = 0; k < features.basis.size; ++k) {
      columns.push_back((pad(slice(columns[k], 0, 0, -1), 0, 1, 0) - centre * columns[k]) / scale);
    }
    const Tensor powers = select(exponents, 1, input);
    product *= gather(gather(stack(columns, 1), powers, 0), powers, 1);
  }
  return product;
}

std::string product_name(const Features& features, Index function,
                         const std::vector<std::string>& inputs) {
  std::string name;
  for (Index input = 0; input < std::ssize(inputs); ++input) {
    const auto power = static_cast<Index>(features.exponents.at({function, input}));
    if (power == 0) continue;
    if (!name.empty()) name += '*';
    if (features.basis.kind == BasisKind::chebyshev) {
      name += fmt::format("T{}({})", power, inputs[input]);
    } else {
      name += power == 1 ? inputs[input] : fmt::format("{}^{}", inputs[input], power);
    }
  }
  return name;
}

}  // namespace

double function_count(const Basis& basis, Index inputs) {
  const auto size = static_cast<double>(basis.size);
  if (basis.kind == BasisKind::linear) return static_cast<double>(inputs);
  if (basis.kind == BasisKind::fourier) return 2 * size * static_cast<double>(inputs);
  if (basis.kind == BasisKind::radial) return size;
  double count = 1;  // degree + inputs choose inputs
  for (Index i = 1; i <= inputs; ++i) count *= 1 + size / static_cast<double>(i);
  return std::round(count) - 1;
}

Features fit(const Basis& basis, const Tensor& x) {
  const Tensor data = cast(checked_inputs("basis", x), DType::float64);
  const BasisKind kind = basis.kind;
  const Index least = kind == BasisKind::radial || !basis.intercept ? 1 : 0;
  if (basis.size < least || !(basis.period >= 0)) {
    fail("basis", "needs a size of {} or more and no negative period, got {} and {}", least,
         basis.size, basis.period);
  }
  if (kind != BasisKind::linear) require_few_enough(function_count(basis, data.shape(1)));
  const bool as_given =
      kind == BasisKind::linear || (kind == BasisKind::polynomial && !basis.standardize);
  Features features{.basis = basis, .inputs = as_given ? no_scaling(data) : range_scaling(data)};
  if (kind == BasisKind::polynomial && !basis.intercept && !as_given) {  // a shift would add one
    const Tensor reach = max(abs(data), 0);
    features.inputs = {zeros_like(reach), where(reach > 0, reach, 1.0)};
  }
  if (kind == BasisKind::polynomial || kind == BasisKind::chebyshev) {
    features.exponents = exponents_to(basis.size, data.shape(1));
  } else if (kind == BasisKind::radial) {
    place_bumps(features, features.inputs(data));
  }
  features.functions = scaling_of_functions(basis, evaluate(features, data));
  return features;
}

Tensor Features::operator()(const Tensor& x) const {
  const Tensor rows = cast(as_rows("predict", x, inputs.centre.size()), DType::float64);
  return functions(evaluate(*this, rows));
}

Tensor Features::with_ones(const Tensor& x) const {
  const Tensor z = (*this)(x);
  return concat({full({z.shape(0), 1}, basis.intercept ? 1 : 0), z}, 1);
}

Tensor Features::to_coefficients(const Tensor& weights) const {
  const Tensor slopes = slice(weights, 0, 1, to_end) / unsqueeze(functions.scale, 1);
  const Tensor constant = slice(weights, 0, 0, 1) - matmul(unsqueeze(functions.centre, 0), slopes);
  Tensor coefficients = concat({constant, slopes});
  if (basis.kind != BasisKind::polynomial) return coefficients;
  return matmul(powers_of_x(*this), coefficients);
}

std::vector<std::string> Features::names(const std::vector<std::string>& input_names) const {
  if (std::ssize(input_names) != inputs.centre.size()) {
    fail("names", "needs a name for each of {} inputs, got {}", inputs.centre.size(),
         input_names.size());
  }
  std::vector<std::string> all{"intercept"};
  for (Index j = 0; j < count(); ++j) {
    if (basis.kind == BasisKind::linear) {
      all.push_back(input_names[j]);
    } else if (basis.kind == BasisKind::fourier) {
      all.push_back(fmt::format("{}{}({})", j % 2 == 0 ? "cos" : "sin", j / 2 % basis.size + 1,
                                input_names[j / (2 * basis.size)]));
    } else if (basis.kind == BasisKind::radial) {
      all.push_back(fmt::format("bump{}", j + 1));
    } else {
      all.push_back(product_name(*this, j, input_names));
    }
  }
  return all;
}

}  // namespace reel::prob
