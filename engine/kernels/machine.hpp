// What this processor offers, and which of it the kernels use.
#pragma once

#include <reel/engine/shape.hpp>
#include <vector>

namespace reel {

// Kernels are compiled for several instruction sets, and the best one present is used.
std::string simd_target();
std::vector<std::string> simd_targets();        // all that run here, best first
void set_simd_target(const std::string& name);  // for tests and benchmarks, between computations

// OpenBLAS's version, and the kernel that it chose.
std::string blas_description();

namespace kernels {

Index vector_bytes();
Index level2_cache_bytes();

}  // namespace kernels
}  // namespace reel
