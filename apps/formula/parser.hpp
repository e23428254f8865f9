// Recursive descent over this grammar, loosest first:
//
//   statement    expression [("=" | "~") expression]
//   expression   comparisons joined by "&", and those by "|"
//   comparison   sum [("<" | "<=" | ">" | ">=" | "==" | "!=") sum]
//   sum          product {("+" | "-") product}
//   product      signed {("*" | "/" | nothing, as in 2x) signed}
//   signed       ("-" | "+" | "√") signed | power
//   power        atom ["^" signed | superscript]
//   atom         number | name | name "(" list ")" | name "[" list "]" | "(" expression ")"
#pragma once

#include <reel/apps/formula/formula.hpp>
#include <reel/apps/formula/tokens.hpp>

namespace reel::app {

struct Statement {
  enum class Relation : std::uint8_t { none, equals, distributed };

  Formula left;
  Relation relation = Relation::none;
  Formula right;  // unless the relation is `none`
};

// `source` and `line` are for messages: a file and its line, or an option.
Formula parse_formula(std::string_view text, const std::string& source = "formula", Index line = 0);
Statement parse_statement(std::string_view text, const std::string& source = "formula",
                          Index line = 0);

// A file with statements on separate lines or between semicolons, and comments after #.
std::vector<Statement> parse_statements(std::string_view text, const std::string& source);

// For text with words of its own around the formulas, such as "u = 0 at x = 1".
class Parser {
 public:
  explicit Parser(std::string_view text, const std::string& source = "formula", Index line = 0);

  Statement statement();
  Formula expression();
  Formula name();
  bool accept(std::string_view word);  // takes that word or symbol if it is next
  void expect(std::string_view word);
  bool at_end() const { return next().kind == Token::Kind::end; }
  void finish() const;  // refuses whatever is left

 private:
  Formula joined(std::initializer_list<std::string_view> symbols, Formula (Parser::*operand)());
  Formula conjunction();
  Formula comparison();
  Formula sum();
  Formula product();
  Formula signed_power();
  Formula power();
  Formula atom();
  Formula named();
  void close(const Token& opening);
  bool product_is_implied() const;

  const Token& next() const { return tokens_[position_]; }
  const Token& last() const { return tokens_[position_ - 1]; }
  bool next_is(std::initializer_list<std::string_view> symbols) const;
  Span since(const Token& first) const;
  Formula operation(const Token& first, std::string symbol, Formula left, Formula right) const;
  [[noreturn]] void refuse_next(const std::string& wanted) const;
  [[noreturn]] void refuse_after_operand(const std::string& wanted) const;

  std::vector<Token> tokens_;
  std::size_t position_ = 0;
  int depth_ = 0;
};

}  // namespace reel::app
