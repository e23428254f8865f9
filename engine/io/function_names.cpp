#include <algorithm>
#include <mutex>
#include <reel/engine/error.hpp>
#include <reel/engine/io/function_names.hpp>
#include <reel/engine/ops/arithmetic.hpp>
#include <reel/engine/ops/elementary.hpp>
#include <reel/engine/ops/special.hpp>

namespace reel {
namespace {

struct Named {
  std::string name;
  AnyFunction function;
};

Named activation(const char* name, Tensor (*function)(const Tensor&)) { return {name, function}; }

std::mutex mutex;  // for the list

// Files depend on these names, so they never change.
std::vector<Named>& named_functions() {
  static std::vector<Named> list{
      activation("abs", abs),           activation("asinh", asinh),     activation("atan", atan),
      activation("cos", cos),           activation("erf", erf),         activation("exp", exp),
      activation("relu", relu),         activation("sigmoid", sigmoid), activation("sin", sin),
      activation("softplus", softplus), activation("square", square),   activation("tanh", tanh)};
  return list;
}

}  // namespace

bool name_function(const std::string& name, Tensor (*function)(const Tensor&)) {
  return name_function(name, AnyFunction(function));
}

bool name_function(const std::string& name, AnyFunction function) {
  if (name.empty() || name == "none" || name.starts_with("unnamed") || !function.address) {
    fail("name_function", "needs a function, and a name other than '', 'none' and 'unnamed...'.");
  }
  const std::lock_guard lock(mutex);
  const auto taken = std::ranges::find(named_functions(), name, &Named::name);
  if (taken == named_functions().end()) {
    named_functions().push_back({name, function});
  } else if (taken->function != function) {
    fail("name_function", "another function is already named '{}'.", name);
  }
  return true;
}

std::string function_name(AnyFunction function) {
  const std::lock_guard lock(mutex);
  const auto found = std::ranges::find(named_functions(), function, &Named::function);
  return found == named_functions().end() ? "" : found->name;
}

bool find_function(const std::string& name, AnyFunction& function) {
  const std::lock_guard lock(mutex);
  const auto found = std::ranges::find(named_functions(), name, &Named::name);
  if (found == named_functions().end() || found->function.type != function.type) return false;
  function = found->function;
  return true;
}

}  // namespace reel
