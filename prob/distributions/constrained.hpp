// Constraints are types:
//
//   struct Schools { Tensor mu; Positive tau; Tensor z; };
//   Schools start{scalar(0), 1.0, zeros({8})};
//   Tensor theta = start.mu + start.tau * start.z;
//
// Each is made from, and used as, its constrained value. What it stores is the free value, so
// `grad`, optimisers and samplers work on it unchanged and can never leave the support.
#pragma once

#include <reel/engine/ops/arithmetic.hpp>
#include <reel/prob/distributions/support.hpp>

namespace reel::prob {

class Constrained;

// A tensor, a constrained parameter, or a plain number, which adopts the precision around it.
class Argument {
 public:
  Argument(Tensor tensor) : tensor_(std::move(tensor)) {}
  Argument(double number) : number_(number) {}
  template <class Derived>
    requires std::is_base_of_v<Tensor, Derived> || std::is_base_of_v<Constrained, Derived>
  Argument(const Derived& value) : tensor_(value) {}

  bool is_number() const { return !tensor_.defined(); }
  double number() const { return number_; }
  const Tensor& tensor() const { return tensor_; }
  Tensor as(DType dtype) const;
  Tensor as_float() const;  // float32 if it is, otherwise float64

 private:
  Tensor tensor_;
  double number_ = 0;
};

class Constrained {
 public:
  Constrained() = default;
  Constrained(const Argument& value, Support support);  // throws if the value is outside

  Tensor value() const { return support.constrain(free); }
  operator Tensor() const { return value(); }
  Tensor log_jacobian() const { return support.log_jacobian(free); }

  constexpr auto fields() { return std::tie(free, support); }

  Tensor free;
  Support support;
};

struct Positive : Constrained {
  Positive() = default;
  Positive(const Tensor& value) : Constrained(value, {Support::Kind::positive}) {}
  Positive(double value) : Constrained(value, {Support::Kind::positive}) {}
};

// Either bound may be an infinite number.
struct Bounded : Constrained {
  Bounded() = default;
  Bounded(const Argument& value, const Argument& low, const Argument& high);
};

struct Simplex : Constrained {
  Simplex() = default;
  Simplex(const Tensor& value) : Constrained(value, {Support::Kind::simplex}) {}
};

struct Ordered : Constrained {
  Ordered() = default;
  Ordered(const Tensor& value) : Constrained(value, {Support::Kind::ordered}) {}
};

template <class T>
concept IsConstrained = std::is_base_of_v<Constrained, T>;

template <class T>
auto value_of(const T& operand) {
  if constexpr (IsConstrained<T>) {
    return operand.value();
  } else {
    return operand;
  }
}

template <class A, class B>
  requires IsConstrained<A> || IsConstrained<B>
Tensor operator+(const A& a, const B& b) {
  return value_of(a) + value_of(b);
}
template <class A, class B>
  requires IsConstrained<A> || IsConstrained<B>
Tensor operator-(const A& a, const B& b) {
  return value_of(a) - value_of(b);
}
template <class A, class B>
  requires IsConstrained<A> || IsConstrained<B>
Tensor operator*(const A& a, const B& b) {
  return value_of(a) * value_of(b);
}
template <class A, class B>
  requires IsConstrained<A> || IsConstrained<B>
Tensor operator/(const A& a, const B& b) {
  return value_of(a) / value_of(b);
}

}  // namespace reel::prob
