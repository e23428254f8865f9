// Where a piece of a formula was typed, so that an error can point at it.
#pragma once

#include <memory>
#include <reel/engine/shape.hpp>

namespace reel::app {

constexpr std::size_t longest_formula = 10000;  // characters
constexpr int deepest_nesting = 100;            // of brackets, signs and powers

struct Source {
  std::string name;  // of a file or an option
  Index line = 0;    // 0 if it has no lines
  std::u32string text;
};

struct Span {
  std::shared_ptr<const Source> source;
  std::size_t begin = 0;  // in characters
  std::size_t end = 0;

  std::string text() const;  // as it was typed

  // Throws an Error that gives the place and the cause, and shows the line with a mark under it.
  [[noreturn]] void refuse(const std::string& cause) const;
};

// All of a text. It refuses one that is too long or is not UTF-8.
Span span_of(std::string_view text, const std::string& name, Index line);

}  // namespace reel::app
