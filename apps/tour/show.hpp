// How the tour's programs print.
#pragma once

#include <iostream>
#include <reel/engine/error.hpp>
#include <reel/engine/tensor.hpp>

namespace reel::tour {

// Prints "label: value", with the rows of a matrix under one another.
inline void show(const std::string& label, const Tensor& value) {
  std::cout << label << ": ";
  for (char letter : to_string(value)) {
    std::cout << letter << std::string(letter == '\n' ? label.size() + 2 : 0, ' ');
  }
  std::cout << '\n';
}

template <class Value>
void show(const std::string& label, const Value& value) {
  std::cout << label << ": " << std::boolalpha << value << '\n';
}

// Prints the message of the error that `action` throws.
template <class Action>
void show_error(const Action& action) {
  try {
    action();
    std::cout << "no error\n";
  } catch (const Error& error) {
    show("error", error.what());
  }
}

inline void section(std::string_view title, void (*body)()) {
  std::cout << "== " << title << '\n';
  body();
  std::cout << '\n';
}

}  // namespace reel::tour
