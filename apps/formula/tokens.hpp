// Cuts a formula into numbers, names and symbols. Other spellings of a symbol, as typed or pasted
// from a paper, come out as the usual one.
#pragma once

#include <reel/apps/formula/source.hpp>
#include <vector>

namespace reel::app {

struct Token {
  enum class Kind : std::uint8_t { number, name, quoted_name, symbol, superscript, end };

  Kind kind = Kind::end;
  std::string text;
  double number = 0;  // also of a superscript
  Span span;
};

std::vector<Token> tokens_of(const Span& whole);  // the last is an `end`

}  // namespace reel::app
