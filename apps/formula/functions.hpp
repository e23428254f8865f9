// The functions that every formula may call.
#pragma once

#include <functional>
#include <map>
#include <reel/engine/tensor.hpp>

namespace reel::app {

struct Function {
  std::size_t arguments = 1;
  std::function<Tensor(const Tensors&)> apply;
};

using Functions = std::map<std::string, Function, std::less<>>;

// Also the operators, by their symbols. `where` is given a bool first, and all else is floats.
const Functions& standard_functions();

}  // namespace reel::app
