// The safetensors format, which PyTorch and JAX users exchange: named tensors and a few strings.
// Integers become int64, and float16 and bfloat16 become float32. For models, see checkpoint.hpp.
#pragma once

#include <map>
#include <reel/engine/io/named_tensors.hpp>

namespace reel {

using Metadata = std::map<std::string, std::string>;

struct Safetensors {
  NamedTensors tensors;
  Metadata metadata;
};

Safetensors read_safetensors(const std::string& path);
void write_safetensors(const std::string& path, const Safetensors& contents);

}  // namespace reel
