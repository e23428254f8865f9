#include <algorithm>
#include <bit>
#include <cmath>
#include <reel/engine/compile/scalar_builder.hpp>

namespace reel::compiler {
namespace {

constexpr int one = -1;
constexpr int nothing = -2;   // -0, since x + -0 is x even for x = -0
constexpr int call_time = 6;  // in multiply-adds, roughly

bool scales_exactly(double factor) {
  int exponent = 0;
  return std::abs(std::frexp(factor, &exponent)) == 0.5 && std::abs(exponent) < 8;
}

}  // namespace

ScalarBuilder::ScalarBuilder() {
  constant(1);
  constant(-0.0);
}

Scalar ScalarBuilder::input() {
  ready_.push_back(0);
  return {program_.registers++, one};
}

Scalar ScalarBuilder::constant(double value) {
  const int next = -1 - static_cast<int>(program_.constants.size());
  const auto [entry, is_new] = constants_.try_emplace(std::bit_cast<std::uint64_t>(value), next);
  if (is_new) program_.constants.push_back(value);
  return {entry->second, one};
}

std::optional<double> ScalarBuilder::value_of(int place) const {
  return place < 0 ? std::optional(program_.constants[-1 - place]) : std::nullopt;
}

const ScalarBuilder::Instruction* ScalarBuilder::multiply_add_of(int place) const {
  const auto found = std::ranges::lower_bound(instructions_, place, {}, &Instruction::result);
  return found != instructions_.end() && found->result == place && !found->loop ? &*found : nullptr;
}

int ScalarBuilder::emit(Instruction instruction) {
  for (int i = 0; i < instruction.input_count; ++i) {
    for (int k = std::max(0, instruction.inputs[i]); k < instruction.inputs[i] + instruction.count;
         ++k) {
      instruction.start = std::max(instruction.start, ready_[k]);
    }
  }
  instruction.result = program_.registers;
  program_.registers += instruction.count;
  ready_.resize(program_.registers, instruction.start + (instruction.loop ? call_time : 1));
  instructions_.push_back(instruction);
  return instruction.result;
}

int ScalarBuilder::multiply_add(Scalar product, int addend) {
  const std::array inputs{product.left, product.right, addend};
  const auto [entry, is_new] = known_.try_emplace(inputs, 0);
  if (is_new) entry->second = emit({.inputs = inputs});
  return entry->second;
}

int ScalarBuilder::in_register(Scalar x) {
  return x.right == one ? x.left : multiply_add(x, nothing);
}

// A constant factor is kept on the right, where another can join it.
Scalar ScalarBuilder::multiply(Scalar a, Scalar b) {
  if (value_of(a.left)) std::swap(a, b);
  const auto factor = value_of(b.left);
  if (!factor) return {in_register(a), in_register(b)};
  if (const auto number = value_of(a.left)) return constant(*number * *factor);
  if (*factor == 1) return a;
  if (const auto own = value_of(a.right);
      own && (scales_exactly(*own) || scales_exactly(*factor)) && std::isnormal(*own * *factor)) {
    return {a.left, constant(*own * *factor).left};
  }
  return {in_register(a), b.left};
}

Scalar ScalarBuilder::add(Scalar a, Scalar b) {
  if (value_of(a.left) == 0.0) return b;
  if (value_of(b.left) == 0.0) return a;
  if (a.right == one) std::swap(a, b);
  return {multiply_add(a, in_register(b)), one};
}

// In halves, so that they do not wait for each other.
Scalar ScalarBuilder::sum_as_given(std::span<const Scalar> terms) {
  if (terms.size() == 1) return terms[0];
  const Scalar first = sum_as_given(terms.first(terms.size() / 2));
  return add(first, sum_as_given(terms.subspan(terms.size() / 2)));
}

// A log density is a sum of terms such as -x^2 / 2 + c. The constants are added now, and a factor
// that all the terms share is applied once. In x + c, though, c stays: the two may cancel exactly,
// which a rounded product and c cannot.
Scalar ScalarBuilder::sum(std::span<const Scalar> terms) {
  if (terms.empty()) return constant(0);
  if (terms.size() < 3) return sum_as_given(terms);
  Scalars products(terms.begin(), terms.end());
  double offset = 0;
  const auto is_product = [&](int place) {
    const Instruction* maker = multiply_add_of(place);
    return maker && maker->inputs[2] == nothing && maker->inputs[1] >= 0;
  };
  for (Scalar& term : products) {
    const Instruction* maker = term.right == one ? multiply_add_of(term.left) : nullptr;
    if (!maker || !value_of(maker->inputs[2])) continue;
    const auto [left, right, addend] = maker->inputs;
    if (addend != nothing && !is_product(left)) continue;
    offset += *value_of(addend);
    term = {left, right};
  }
  const int factor = products[0].right;
  if (factor == one || !scales_exactly(value_of(factor).value_or(0)) ||
      std::ranges::count(products, factor, &Scalar::right) < std::ssize(products)) {
    return add(sum_as_given(products), constant(offset));
  }
  for (Scalar& term : products) term.right = one;
  return add(multiply(sum(products), {factor, one}), constant(offset));
}

int ScalarBuilder::in_a_run(const Scalars& elements) {
  if (elements.size() == 1) return in_register(elements[0]);
  bool is_run = true;
  for (int place = elements[0].left; const Scalar& element : elements) {
    is_run &= element.right == one && element.left == place++;
  }
  if (is_run) return elements[0].left;
  const int first = program_.registers;
  for (const Scalar& element : elements) emit({.inputs = {element.left, element.right, nothing}});
  return first;
}

Scalars ScalarBuilder::call(kernels::Loop loop, const std::vector<Scalars>& inputs) {
  Instruction instruction{
      .loop = loop, .count = static_cast<int>(inputs[0].size()), .input_count = 0};
  for (const Scalars& input : inputs)
    instruction.inputs[instruction.input_count++] = in_a_run(input);
  Scalars results;
  for (int place = emit(instruction); results.size() < inputs[0].size(); ++place) {
    results.push_back({place, one});
  }
  return results;
}

kernels::ScalarProgram ScalarBuilder::finish(const Scalars& results) {
  for (const Scalar& result : results) program_.results.push_back(in_register(result));
  std::vector<char> flags(program_.constants.size() + program_.registers);
  const auto live = flags.begin() + std::ssize(program_.constants);
  for (const int result : program_.results) live[result] = 1;
  std::vector<Instruction> kept;
  for (auto next = instructions_.rbegin(); next != instructions_.rend(); ++next) {
    if (std::count(live + next->result, live + next->result + next->count, 1) == 0) continue;
    for (int i = 0; i < next->input_count; ++i) std::fill_n(live + next->inputs[i], next->count, 1);
    kept.push_back(*next);
  }
  std::ranges::sort(kept, {},
                    [](const Instruction& x) { return std::tuple{x.start, !x.loop, x.result}; });
  for (const auto& [loop, count, result, inputs, input_count, start] : kept) {
    if (loop) {
      program_.calls.push_back({program_.multiply_adds.size(), loop, count, result, inputs});
    } else {
      program_.multiply_adds.push_back({result, inputs[0], inputs[1], inputs[2]});
    }
  }
  return std::move(program_);
}

}  // namespace reel::compiler
