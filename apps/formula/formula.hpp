// A formula as a tree. parser.hpp makes one and evaluate.hpp turns it into tensor ops.
#pragma once

#include <functional>
#include <reel/apps/formula/source.hpp>
#include <vector>

namespace reel::app {

struct Formula {
  enum class Kind : std::uint8_t {
    number,     // 2.5 or pi
    name,       // x
    operation,  // a + b or -a, with the symbol as its name: + - * / ^ < <= > >= == != & |
    call,       // name(operands)
    index,      // name[operands]
  };

  Kind kind = Kind::number;
  std::string name;
  double number = 0;
  std::vector<Formula> operands;
  Span span;

  // Calls `visit` on this and on every part of it, a part before its operands.
  void walk(const std::function<void(const Formula&)>& visit) const;

  // Those that stand for values, indexed ones too, each once and in the order they appear.
  std::vector<std::string> names() const;
};

std::string to_string(const Formula& formula);  // with every operation in brackets

}  // namespace reel::app
