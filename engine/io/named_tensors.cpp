#include <reel/engine/error.hpp>
#include <reel/engine/io/named_tensors.hpp>
#include <set>

namespace reel {

const Tensor& find_tensor(const NamedTensors& tensors, std::string_view name) {
  std::string others;
  for (const NamedTensor& entry : tensors) {
    if (entry.name == name) return entry.tensor;
    others += (others.empty() ? "" : ", ") + entry.name;
  }
  fail("find_tensor", "there is no '{}' among [{}].", name, others);
}

void require_distinct_names(std::string_view operation, const NamedTensors& tensors) {
  std::set<std::string_view> seen;
  for (const NamedTensor& entry : tensors) {
    if (!seen.insert(entry.name).second) fail(operation, "two tensors are named '{}'.", entry.name);
  }
}

}  // namespace reel
