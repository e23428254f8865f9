// The right side of a `~`: the library's distributions under the names that model files use.
#pragma once

#include <reel/apps/formula/evaluate.hpp>
#include <reel/prob/distributions/distribution.hpp>

namespace reel::app {

using Distribution = std::shared_ptr<const prob::Distribution>;

struct Family {
  enum class Kind : std::uint8_t {
    plain,     // of numbers, from numbers
    flat,      // has no density to normalise or draw from
    choice,    // of labels, from a vector
    vector,    // of vectors, from vectors and matrices
    compound,  // made of other distributions
  };
  using Arguments = std::vector<prob::Argument>;

  std::string name;
  std::vector<std::string> arguments;
  Distribution (*make)(const Arguments&) = nullptr;
  Kind kind = Kind::plain;
  std::string alias;  // Stan's name, if that differs

  std::string signature() const;  // "normal(mean, sd)"
};

const std::vector<Family>& families();

// It refuses an unknown name, or a wrong number of arguments.
const Family& family_of(const Formula& call);

// Calls `visit` on a distribution, and on those that it is made of.
void for_each_distribution(Formula& call, const std::function<void(Formula&)>& visit);

// The operands that are values and not distributions.
std::vector<Formula*> arguments_of(Formula& call);

bool is_improper(const Formula& call);

// `length` is that of the vectors that it is to describe, or 0 if that is not known.
Distribution make_distribution(const Formula& call, const Scope& scope, Index length);

}  // namespace reel::app
