#include <reel/engine/compile/layout.hpp>
#include <reel/engine/ops/view_rules.hpp>

namespace reel::compiler {
namespace {

Shape strides_with_fastest(const Shape& shape, int axis) {
  if (axis < 0) return dense_strides(shape);
  const int last = shape.rank() - 1;
  return dense_strides(shape.without(axis).inserted(last, shape[axis]))
      .without(last)
      .inserted(axis, 1);
}

bool same_layout(const Shape& shape, const Shape& left, const Shape& right) {
  bool same = true;
  for (int axis = 0; axis < shape.rank(); ++axis)
    same &= shape[axis] == 1 || left[axis] == right[axis];
  return same;
}

class Placer {
 public:
  Placer(const Graph& graph, Views inputs, Views outputs)
      : graph_(graph), places_(graph.values.size()), destinations_(graph.values.size(), -1) {
    for (const auto& views : {inputs, outputs}) {
      for (const View& view : views)
        operands_.push_back({static_cast<int>(operands_.size()), 0, view});
    }
    layout_.buffer_bytes.resize(operands_.size());
    for (std::size_t value = 0; value < graph.values.size(); ++value) {
      const Tensor& constant = graph.values[value].constant;
      if (constant.defined()) places_[value].view = constant.contents().view;
    }
    for (std::size_t i = 0; i < inputs.size(); ++i) places_[graph.inputs[i]] = operands_[i];
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      destinations_[graph.outputs[i]] = static_cast<int>(inputs.size() + i);
    }
  }

  Layout run() {
    for (const Step& step : graph_.steps) {
      if (const auto* view = step.as<ViewOp>()) {
        place_view(*view, step);
      } else {
        place_call(step);
      }
    }
    for (std::size_t i = 0; i < graph_.outputs.size(); ++i) {
      const Place& destination = operands_[graph_.inputs.size() + i];
      if (places_[graph_.outputs[i]].buffer != destination.buffer)
        copy(graph_.outputs[i], destination);
    }
    return std::move(layout_);
  }

 private:
  Place new_buffer(const Type& type, const Shape& strides) {
    layout_.buffer_bytes.push_back(type.bytes());
    return {static_cast<int>(layout_.buffer_bytes.size()) - 1, 0, {type, strides}};
  }

  Place copy(int value, const Place& destination) {
    layout_.steps.push_back({{copy_op(), {value}, {value}}, {places_[value]}, {destination}});
    return destination;
  }

  Place dense_copy(int value) {
    const Type& type = graph_.values[value].type;
    return copy(value, new_buffer(type, dense_strides(type.shape)));
  }

  void place_view(const ViewOp& op, const Step& step) {
    const Type& type = graph_.values[step.outputs[0]].type;
    Place place = places_[step.inputs[0]];
    std::optional<ViewOp::Window> window;
    while (!(window = op.window(place.view, type.shape))) place = dense_copy(step.inputs[0]);
    places_[step.outputs[0]] = {place.buffer,
                                place.offset + window->offset * size_of(type.dtype),
                                {type, window->strides, place.view.data}};
  }

  // A result is written straight to the caller's memory if that has the right layout.
  void place_call(const Step& step) {
    const bool strided = step.op->accepts_strides();
    PlacedStep placed{step, {}, {}};
    placed.inputs.reserve(step.inputs.size());
    for (int input : step.inputs) {
      placed.inputs.push_back(strided || places_[input].view.is_dense() ? places_[input]
                                                                        : dense_copy(input));
    }
    for (int output : step.outputs) {
      const Value& value = graph_.values[output];
      const Shape strides =
          strides_with_fastest(value.type.shape, strided ? value.fastest_axis : -1);
      const int destination = destinations_[output];
      const bool direct = destination >= 0 && same_layout(value.type.shape, strides,
                                                          operands_[destination].view.strides);
      places_[output] =
          direct ? Place{destination, 0, {value.type, strides}} : new_buffer(value.type, strides);
      placed.outputs.push_back(places_[output]);
    }
    layout_.steps.push_back(std::move(placed));
  }

  const Graph& graph_;
  std::vector<Place> operands_;
  std::vector<Place> places_;
  Ids destinations_;  // for a value that is an output, its operand
  Layout layout_;
};

}  // namespace

Layout lay_out(const Graph& graph, Views inputs, Views outputs) {
  return Placer(graph, inputs, outputs).run();
}

}  // namespace reel::compiler
