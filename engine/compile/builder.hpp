// Appends to a graph, and answers a repeated request with the value that is already there.
#pragma once

#include <memory_resource>
#include <reel/engine/compile/graph.hpp>
#include <unordered_map>

namespace reel::compiler {

class Builder {
 public:
  explicit Builder(Graph& graph) : graph_(graph) {}

  int constant(const Tensor& tensor);
  Ids add(const OpPointer& op, const Ids& inputs, const Types& types);

 private:
  Graph& graph_;
  std::pmr::monotonic_buffer_resource memory_;  // freed at once, which is much of a pass's time
  std::pmr::unordered_map<std::pmr::string, int> known_{&memory_};  // the first value of each
};

}  // namespace reel::compiler
