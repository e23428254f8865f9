#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <reel/apps/model_file/families.hpp>
#include <reel/apps/table/nearest_name.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/tape.hpp>
#include <reel/prob/distributions/continuous.hpp>
#include <reel/prob/distributions/multivariate.hpp>

namespace reel::app {
namespace {

using prob::Support;
using Arguments = Family::Arguments;
using enum Family::Kind;

// A density on a smaller support, or with no `whole` a constant one. The share that is cut off is
// not made up for, so it must not depend on a parameter. Draws are the whole distribution's.
class Restricted final : public prob::Distribution {
 public:
  Restricted(app::Distribution whole, Support support)
      : whole_(std::move(whole)), support_(std::move(support)) {}

  Tensor log_density(const Tensor& x) const override {
    return whole_ ? whole_->log_density(x) : zeros_like(x);
  }
  Tensor draw(Rng& rng, const Shape& shape) const override {
    return whole_ ? whole_->draw(rng, shape) : support_.constrain(zeros(shape));
  }
  Support support() const override { return support_; }
  Shape batch_shape() const override {
    Shape shape = whole_ ? whole_->batch_shape() : Shape{};
    for (const Tensor* bound : std::array<const Tensor*, 2>{&support_.low, &support_.high}) {
      if (bound->defined()) shape = broadcast_shapes("truncated", shape, bound->shape());
    }
    return shape;
  }

 private:
  app::Distribution whole_;
  Support support_;
};

// Labels count from 1 in a model file, as indices do.
class Choice final : public prob::Distribution {
 public:
  explicit Choice(prob::Categorical from_zero) : from_zero_(std::move(from_zero)) {}

  Tensor log_density(const Tensor& x) const override { return from_zero_.log_density(x - 1); }
  Tensor draw(Rng& rng, const Shape& shape) const override {
    return from_zero_.draw(rng, shape) + 1;
  }
  Support support() const override { return from_zero_.support(); }
  Shape batch_shape() const override { return from_zero_.batch_shape(); }

 private:
  prob::Categorical from_zero_;
};

template <class Kind>
Distribution shared(Kind distribution) {
  return std::make_shared<Kind>(std::move(distribution));
}

template <class Kind>
Distribution make(const Arguments& given) {
  using prob::Argument;
  if constexpr (std::is_constructible_v<Kind, Argument>) {
    return shared(Kind(given[0]));
  } else if constexpr (std::is_constructible_v<Kind, Argument, Argument>) {
    return shared(Kind(given[0], given[1]));
  } else {
    return shared(Kind(given[0], given[1], given[2]));
  }
}

// Normal and HalfNormal are normal and half_normal.
bool is_spelling_of(std::string typed, std::string name) {
  std::erase(typed, '_');
  std::erase(name, '_');
  return equal_ignoring_case(typed, name);
}

bool is_part(const Formula& call, std::size_t position) {
  const Family& family = family_of(call);
  return family.kind == compound && (family.name == "mixture" ? position > 0 : position == 0);
}

Distribution part_of(const Formula& call, std::size_t position, const Scope& scope) {
  const Formula& part = call.operands[position];
  const Family::Kind kind = family_of(part).kind;
  const bool is_mixture = family_of(call).name == "mixture";
  if (kind == plain || (kind == flat && !is_mixture)) {
    Distribution made = make_distribution(part, scope, 0);
    if (is_mixture || made->support().kind != Support::Kind::discrete) return made;
  }
  part.span.refuse(fmt::format("{} cannot be made of {}.", call.name, part.name));
}

Distribution mixture(const Formula& call, const Scope& scope) {
  prob::Mixture::Components components;
  for (std::size_t position = 1; position < call.operands.size(); ++position) {
    components.push_back(part_of(call, position, scope));
  }
  Tensor weights = evaluate(call.operands[0], scope);
  if (weights.rank() == 0) weights = stack({weights, 1 - weights});
  if (weights.shape(-1) != std::ssize(components)) {
    call.operands[0].span.refuse(
        fmt::format("{} distributions need as many weights, not {}. For two, one number is the "
                    "weight of the first.",
                    components.size(), weights.shape(-1)));
  }
  return shared(prob::Mixture(weights, std::move(components)));
}

Distribution truncated(const Formula& call, const Scope& scope) {
  using enum Support::Kind;
  const Untaped untaped;  // all of it is constant, and which bounds are finite picks the support
  Distribution whole = part_of(call, 0, scope);
  const Support own = whole->support();
  Tensor low = evaluate(call.operands[1], scope);
  Tensor high = evaluate(call.operands[2], scope);
  if (own.kind != real) low = maximum(low, own.kind == positive ? scalar(0) : Tensor(own.low));
  if (own.kind == between) high = minimum(high, Tensor(own.high));
  if (all(low < high).item() == 0) call.span.refuse("no value lies between these bounds.");
  const bool has_low = any(is_finite(low)).item() != 0;
  const bool has_high = any(is_finite(high)).item() != 0;
  if (!has_low && !has_high) return whole;
  const Support::Kind one_sided = has_low ? above : below;
  return shared(Restricted(whole, {has_low && has_high ? between : one_sided, low, high}));
}

Distribution ordered(const Formula& call, const Scope& scope) {
  Distribution whole = part_of(call, 0, scope);
  if (whole->support().kind != Support::Kind::real)
    call.operands[0].span.refuse("ordered needs a distribution on all real numbers.");
  return shared(Restricted(whole, {Support::Kind::ordered}));
}

}  // namespace

const std::vector<Family>& families() {
  using namespace prob;
  using In = const Arguments&;
  static const std::vector<Family> all = {
      {"normal", {"mean", "sd"}, make<Normal>},
      {"student_t", {"df", "location", "scale"}, make<StudentT>},
      {"cauchy", {"location", "scale"}, make<Cauchy>},
      {"laplace", {"location", "scale"}, make<Laplace>, plain, "double_exponential"},
      {"uniform", {"low", "high"}, make<Uniform>},
      {"beta", {"a", "b"}, make<Beta>},
      {"half_normal", {"scale"}, make<HalfNormal>},
      {"half_cauchy", {"scale"}, make<HalfCauchy>},
      {"lognormal", {"log_mean", "log_sd"}, make<LogNormal>},
      {"exponential", {"rate"}, make<Exponential>},
      {"gamma", {"shape", "rate"}, make<Gamma>},
      {"inverse_gamma", {"shape", "scale"}, make<InverseGamma>, plain, "inv_gamma"},
      {"flat", {}, [](In) { return shared(Restricted({}, {})); }, flat},
      {"half_flat", {}, [](In) { return shared(Restricted({}, {Support::Kind::positive})); }, flat},
      {"bernoulli", {"chance"}, make<Bernoulli>},
      {"bernoulli_logit", {"log_odds"}, make<BernoulliLogit>},
      {"binomial", {"trials", "chance"}, make<Binomial>},
      {"binomial_logit", {"trials", "log_odds"}, make<BinomialLogit>},
      {"poisson", {"rate"}, make<Poisson>},
      {"poisson_log", {"log_rate"}, make<PoissonLog>},
      {"negative_binomial",
       {"mean", "dispersion"},
       make<NegativeBinomial>,
       plain,
       "neg_binomial_2"},
      {"categorical",
       {"weights"},
       [](In x) { return shared(Choice(Categorical(x[0].tensor()))); },
       choice},
      {"categorical_logit",
       {"log_weights"},
       [](In x) { return shared(Choice(Categorical::from_logits(x[0].tensor()))); },
       choice},
      {"dirichlet",
       {"concentration"},
       [](In x) { return shared(Dirichlet(x[0].tensor())); },
       vector},
      {"multi_normal",
       {"mean", "covariance"},
       [](In x) { return shared(MultivariateNormal(x[0], x[1].tensor())); },
       vector,
       "multivariate_normal"},
      {"mixture", {"weights", "distribution", "distribution", "..."}, nullptr, compound},
      {"truncated", {"distribution", "low", "high"}, nullptr, compound},
      {"ordered", {"distribution"}, nullptr, compound},
  };
  return all;
}

std::string Family::signature() const {
  return fmt::format("{}({})", name, fmt::join(arguments, ", "));
}

const Family& family_of(const Formula& call) {
  const auto found = std::ranges::find_if(families(), [&](const Family& family) {
    return is_spelling_of(call.name, family.name) ||
           (!family.alias.empty() && call.name == family.alias);
  });
  const bool is_call = call.kind == Formula::Kind::call;
  if (found == families().end()) {
    if (!is_call) call.span.refuse("a distribution belongs here, such as normal(0, 1).");
    std::vector<std::string> known;
    for (const Family& family : families()) known.push_back(family.name);
    const std::string hint = did_you_mean(call.name, known);
    call.span.refuse(fmt::format("there is no distribution '{}'.{}", call.name,
                                 hint.empty() ? " `reel sample --help` lists them." : hint));
  }
  const std::size_t count = call.operands.size();
  if (!is_call || (found->name == "mixture" ? count < 3 : count != found->arguments.size()))
    call.span.refuse(fmt::format("write this as {}.", found->signature()));
  return *found;
}

void for_each_distribution(Formula& call, const std::function<void(Formula&)>& visit) {
  family_of(call);
  visit(call);
  for (std::size_t position = 0; position < call.operands.size(); ++position) {
    if (is_part(call, position)) for_each_distribution(call.operands[position], visit);
  }
}

std::vector<Formula*> arguments_of(Formula& call) {
  std::vector<Formula*> found;
  for (std::size_t position = 0; position < call.operands.size(); ++position) {
    if (!is_part(call, position)) found.push_back(&call.operands[position]);
  }
  return found;
}

bool is_improper(const Formula& call) {
  return family_of(call).kind == flat || (is_part(call, 0) && is_improper(call.operands[0]));
}

Distribution make_distribution(const Formula& call, const Scope& scope, Index length) {
  const Family& family = family_of(call);
  if (family.name == "mixture") return mixture(call, scope);
  if (family.name == "truncated") return truncated(call, scope);
  if (family.name == "ordered") return ordered(call, scope);
  Arguments arguments;
  for (const Formula& operand : call.operands) arguments.emplace_back(evaluate(operand, scope));
  if (family.kind == vector && length > 0 && arguments[0].tensor().rank() == 0)
    arguments[0] = broadcast_to(arguments[0].tensor(), {length});
  if (family.kind == choice && arguments[0].tensor().rank() == 0)
    call.operands[0].span.refuse("this must be a list, with a number for each category.");
  return family.make(arguments);
}

}  // namespace reel::app
