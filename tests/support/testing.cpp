#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>
#include <ostream>
#include <reel/engine/kernels/machine.hpp>
#include <reel/engine/kernels/threads.hpp>
#include <reel/tests/support/testing.hpp>

namespace reel::testing {
namespace {

// Undoes a setting even if a test throws.
template <class Undo>
std::shared_ptr<void> on_leaving(const Undo& undo) {
  return {nullptr, [undo](void* /*nothing*/) { undo(); }};
}

}  // namespace

doctest::String toString(const Verdict& verdict) { return verdict.fault.c_str(); }

Verdict close(const Tensor& actual, const Tensor& expected, double tolerance) {
  if (actual.shape() != expected.shape()) {
    return {
        fmt::format("shape {}, not {}", to_string(actual.shape()), to_string(expected.shape()))};
  }
  const std::vector<double> got = actual.to_vector();
  const std::vector<double> wanted = expected.to_vector();
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (got[i] == wanted[i] || (std::isnan(got[i]) && std::isnan(wanted[i]))) continue;
    const double allowed = tolerance * (1 + std::abs(wanted[i]));
    if (std::isfinite(wanted[i]) && std::abs(got[i] - wanted[i]) <= allowed) continue;
    return {fmt::format("element {} of {} is {}, not {}", i, to_string(actual.type()), got[i],
                        wanted[i])};
  }
  return {};
}

Verdict close(const Tensor& actual, double expected, double tolerance) {
  return close(actual, full(actual.shape(), expected), tolerance);
}

Verdict same_bits(const Tensor& actual, const Tensor& expected) {
  if (actual.type() != expected.type()) {
    return {fmt::format("{}, not {}", to_string(actual.type()), to_string(expected.type()))};
  }
  const Tensor left = dense(actual);
  const Tensor right = dense(expected);
  if (std::memcmp(left.view().data, right.view().data, actual.type().bytes()) == 0) return {};
  return {"the bits differ; " + close(actual, expected, 0).fault};
}

Verdict fails_with(const std::function<void()>& action,
                   std::initializer_list<std::string_view> phrases) {
  try {
    action();
  } catch (const Error& error) {
    const std::string_view message = error.what();
    for (std::string_view phrase : phrases) {
      if (message.find(phrase) == std::string_view::npos) {
        return {fmt::format(R"("{}" is not in "{}")", phrase, message)};
      }
    }
    return {};
  }
  return {"nothing was thrown"};
}

void on_every_target(const std::function<void()>& action) {
  const auto restore = on_leaving([before = simd_target()] { set_simd_target(before); });
  for (const std::string& target : simd_targets()) {
    INFO("SIMD target " << target);
    set_simd_target(target);
    action();
  }
}

void with_threads(int count, const std::function<void()>& action) {
  const auto restore = on_leaving([before = thread_count()] { set_thread_count(before); });
  set_thread_count(count);
  action();
}

}  // namespace reel::testing
