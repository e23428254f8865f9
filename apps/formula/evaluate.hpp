// Evaluates a formula with tensor ops, so that it can be differentiated and compiled like C++.
#pragma once

#include <reel/apps/formula/formula.hpp>
#include <reel/apps/formula/functions.hpp>

namespace reel::app {

// What a command's names mean.
struct Scope {
  std::map<std::string, Tensor, std::less<>> values;
  Functions functions;           // they go before standard ones of the same name
  DType dtype = DType::float64;  // of the numbers in the formula

  // Asked first about each name, index and call, for those that a command makes on demand, such as
  // u_xx or z[school]. It returns an undefined tensor for the rest.
  std::function<Tensor(const Formula&)> resolve;

  // Told the value of each part of the formula, operands first.
  std::function<void(const Formula&, const Tensor&)> observe;

  std::string advice;  // ends the message about an unknown name, if no other name is near it
};

// Always floats: a comparison gives 0 or 1. Unless `resolve` takes it, z[i] counts from 1, and i
// must be data, not an input of a compiled function.
Tensor evaluate(const Formula& formula, const Scope& scope);

// The value of a formula of single numbers, such as 0.01/pi. It refuses one that is not finite.
double evaluate_number(const Formula& formula,
                       const Scope& scope = {.advice = "Only numbers can stand here."});

}  // namespace reel::app
