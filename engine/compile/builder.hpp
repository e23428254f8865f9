// Appends to a graph, and answers a repeated request with the value that is already there.
#pragma once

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
  std::unordered_map<std::string, Ids> known_;
};

}  // namespace reel::compiler
