// What the sweep times. benchmarks/peers/ops_cases.py has the same cases and operands.
#pragma once

#include <functional>
#include <reel/engine/random/rng.hpp>

namespace reel::bench {

using In = const Tensor&;

// An op, and the names of its operands with spaces between them.
struct Case {
  using Function = std::function<Tensor(const Tensors&)>;

  Case(const char* title, const char* given, Tensor (*op)(In));
  Case(const char* title, const char* given, Tensor (*op)(In, In));
  Case(const char* title, const char* given, Tensor (*op)(In, In, In));
  Case(const char* title, const char* given, Tensor (*op)(const Tensors&));

  std::string name;
  std::string operands;
  Function function;
};

// How far a family is timed: each includes those before it.
enum class Reach : std::uint8_t { eager, compiled, gradient };

struct Family {
  std::string name;
  std::vector<Shape> shapes;  // the smallest first
  std::vector<Case> cases;
  Reach reach = Reach::gradient;
};

std::vector<Family> engine_families();
std::vector<Family> library_families();  // linalg, nn and prob

// The operand of that name for a case of that shape. `stream` tells apart two of one name.
Tensor operand(const std::string& name, std::uint64_t stream, const Shape& shape, DType dtype);

// A generator whose state is the operand "seed", so that `compile` cannot fold its draws.
Rng generator(In seed);

}  // namespace reel::bench
