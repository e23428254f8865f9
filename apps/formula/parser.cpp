#include <fmt/core.h>

#include <algorithm>
#include <numbers>
#include <reel/apps/formula/parser.hpp>

namespace reel::app {
namespace {

using Kind = Formula::Kind;

bool is_name(const Token& token) {
  return token.kind == Token::Kind::name || token.kind == Token::Kind::quoted_name;
}

bool is_symbol(const Token& token, std::string_view symbol) {
  return token.kind == Token::Kind::symbol && token.text == symbol;
}

bool starts_operand(const Token& token) {
  return is_name(token) || is_symbol(token, "(") || is_symbol(token, "√");
}

Formula number_from(const Token& token, double value) {
  return {.number = value, .span = token.span};
}

}  // namespace

Parser::Parser(std::string_view text, const std::string& source, Index line)
    : tokens_(tokens_of(span_of(text, source, line))) {}

Statement Parser::statement() {
  Statement result{expression()};
  if (!accept("=") && !accept("~")) return result;
  result.relation =
      last().text == "=" ? Statement::Relation::equals : Statement::Relation::distributed;
  result.right = expression();
  return result;
}

Formula Parser::expression() { return joined({"|"}, &Parser::conjunction); }
Formula Parser::conjunction() { return joined({"&"}, &Parser::comparison); }
Formula Parser::sum() { return joined({"+", "-"}, &Parser::product); }

Formula Parser::joined(std::initializer_list<std::string_view> symbols,
                       Formula (Parser::*operand)()) {
  const Token& first = next();
  Formula left = (this->*operand)();
  while (next_is(symbols)) {
    const std::string& symbol = tokens_[position_++].text;
    left = operation(first, symbol, std::move(left), (this->*operand)());
  }
  return left;
}

Formula Parser::comparison() {
  const auto compares = [&] { return next_is({"<", "<=", ">", ">=", "==", "!="}); };
  const Token& first = next();
  Formula left = sum();
  if (!compares()) return left;
  const std::string& symbol = tokens_[position_++].text;
  left = operation(first, symbol, std::move(left), sum());
  if (compares()) next().span.refuse("comparisons do not chain. Write a < b & b < c.");
  return left;
}

// 2x, 2(x + 1), (x + 1)(x - 1) and x²y. A space ends it, so "u = 0 at x = 1" is no product.
bool Parser::product_is_implied() const {
  const bool after_number = last().kind == Token::Kind::number;
  const bool may_end_factor = after_number || last().kind == Token::Kind::superscript ||
                              is_symbol(last(), ")") || next_is({"√"});
  const bool is_other_notation =  // 0x1F and 1_000
      after_number && (last().text == "0" || next().text.starts_with('_'));
  return may_end_factor && !is_other_notation && starts_operand(next()) &&
         last().span.end == next().span.begin;
}

Formula Parser::product() {
  const Token& first = next();
  Formula left = signed_power();
  for (std::string symbol = "*"; next_is({"*", "/"}) || product_is_implied();) {
    if (next_is({"*", "/"})) {
      symbol = tokens_[position_++].text;
    } else if (symbol == "/") {
      next().span.refuse("a/2x can be read in two ways. Write a/(2*x) or a/2*x.");
    }
    left = operation(first, symbol, std::move(left), signed_power());
  }
  return left;
}

// Every cycle of the grammar passes through here, so this is where depth is counted.
Formula Parser::signed_power() {
  const Token& first = next();
  if (depth_++ > deepest_nesting)
    first.span.refuse(fmt::format("nesting is limited to {} levels.", deepest_nesting));
  const bool has_sign = accept("-") || accept("+") || accept("√");
  Formula operand = has_sign ? signed_power() : power();
  --depth_;
  if (!has_sign || first.text == "+") return operand;
  const bool is_root = first.text == "√";
  if (is_root && product_is_implied() && !is_symbol(last(), ")"))
    next().span.refuse("√2x can be read in two ways. Write sqrt(2*x) or sqrt(2)*x.");
  Formula result{.kind = is_root ? Kind::call : Kind::operation,
                 .name = is_root ? "sqrt" : "-",
                 .span = since(first)};
  result.operands.push_back(std::move(operand));
  return result;
}

Formula Parser::power() {
  const Token& first = next();
  Formula base = atom();
  if (next().kind == Token::Kind::superscript) {
    const Token& exponent = tokens_[position_++];
    return operation(first, "^", std::move(base), number_from(exponent, exponent.number));
  }
  if (!accept("^")) return base;
  Formula exponent = signed_power();
  if (product_is_implied() && !is_symbol(last(), ")"))
    next().span.refuse("a^2x can be read in two ways. Write a^(2*x) or a^2*x.");
  return operation(first, "^", std::move(base), std::move(exponent));
}

Formula Parser::atom() {
  const Token& first = next();
  if (accept("pi") || accept("π")) return number_from(first, std::numbers::pi);
  if (is_name(first)) return named();
  if (first.kind == Token::Kind::number) return number_from(tokens_[position_++], first.number);
  if (next_is({"|"})) first.span.refuse("for an absolute value, write abs(x).");
  if (!accept("(") && !accept("[")) refuse_next("a number, a name or '('");
  Formula inside = expression();
  close(first);
  return inside;
}

Formula Parser::name() {
  if (!is_name(next())) refuse_next("a name");
  const Token& token = tokens_[position_++];
  return {.kind = Kind::name, .name = token.text, .span = token.span};
}

Formula Parser::named() {
  const Token& first = next();
  Formula result = name();
  const Token& opening = next();
  if (!accept("(") && !accept("[")) return result;
  result.kind = opening.text == "(" ? Kind::call : Kind::index;
  if (result.kind == Kind::index || !next_is({")"})) {
    do result.operands.push_back(expression());
    while (accept(","));
  }
  close(opening);
  result.span = since(first);
  return result;
}

void Parser::close(const Token& opening) {
  const char* closing = opening.text == "(" ? ")" : "]";
  if (at_end()) opening.span.refuse(fmt::format("this '{}' is never closed.", opening.text));
  if (!accept(closing)) refuse_after_operand(fmt::format("an operator or '{}'", closing));
}

bool Parser::accept(std::string_view word) {
  const bool is_word = next().kind == Token::Kind::symbol || next().kind == Token::Kind::name;
  if (!is_word || next().text != word) return false;
  ++position_;
  return true;
}

void Parser::expect(std::string_view word) {
  if (!accept(word)) refuse_next(fmt::format("'{}'", word));
}

void Parser::finish() const {
  if (next_is({")", "]"})) next().span.refuse("this bracket was never opened.");
  if (!at_end()) refuse_after_operand("an operator or the end");
}

bool Parser::next_is(std::initializer_list<std::string_view> symbols) const {
  return next().kind == Token::Kind::symbol && std::ranges::count(symbols, next().text) > 0;
}

Span Parser::since(const Token& first) const {
  return {first.span.source, first.span.begin, last().span.end};
}

Formula Parser::operation(const Token& first, std::string symbol, Formula left,
                          Formula right) const {
  Formula result{.kind = Kind::operation, .name = std::move(symbol), .span = since(first)};
  result.operands.reserve(2);
  result.operands.push_back(std::move(left));
  result.operands.push_back(std::move(right));
  return result;
}

void Parser::refuse_next(const std::string& wanted) const {
  const bool after_comma = position_ > 1 && is_symbol(last(), ",");
  const bool is_decimal = after_comma && next().kind == Token::Kind::number;
  next().span.refuse(fmt::format("needs {} here, not {}.{}", wanted,
                                 at_end() ? "the end" : "'" + next().span.text() + "'",
                                 is_decimal ? " Decimals take a point, as in 1.5." : ""));
}

void Parser::refuse_after_operand(const std::string& wanted) const {
  if (position_ == 0) refuse_next(wanted);
  if (next_is({","}) && last().kind == Token::Kind::number)
    next().span.refuse("a comma cannot stand here. Decimals take a point, as in 1.5.");
  if (next_is({"="})) next().span.refuse("'=' cannot stand here. To compare, write ==.");
  if (!starts_operand(next()) && next().kind != Token::Kind::number) refuse_next(wanted);
  next().span.refuse(
      is_name(last())
          ? "an operator is missing. Write a*b for a product, f(x) for a function, and `backticks` "
            "around a name with spaces."
          : "an operator is missing. Write * for a product.");
}

Formula parse_formula(std::string_view text, const std::string& source, Index line) {
  Parser parser(text, source, line);
  Formula formula = parser.expression();
  parser.finish();
  return formula;
}

Statement parse_statement(std::string_view text, const std::string& source, Index line) {
  Parser parser(text, source, line);
  Statement statement = parser.statement();
  parser.accept(";");
  parser.finish();
  return statement;
}

std::vector<Statement> parse_statements(std::string_view text, const std::string& source) {
  std::vector<Statement> statements;
  for (Index line = 1; !text.empty(); ++line) {
    const std::size_t length = std::min(text.find_first_of("\r\n"), text.size());
    for (Parser parser(text.substr(0, length), source, line); !parser.at_end();) {
      statements.push_back(parser.statement());
      if (!parser.accept(";")) parser.finish();
    }
    text.remove_prefix(length);
    if (!text.empty()) text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
  }
  return statements;
}

}  // namespace reel::app
