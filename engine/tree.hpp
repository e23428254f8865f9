// Models are plain structs. A tree is a tensor, or a struct, vector, array, tuple, pair or optional
// of trees, and transforms reach every tensor in it:
//
//   struct Line { Tensor slope, intercept; };
//   Line gradient = grad(loss, line);
//
// A class with constructors lists its members:
//
//   constexpr auto fields() { return std::tie(weight, bias); }
//
// Numbers, enums, strings, shapes and function pointers are settings. Any other member fails to
// compile, so that nothing is silently left untrained.
#pragma once

#include <boost/pfr/core.hpp>
#include <optional>
#include <reel/engine/tensor.hpp>
#include <string>
#include <tuple>

namespace reel {

// Leaves that are saved with a model but get no gradient and no update: a weight held fixed, and
// a running value such as batch normalisation's statistics.
struct Frozen : Tensor {
  Frozen() = default;
  Frozen(Tensor value) : Tensor(std::move(value)) {}
};
struct State : Tensor {
  State() = default;
  State(Tensor value) : Tensor(std::move(value)) {}
};

template <class T>
concept Setting = std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_empty_v<T> ||
                  std::is_function_v<std::remove_pointer_t<T>>;

// Calls on_leaf(tensor) for each tensor in order, and on_setting(value) for everything else.
template <class Tree, class OnLeaf, class OnSetting>
void walk(Tree& tree, const OnLeaf& on_leaf, const OnSetting& on_setting) {
  using T = std::remove_const_t<Tree>;
  const auto descend = [&](auto&... members) { (walk(members, on_leaf, on_setting), ...); };
  if constexpr (std::is_base_of_v<Tensor, T>) {
    on_setting(tree.defined());
    if (tree.defined()) on_leaf(tree);
  } else if constexpr (requires(T& owner) { owner.fields(); }) {
    std::apply(descend, const_cast<T&>(tree).fields());  // one fields() serves const trees too
  } else if constexpr (Setting<T>) {
    on_setting(tree);
  } else if constexpr (requires { tree.has_value(); }) {
    on_setting(tree.has_value());
    if (tree) descend(*tree);
  } else if constexpr (requires { tree.end() - tree.begin(); }) {
    on_setting(tree.end() - tree.begin());
    for (auto&& element : tree) descend(element);
  } else if constexpr (requires { std::tuple_size<T>::value; }) {
    std::apply(descend, tree);
  } else {
    static_assert(std::is_aggregate_v<T> && std::is_default_constructible_v<T>,
                  "A member of this tree cannot be searched for tensors. Make it a plain struct "
                  "whose members are default-constructible, or give it a fields() method.");
    if constexpr (std::is_aggregate_v<T> && std::is_default_constructible_v<T>) {
      std::apply(descend, boost::pfr::structure_tie(tree));
    }
  }
}

template <class Tree, class OnLeaf>
void for_each_leaf(Tree& tree, const OnLeaf& on_leaf) {
  walk(tree, on_leaf, [](const auto& /*setting*/) {});
}

template <class Leaf>
bool is_parameter(const Leaf& leaf) {
  return std::is_same_v<Leaf, Tensor> && is_floating(leaf.dtype());
}

// The leaves that are differentiated and trained, in order.
template <class Tree>
Tensors parameters(const Tree& tree) {
  Tensors found;
  for_each_leaf(tree, [&](const auto& leaf) {
    if (is_parameter(leaf)) found.push_back(leaf);
  });
  return found;
}

// Replaces each parameter by change(parameter, its number).
template <class Tree, class Change>
void update_parameters(Tree& tree, const Change& change) {
  std::size_t number = 0;
  for_each_leaf(tree, [&](auto& leaf) {
    if (is_parameter(leaf)) leaf = change(static_cast<const Tensor&>(leaf), number++);
  });
}

template <class Tree>
Tree with_parameters(Tree tree, const Tensors& values) {
  update_parameters(tree, [&](const Tensor&, std::size_t number) { return values.at(number); });
  return tree;
}

// A tree's parameters end to end in one vector, and back again.
Tensor join(const Tensors& tensors);
Tensors split_like(const Tensor& joined, const Tensors& like);

template <class Tree>
Tensor flatten_parameters(const Tree& tree) {
  return join(parameters(tree));
}

template <class Tree>
Tree unflatten_parameters(const Tensor& joined, const Tree& like) {
  return with_parameters(like, split_like(joined, parameters(like)));
}

}  // namespace reel
