// NumPy's files: .npy holds one array, and .npz is a zip archive of them.
//
// Bool, integer and float arrays are read in either byte order and either axis order. Integers
// become int64 and float16 becomes float32. Other types are refused by name.
#pragma once

#include <reel/engine/io/file.hpp>
#include <reel/engine/io/named_tensors.hpp>

namespace reel {

Tensor read_npy(const std::string& path);
void write_npy(const std::string& path, const Tensor& tensor);

NamedTensors read_npz(const std::string& path);
void write_npz(const std::string& path, const NamedTensors& tensors);

// For a file that is already open, or bytes that go elsewhere.
bool is_npy(const InputFile& file);
bool is_zip(const InputFile& file);
Tensor read_npy(const InputFile& file);
NamedTensors read_npz(const InputFile& file);
std::string npy_header(const Type& type);  // the row-major numbers follow it

}  // namespace reel
