// Neighbouring polynomials, divisions and square roots become one instruction for the accumulator.
// A step starts from the total that the step before left, wherever that changes no bit.
#include <algorithm>
#include <reel/engine/compile/merged_ops.hpp>
#include <reel/engine/compile/strip_program.hpp>
#include <reel/engine/ops/elementwise.hpp>

namespace reel::compiler {
namespace {

using kernels::Instruction;
using kernels::Move;
using Kind = Move::Kind;

class Assembler {
 public:
  explicit Assembler(const Graph& body)
      : body_(body), uses_left_(body.use_counts()), slots_(body.values.size(), -1) {
    for (int input : body.inputs) slots_[input] = operand_count_++;
    for (int output : body.outputs) slots_[output] = operand_count_++;
  }

  StripProgram run() {
    for (const Step& step : body_.steps) {
      const int result = step.outputs[0];
      if (slots_[result] < 0) slots_[result] = take_slot();
      add(step);
      for (int input : step.inputs) {
        if (--uses_left_[input] == 0 && slots_[input] >= operand_count_)
          free_slots_.push_back(slots_[input]);
      }
    }
    return std::move(program_);
  }

 private:
  int take_slot() {
    if (free_slots_.empty()) return operand_count_ + program_.temporaries++;
    const int slot = free_slots_.back();
    free_slots_.pop_back();
    return slot;
  }

  DType dtype_of(int value) const { return body_.values[value].type.dtype; }

  void add(const Step& step) {
    const int result = step.outputs[0];
    const DType dtype = dtype_of(result);
    const auto* polynomial = step.as<Polynomial>();
    const kernels::Loop loop =
        polynomial ? nullptr : step.as<ElementwiseOp>()->loop(dtype_of(step.inputs.back()), dtype);
    const bool is_root = loop == kernels::sqrt(dtype);
    if (!is_floating(dtype) || !(polynomial || is_root || loop == kernels::divide(dtype))) {
      Instruction& call = program_.instructions.emplace_back(Instruction{.loop = loop});
      call.output = slots_[result];
      for (int input : step.inputs)
        call.inputs[call.input_count++] = static_cast<std::uint8_t>(slots_[input]);
      held_ = -1;
      return;
    }

    if (held_ < 0 || dtype_of(held_) != dtype) {
      program_.instructions.push_back({.accumulator = kernels::accumulator(dtype)});
      held_ = -1;
    }
    if (polynomial) {
      add_polynomial(polynomial->terms(), step.inputs);
    } else if (is_root) {
      start_from(step.inputs[0]);
      emit(Kind::root, {});
    } else {
      const bool holds_divisor = step.inputs[1] == held_;
      start_from(step.inputs[holds_divisor ? 1 : 0]);
      emit(holds_divisor ? Kind::divide_into : Kind::divide,
           {&step.inputs[holds_divisor ? 0 : 1], 1});
    }
    emit(Kind::store, {&result, 1});
    held_ = result;
  }

  void add_polynomial(std::span<const Polynomial::Term> terms, std::span<const int> inputs) {
    std::vector<std::pair<double, std::span<const int>>> products;
    for (const auto& [coefficient, factors] : terms) {
      products.emplace_back(coefficient, inputs.first(factors));
      inputs = inputs.subspan(factors);
    }
    // Only the first two terms of a sum can change places without changing its rounding.
    if (products.size() > 1 && std::ranges::count(products[1].second, held_) > 0)
      std::swap(products[0], products[1]);

    const auto [coefficient, factors] = products[0];
    const auto held = std::ranges::find(factors, held_);
    if (held == factors.end()) {
      emit(Kind::set, factors, coefficient);
    } else {
      start_from(held_);
      if (coefficient != 1 || held != factors.begin())
        emit(Kind::multiply, {factors.begin(), held}, coefficient);
      for (const int& factor : std::span(held + 1, factors.end()))
        emit(Kind::multiply, {&factor, 1});
    }
    for (const auto& [weight, values] : std::span(products).subspan(1))
      emit(Kind::add, values, weight);
  }

  // The value that is held need not be loaded, nor even stored if this is its only use.
  void start_from(const int& value) {
    if (value != held_) return emit(Kind::set, {&value, 1});
    if (uses_left_[value] == 1) program_.instructions.back().moves.pop_back();
  }

  void emit(Kind kind, std::span<const int> values, double coefficient = 1) {
    Move move{kind, static_cast<int>(values.size()), {}, coefficient};
    std::ranges::transform(values, move.slots.begin(), [&](int value) { return slots_[value]; });
    program_.instructions.back().moves.push_back(move);
  }

  const Graph& body_;
  Ids uses_left_;
  Ids slots_;
  Ids free_slots_;
  int operand_count_ = 0;
  int held_ = -1;  // the value that the last instruction has left in the accumulator
  StripProgram program_;
};

}  // namespace

StripProgram strip_program(const Graph& body) { return Assembler(body).run(); }

}  // namespace reel::compiler
