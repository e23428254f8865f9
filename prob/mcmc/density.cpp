#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <reel/engine/compile/program.hpp>
#include <reel/engine/compile/record.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/kernels/memory.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/transforms.hpp>
#include <reel/prob/mcmc/density.hpp>

namespace reel::prob {
namespace {

// From a free vector to {one number, a float64 vector}.
using Function = std::function<Tensors(const Tensors&)>;

double run_eagerly(const Function& function, Index size, const double* x, double* result) {
  const Tensors outputs = function({tensor(Vector(x, x + size))});
  std::ranges::copy(outputs[1].to_vector(), result);
  return outputs[0].item();
}

Prepared prepare(const Function& function, Index size) {
  std::shared_ptr<const compiler::Program> program;
  kernels::PooledVector<std::byte> arena;
  std::string eager_reason;
  try {
    program = std::make_shared<compiler::Program>(
        compiler::record(function, {{DType::float64, {size}}}, true));
    arena.resize(program->plan().arena_bytes());
  } catch (const NotRecordable& reason) {
    eager_reason = reason.what();
  }
  const auto raw = [=](const double* x, double* result) mutable {
    try {
      if (!program) return run_eagerly(function, size, x, result);
      double value = 0;
      const std::array<void*, 4> data{const_cast<double*>(x), &value, result, arena.data()};
      program->plan().replay(data.data());
      return value;
    } catch (const NumericalError&) {
      return std::nan("");
    }
  };
  return {raw, eager_reason};
}

bool all_finite(const Tensor& x) { return all(is_finite(x)).item() != 0; }

std::string list_names(const Target& target, const Tensor& chosen) {
  constexpr std::size_t most = 8;
  const Vector flags = chosen.to_vector();
  std::vector<std::string> names;
  for (std::size_t i = 0; i < flags.size(); ++i) {
    if (flags[i] != 0) names.push_back(target.coordinates[i]);
  }
  const std::size_t count = names.size();
  names.resize(std::min(count, most));
  if (count > most) names.push_back(fmt::format("and {} more", count - most));
  return fmt::format("{}", fmt::join(names, ", "));
}

// Follows the values that are not finite back along the tape, to the op that made the first.
std::string trace_value(const Target& target, Tape& tape, const Tensor& x, Tensor value) {
  const Recording& recording = tape.recording();
  const auto is_earlier = [&](const Tensor& input) {
    return recording.holds(input) && !all_finite(input);
  };
  for (;;) {
    const Node& node = recording.nodes[value.contents().origin.node];
    if (const auto earlier = std::ranges::find_if(node.inputs, is_earlier);
        earlier != node.inputs.end()) {
      value = *earlier;
      continue;
    }
    // Going back from only the bad elements, with a NaN, marks the coordinates that reach them.
    const Tensor seed = where(is_finite(value), zeros_like(value), std::nan(""));
    Tensor reached = is_nan(tape.pull_back({value}, {seed}, {x}, After::sweep_again)[0]);
    if (any(reached).item() == 0) reached = ones_like(x);
    const std::string cause =
        node.op->name() == "only_inside"
            ? "a value lies outside the support of its distribution"
            : fmt::format("the result of `{}` is not finite", node.op->name());
    return fmt::format("{}, in a term that depends on {}", cause, list_names(target, reached));
  }
}

}  // namespace

Prepared prepare_density(const Target& target, bool with_gradient) {
  const auto function = [log_density = target.log_density, with_gradient](const Tensors& x) {
    if (!with_gradient) return Tensors{as_log_density(log_density(x[0])), zeros({0})};
    const auto [value, gradient] = value_and_grad(log_density, x[0]);
    return Tensors{as_log_density(value), gradient};
  };
  return prepare(function, target.size());
}

Prepared prepare_quantities(const Target& target) {
  const auto function = [quantities = target.quantities](const Tensors& x) {
    return Tensors{scalar(0), join_values(quantities(x[0]))};
  };
  return prepare(function, target.size());
}

std::string explain_failure(const Target& target, const Vector& x, bool with_gradient) {
  const std::string everything = list_names(target, ones({target.size()}));
  try {
    Tape tape;
    const Tensor watched = tape.watch(tensor(x));
    const Tensor value = target.log_density(watched);
    if (!tape.recording().holds(value) || (all_finite(value) && !with_gradient)) {
      return fmt::format("the log density of {} is {}", everything, value.item());
    }
    if (!all_finite(value)) return trace_value(target, tape, watched, value);
    return "the gradient is not finite for " +
           list_names(target, !is_finite(tape.gradient(value, watched)));
  } catch (const NumericalError& error) {
    return fmt::format("the log density of {} failed in {}", everything, error.what());
  }
}

}  // namespace reel::prob
