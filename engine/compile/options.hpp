#pragma once

#include <functional>
#include <string_view>

namespace reel {
namespace compiler {
struct Graph;
}

struct CompileOptions {
  // Each pass can be switched off, to see what it is worth. Results agree to rounding.
  bool simplify = true;
  bool fuse = true;
  bool tile = true;
  bool reuse_memory = true;

  // Called with the graph as recorded, and again after each pass.
  std::function<void(std::string_view pass, const compiler::Graph& graph)> on_pass;
};

}  // namespace reel
