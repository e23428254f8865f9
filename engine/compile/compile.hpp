// compile(f) gives the same results as f, faster. It records f's tape once, optimises it and
// replays it. The signature is the contract:
//
//   Tensor train_step(Model& model, nn::Adam& adam, const Batch& batch);
//   auto step = compile(train_step);
//
// `const T&` and `T` are inputs, `T&` is state that is written back, and all are trees. Nothing
// else is visible: a tensor from outside throws, and a global number is a constant. New shapes,
// dtypes or settings (plain numbers in the arguments) record again.
#pragma once

#include <reel/engine/compile/cache.hpp>
#include <reel/engine/error.hpp>

namespace reel {

template <class Signature>
class Compiled;

template <class Result, class... Parameters>
class Compiled<Result(Parameters...)> {
 public:
  Compiled(std::function<Result(Parameters...)> function, CompileOptions options, bool is_closure)
      : function_(std::move(function)), options_(std::move(options)), is_closure_(is_closure) {}

  Result operator()(Parameters... arguments) const {
    if (compiler::must_run_eagerly()) return function_(arguments...);
    const compiler::Leaves leaves = leaves_of(arguments...);
    auto entry = cache_.find(leaves);
    if (!entry) {
      if (cache_.has_given_up()) return function_(arguments...);
      try {
        entry = record(options_, arguments...);
      } catch (const NotRecordable& error) {
        if (!is_closure_) throw;
        cache_.give_up(error.what());
        return function_(arguments...);
      }
      cache_.insert(entry);
    }
    compiler::Leaves results;
    if constexpr (std::is_void_v<Result>) {
      entry->replay(leaves, results);
    } else {
      auto result = std::any_cast<Result>(entry->result());
      results.add(result, false);
      entry->replay(leaves, results);
      return result;
    }
  }

  // Records and plans for these arguments, without running, caching or changing them.
  std::shared_ptr<const compiler::Entry> record(
      const CompileOptions& options, const std::decay_t<Parameters>&... arguments) const {
    std::tuple<std::decay_t<Parameters>...> copies(arguments...);
    const auto trace = [&](compiler::Leaves& after, compiler::Leaves& results, std::any& result) {
      if constexpr (std::is_void_v<Result>) {
        std::apply(function_, copies);
      } else {
        results.add(result.emplace<Result>(std::apply(function_, copies)), false);
      }
      after = std::apply(leaves_of, copies);
    };
    return std::make_shared<compiler::Entry>(std::apply(leaves_of, copies), trace, options,
                                             is_closure_);
  }

  const CompileOptions& options() const { return options_; }
  Index recordings() const { return cache_.recordings(); }

  // For `compile_closure`: why the function runs eagerly, or empty.
  std::string eager_reason() const { return cache_.eager_reason(); }

 private:
  static compiler::Leaves leaves_of(const std::decay_t<Parameters>&... arguments) {
    compiler::Leaves leaves;
    (leaves.add(arguments, std::is_same_v<Parameters, std::decay_t<Parameters>&>), ...);
    return leaves;
  }

  std::function<Result(Parameters...)> function_;
  CompileOptions options_;
  bool is_closure_;
  compiler::Cache cache_;
};

template <class Signature>
Compiled(std::function<Signature>, CompileOptions, bool) -> Compiled<Signature>;

template <class Function>
auto compile(Function function, CompileOptions options = {}) {
  static_assert(std::is_pointer_v<Function> || std::is_empty_v<Function>,
                "compile takes a function or a lambda without captures, because a replay would "
                "not see a capture change. Pass the value as an argument.");
  return Compiled(std::function(function), std::move(options), false);
}

// For a driver that owns its whole loop, such as `minimize`, during which nothing can change a
// capture. Captured tensors become constants, and a function that cannot be recorded runs eagerly.
template <class Function>
auto compile_closure(Function function, CompileOptions options = {}) {
  return Compiled(std::function(std::move(function)), std::move(options), true);
}

}  // namespace reel
