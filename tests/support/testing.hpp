// What every test file includes.
#pragma once

#include <doctest/doctest.h>

#include <functional>
#include <iosfwd>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>

namespace reel::testing {

// The outcome of a comparison. A failed CHECK prints why.
struct Verdict {
  std::string fault;
  explicit operator bool() const { return fault.empty(); }
};
doctest::String toString(const Verdict& verdict);  // NOLINT(readability-identifier-naming)

// Equal shapes, and |actual - expected| <= tolerance (1 + |expected|). NaN matches only NaN.
Verdict close(const Tensor& actual, const Tensor& expected, double tolerance = 1e-12);
Verdict close(const Tensor& actual, double expected, double tolerance = 1e-12);  // every element

Verdict same_bits(const Tensor& actual, const Tensor& expected);

// `action` throws an Error whose message has each of the phrases.
Verdict fails_with(const std::function<void()>& action,
                   std::initializer_list<std::string_view> phrases);

// Runs `action` once for each SIMD target of this machine, or with a number of threads.
void on_every_target(const std::function<void()>& action);
void with_threads(int count, const std::function<void()>& action);

}  // namespace reel::testing
