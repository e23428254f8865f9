// A tape in the form that the passes rewrite: numbered values, and steps in running order.
#pragma once

#include <reel/engine/kernels/bound.hpp>
#include <reel/engine/op.hpp>

namespace reel::compiler {

using Ids = std::vector<int>;

struct Step {
  OpPointer op;
  Ids inputs;
  Ids outputs;

  template <class Kind>
  const Kind* as() const {
    if constexpr (std::is_final_v<Kind>) {  // a failing dynamic_cast compares names, slowly
      const Op& object = *op;
      return &typeid(object) == &typeid(Kind) ? static_cast<const Kind*>(&object) : nullptr;
    } else {
      return dynamic_cast<const Kind*>(op.get());
    }
  }
};

struct Value {
  Type type;
  Tensor constant;        // defined if no input changes it
  int label = 0;          // for printing: the same from pass to pass
  int fastest_axis = -1;  // the axis that is adjacent in memory, if not the last
};

struct Graph {
  std::vector<Value> values;
  std::vector<Step> steps;
  Ids inputs;
  Ids outputs;

  int add_value(const Type& type);
  int add_value(const Value& value);
  const Shape& shape(int value) const { return values[value].type.shape; }
  Types types(const Ids& ids) const;
  std::vector<View> dense_views(const Ids& ids) const;  // layouts, without data
  std::optional<double> number(int value) const;        // if it is a float constant of one element

  Ids producers() const;   // for each value, the step that makes it, or -1
  Ids use_counts() const;  // being an output counts as a use
  void drop_dead_steps();
};

// An op that a pass makes out of several others. It exists only in graphs, so it has no shape
// rule or derivative of its own.
class MergedOp : public Op, public kernels::Bindable {
 public:
  virtual const Graph* body() const { return nullptr; }  // the steps inside it, for printing

  Types shape_rule(const Tensors& inputs) const final;
  void run(Views inputs, Views outputs) const final;
  Tensors backward(const Backward& step) const final;
  bool accepts_strides() const final { return true; }
  bool may_throw() const override;
  bool can_overwrite(int input, int output) const override;
};

bool may_throw(const Step& step);

std::string label_of(const Graph& graph, int value);
std::string to_string(const Graph& graph, const Step& step);
std::string to_string(const Graph& graph);

}  // namespace reel::compiler
