// The contents of a file of several tensors, in the file's order.
#pragma once

#include <reel/engine/tensor.hpp>
#include <string>

namespace reel {

struct NamedTensor {
  std::string name;
  Tensor tensor;
};
using NamedTensors = std::vector<NamedTensor>;

const Tensor& find_tensor(const NamedTensors& tensors, std::string_view name);  // or an error
void require_distinct_names(std::string_view operation, const NamedTensors& tensors);

}  // namespace reel
