// Arrays as files store them, shared by the .npy and safetensors formats.
#pragma once

#include <reel/engine/io/file.hpp>
#include <reel/engine/tensor.hpp>

namespace reel {

struct StoredType {
  char kind;  // NumPy's letters: b(ool), i(nt), u(nsigned), f(loat); and h for bfloat16
  Index bytes;
  bool is_big_endian = false;

  bool operator==(const StoredType&) const = default;
};

StoredType stored_type(DType dtype);

// The bytes of an array with these lengths. Refuses lengths that the file cannot hold.
Index stored_bytes(const InputFile& file, StoredType type, const std::vector<Index>& lengths);

// Integers become int64 and 16-bit floats become float32, both exactly.
Tensor read_stored(const InputFile& file, Index offset, StoredType type,
                   const std::vector<Index>& lengths);

std::string_view bytes_of(const Tensor& dense_tensor);

}  // namespace reel
