#include <algorithm>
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
  fail("basis", "takes at most {} functions, but this size and these inputs give {:.0f} or more",
       Basis::most_functions, functions);
}

// True for the inputs that are 0 or 1 in every row, as those that stand for a category are.
Tensor indicators_in(const Tensor& x) { return all((x == 0) | (x == 1), 0); }

// The products of powers, lowest degree first. An indicator's powers are itself, and the product of
// two that are never 1 together is 0, so those are left out.
class Products {
 public:
  explicit Products(const Tensor& x) : powers_(x.shape(1)) {
    const Tensor is_indicator = indicators_in(x);
    const Tensor flags = where(is_indicator, x, 0.0);
    const Tensor adds_nothing = (matmul(transpose(flags), flags) == 0) | (eye(x.shape(1)) == 1);
    clashes_ = adds_nothing & is_indicator & unsqueeze(is_indicator, 1);
  }

  // It stops early past the limit on functions.
  Tensor exponents_to(Index degree) {
    for (Index total = 1; total <= std::min(degree, Basis::most_functions + 1); ++total) {
      add(0, total);
    }
    return tensor(all_, {count(), std::ssize(powers_)});
  }

 private:
  Index count() const { return std::ssize(all_) / std::ssize(powers_); }

  // Appends every way to share `left` among the inputs from `first` on.
  void add(Index first, Index left) {
    if (count() > Basis::most_functions) return;
    if (left == 0) all_.insert(all_.end(), powers_.begin(), powers_.end());
    for (Index input = first; left > 0 && input < std::ssize(powers_); ++input) {
      const auto clashes = [&](Index factor) { return clashes_.at({factor, input}) != 0; };
      if (std::ranges::any_of(factors_, clashes)) continue;
      if (powers_[input]++ == 0) factors_.push_back(input);
      add(input, left - 1);
      if (--powers_[input] == 0) factors_.pop_back();
    }
  }

  Tensor clashes_;
  std::vector<Index> powers_, factors_, all_;
};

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
  const auto waves_of = [&](Index input) {
    const Tensor multiples =
        slice(turns, 1, input, input + 1) * (arange(basis.size, DType::float64) + 1);
    const Tensor angles = 2 * std::numbers::pi * (multiples - round(multiples));
    return reshape(stack({cos(angles), sin(angles)}, 2), {x.shape(0), 2 * basis.size});
  };
  Tensors parts;
  for (Index input = 0; input < x.shape(1); ++input) {
    const bool is_kept = features.exponents.at({input}) == 1;
    parts.push_back(is_kept ? slice(x, 1, input, input + 1) : waves_of(input));
  }
  return concat(parts, 1);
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
  const Tensor indicators = cast(indicators_in(data), DType::int64);
  const auto others = static_cast<Index>(sum(1 - indicators).item());
  if (kind != BasisKind::linear) {  // there are at least this many
    require_few_enough(function_count(basis, others) +
                       (kind == BasisKind::radial ? 0 : sum(indicators).item()));
  }
  const bool as_given =
      kind == BasisKind::linear || (kind == BasisKind::polynomial && !basis.standardize);
  Features features{.basis = basis, .inputs = as_given ? no_scaling(data) : range_scaling(data)};
  if (kind == BasisKind::polynomial && !basis.intercept && !as_given) {  // a shift would add one
    const Tensor reach = max(abs(data), 0);
    features.inputs = {zeros_like(reach), where(reach > 0, reach, 1.0)};
  }
  if (kind == BasisKind::polynomial || kind == BasisKind::chebyshev) {
    features.exponents = Products(data).exponents_to(basis.size);
    require_few_enough(static_cast<double>(features.exponents.shape(0)));
  } else if (kind == BasisKind::fourier) {
    features.exponents = indicators;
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
  for (Index j = 0; j < (basis.kind == BasisKind::fourier ? exponents.size() : count()); ++j) {
    if (basis.kind == BasisKind::linear ||
        (basis.kind == BasisKind::fourier && exponents.at({j}) == 1)) {
      all.push_back(input_names[j]);
    } else if (basis.kind == BasisKind::fourier) {
      for (Index k = 1; k <= basis.size; ++k) {
        all.push_back(fmt::format("cos{}({})", k, input_names[j]));
        all.push_back(fmt::format("sin{}({})", k, input_names[j]));
      }
    } else if (basis.kind == BasisKind::radial) {
      all.push_back(fmt::format("bump{}", j + 1));
    } else {
      all.push_back(product_name(*this, j, input_names));
    }
  }
  return all;
}

}  // namespace reel::prob
