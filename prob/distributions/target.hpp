// What every inference method works on: a log density over one vector of free real numbers.
// `make_target` derives it from a log density over any tree, adding the Jacobians of constrained
// members and taking names from the struct's members.
#pragma once

#include <functional>
#include <reel/engine/io/member_names.hpp>
#include <reel/prob/distributions/constrained.hpp>

namespace reel::prob {

struct Quantity {
  std::string name;
  Tensor value;
};
using Quantities = std::vector<Quantity>;

// A name for each element in row-major order, counting from 1: "mu", "z[1]", "m[1,2]".
std::vector<std::string> element_names(const Quantities& quantities);

// All the elements in that order, as one float64 vector.
Tensor join_values(const Quantities& quantities);

struct Target {
  Tensor start;                          // a free float64 vector
  std::vector<std::string> coordinates;  // the name of each of its elements, for messages
  std::function<Tensor(const Tensor& free)> log_density;     // one number, with the Jacobians
  std::function<Quantities(const Tensor& free)> quantities;  // what to report at that point

  Index size() const { return start.size(); }
};

// Calls visit(name, parameter) for each Tensor and Constrained member that `parameters` counts.
template <class Tree, class Visit>
void for_each_named(const Tree& tree, const Visit& visit, const std::string& name = "") {
  const auto descend = [&](const auto& member, const std::string& part) {
    for_each_named(member, visit, name.empty() ? part : name + "." + part);
  };
  if constexpr (IsConstrained<Tree>) {
    if (tree.free.defined()) visit(name.empty() ? "x" : name, tree);
  } else if constexpr (std::is_base_of_v<Tensor, Tree>) {
    if (tree.defined() && is_parameter(tree)) visit(name.empty() ? "x" : name, tree);
  } else if constexpr (Setting<Tree>) {
    return;
  } else if constexpr (requires { tree.has_value(); }) {
    if (tree) for_each_named(*tree, visit, name);
  } else if constexpr (requires { tree.end() - tree.begin(); }) {
    for (Index position = 0; const auto& element : tree)
      descend(element, std::to_string(++position));
  } else if constexpr (requires { std::tuple_size<Tree>::value; }) {
    Index position = 0;
    std::apply([&](auto&... items) { (descend(items, std::to_string(++position)), ...); }, tree);
  } else {
    const auto members = members_of(const_cast<Tree&>(tree));
    [&]<std::size_t... position>(std::index_sequence<position...>) {
      (descend(std::get<position>(members), member_name<Tree, position>()), ...);
    }(std::make_index_sequence<std::tuple_size_v<decltype(members)>>{});
  }
}

// A tree's parameters with their names, as constrained values.
template <class Tree>
Quantities named_values(const Tree& tree) {
  Quantities found;
  for_each_named(tree, [&](const std::string& name, const auto& parameter) {
    found.push_back({name, value_of(parameter)});
  });
  return found;
}

// A density over the constrained values, turned into one over the free values.
template <class Tree>
Tensor with_jacobians(Tensor log_density, const Tree& tree) {
  for_each_named(tree, [&]<class T>(const std::string& /*name*/, const T& parameter) {
    if constexpr (IsConstrained<T>) log_density += parameter.log_jacobian();
  });
  return log_density;
}

Tensor as_log_density(const Tensor& value);  // checks that it is one number

// `log_joint` takes a tree like `start` and returns one number; it may capture its data. `derived`
// takes such a tree too, and returns further Quantities to report. The way back from a free vector
// to a tree is `unflatten_parameters(free, start)`.
template <class LogJoint, class Tree, class Derived>
Target make_target(LogJoint log_joint, const Tree& start, Derived derived) {
  Quantities free_parts;
  for_each_named(start, [&]<class T>(const std::string& name, const T& parameter) {
    free_parts.push_back({name, parameters(parameter)[0]});
  });
  const auto log_density = [start, log_joint = std::move(log_joint)](const Tensor& free) {
    const Tree tree = unflatten_parameters(free, start);
    return with_jacobians(as_log_density(log_joint(tree)), tree);
  };
  const auto quantities = [start, derived = std::move(derived)](const Tensor& free) {
    const Tree tree = unflatten_parameters(free, start);
    Quantities all = named_values(tree);
    for (const Quantity& quantity : derived(tree)) all.push_back(quantity);
    return all;
  };
  return {join_values(free_parts), element_names(free_parts), log_density, quantities};
}

template <class LogJoint, class Tree>
Target make_target(LogJoint log_joint, const Tree& start) {
  return make_target(std::move(log_joint), start,
                     [](const Tree& /*tree*/) { return Quantities{}; });
}

}  // namespace reel::prob
