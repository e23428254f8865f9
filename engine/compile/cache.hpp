// The part of `compile` that does not depend on the function's signature: it flattens a call's
// arguments, finds the program recorded for them, and moves tensors in and out of it.
#pragma once

#include <any>
#include <reel/engine/compile/options.hpp>
#include <reel/engine/kernels/memory.hpp>
#include <reel/engine/tree.hpp>

namespace reel::compiler {

class Program;

// The leaves of some trees, and the bytes of all else in them.
struct Leaves {
  template <class Tree>
  void add(const Tree& tree, bool is_state) {
    const auto on_leaf = [&](const Tensor& leaf) {
      if (is_state) state.push_back(tensors.size());
      tensors.push_back(const_cast<Tensor*>(&leaf));  // only state and results are assigned to
    };
    walk(tree, on_leaf, [&]<class T>(const T& setting) {
      const auto* bytes = reinterpret_cast<const char*>(&setting);
      for (std::size_t i = 0; !std::is_empty_v<T> && i < sizeof(T); ++i)
        settings.push_back(bytes[i]);
    });
  }

  kernels::PooledVector<Tensor*> tensors;
  kernels::PooledVector<std::size_t> state;  // positions in `tensors`
  kernels::PooledVector<char> settings;
};

// One recording.
class Entry {
 public:
  // `function` runs on `copies`, whose leaves have been made placeholders, and adds the leaves of
  // its arguments as it left them, and then of its result, which it stores in `result`.
  using Traced = std::function<void(Leaves& arguments, Leaves& results, std::any& result)>;
  Entry(const Leaves& copies, const Traced& function, const CompileOptions& options,
        bool allow_captures);

  bool matches(const Leaves& arguments) const;
  const std::any& result() const { return result_; }  // with placeholders for leaves
  const Program& program() const { return *program_; }
  void replay(const Leaves& arguments, const Leaves& results) const;

 private:
  struct Update {
    std::size_t leaf;
    bool in_place;
  };
  std::vector<char> settings_;
  std::pair<int, std::string> machine_;  // kernels are bound to a thread count and a SIMD target
  std::any result_;
  std::vector<Update> updates_;  // the program's last outputs
  std::shared_ptr<const Program> program_;
};

// The 16 recordings used most recently. Threads may share it.
class Cache {
 public:
  Cache();
  std::shared_ptr<const Entry> find(const Leaves& arguments) const;
  void insert(std::shared_ptr<const Entry> entry) const;
  Index recordings() const;

  // Why the function cannot be recorded, or empty.
  std::string eager_reason() const;
  void give_up(const std::string& reason) const;
  bool has_given_up() const;

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
};

// Under a Tape or a NanCheck a compiled function is simply called.
bool must_run_eagerly();

}  // namespace reel::compiler
