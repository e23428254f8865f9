// Misuse throws an Error that gives the operation, what it needs, what it got and the likely fix.
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <string_view>

namespace reel {

struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A value was asked of a tensor that has none, because `compile` is only recording.
struct NotRecordable : Error {
  using Error::Error;
};

// The numbers, not the program, were at fault. Line searches and samplers reject the step.
struct NumericalError : Error {
  using Error::Error;
};

// Anything with a `to_string`, such as a shape or a dtype, may appear in a message.
template <class T>
auto printable(const T& value) {
  if constexpr (requires { to_string(value); }) {
    return to_string(value);
  } else {
    return value;
  }
}

template <class Exception = Error, class... Values>
[[noreturn]] void fail(std::string_view operation, std::string_view message,
                       const Values&... values) {
  throw Exception(std::string(operation) + ": " +
                  fmt::format(fmt::runtime(message), printable(values)...));
}

}  // namespace reel
