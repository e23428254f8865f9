#include <reel/engine/compile/builder.hpp>
#include <reel/engine/compile/record.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/ops/views.hpp>
#include <reel/engine/tape.hpp>

namespace reel::compiler {
namespace {

// Every value is on the tape, so that `grad` works as usual inside the function.
class GraphRecorder final : public Recorder {
 public:
  GraphRecorder(Graph& graph, bool allow_captures)
      : graph_(graph), allow_captures_(allow_captures) {
    tape_.recording().recorder = this;
  }

  Tensor input(const Type& type) {
    graph_.inputs.push_back(graph_.add_value(type));
    return placeholders(the_op<Input>(), {}, {graph_.inputs.back()})[0];
  }

  Tensors record(const OpPointer& op, const Tensors& inputs, const Types& types) override {
    Ids ids;
    ids.reserve(inputs.size());
    for (const Tensor& input : inputs) ids.push_back(id_of(input, op->name()));
    return placeholders(op, inputs, builder_.add(op, ids, types));
  }

  int id_of(const Tensor& tensor, std::string_view user) {
    const Origin& origin = tensor.contents().origin;
    if (tape_.recording().holds(tensor)) return ids_[origin.value];
    if (!tensor.has_numbers()) tensor.view();  // throws: it is from another recording
    if (origin.tape != tape_.recording().serial && !allow_captures_) {
      fail("compile",
           "`{}` got a {} from outside the function, and a replay would not see it change. "
           "Pass it as an argument.",
           user, tensor.type());
    }
    return builder_.constant(tensor);
  }

 private:
  Tensors placeholders(const OpPointer& op, const Tensors& inputs, const Ids& ids) {
    tensors_.resize(graph_.values.size());
    const bool is_new = !tensors_[ids[0]].defined();
    Tensors outputs;
    for (int id : ids) {
      if (is_new) {
        tensors_[id] = Tensor::placeholder(graph_.values[id].type);
        ids_.push_back(id);
      }
      outputs.push_back(tensors_[id]);
    }
    if (is_new) tape_.recording().append(op, inputs, outputs);
    return outputs;
  }

  struct Input final : Identity {
    std::string_view name() const override { return "input"; }
  };

  Untaped isolated_;
  Tape tape_;
  Graph& graph_;
  Builder builder_{graph_};
  bool allow_captures_;
  Tensors tensors_;  // by the graph's numbering
  Ids ids_;          // by the tape's numbering
};

}  // namespace

Graph record(const std::function<Tensors(const Tensors&)>& function, const Types& inputs,
             bool allow_captures) {
  Graph graph;
  GraphRecorder recorder(graph, allow_captures);
  Tensors placeholders;
  for (const Type& type : inputs) placeholders.push_back(recorder.input(type));
  for (const Tensor& output : function(placeholders)) {
    graph.outputs.push_back(recorder.id_of(output, "return"));
  }
  return graph;
}

}  // namespace reel::compiler
