// A file cannot hold code, so a checkpoint saves a function, such as an activation, by its name.
// Reel's activations have names. Name your own before saving and before loading:
//
//   name_function("snake", snake);
#pragma once

#include <string>
#include <typeindex>

namespace reel {

class Tensor;

// A pointer to a function of any signature.
struct AnyFunction {
  template <class Result, class... Parameters>
  AnyFunction(Result (*function)(Parameters...))
      : address(reinterpret_cast<void (*)()>(function)), type(typeid(function)) {}
  bool operator==(const AnyFunction&) const = default;

  void (*address)();
  std::type_index type;
};

// The result is true, so that a global variable can make the call. The first form picks among
// overloads, and takes a lambda.
bool name_function(const std::string& name, Tensor (*function)(const Tensor&));
bool name_function(const std::string& name, AnyFunction function);

std::string function_name(AnyFunction function);  // empty if it has none

// Points `function` at the one of its signature with that name, if there is one.
bool find_function(const std::string& name, AnyFunction& function);

}  // namespace reel
