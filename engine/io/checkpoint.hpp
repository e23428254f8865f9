// Saves any tree as a safetensors file, with each tensor under the path of its member:
//
//   save("model.safetensors", model);   // hidden.weight, hidden.bias, layers.0.weight, ...
//   load("model.safetensors", model);
//
// Settings (numbers, enums, strings, shapes) and the lengths of vectors go into the metadata, so a
// default-constructed tree can be loaded. Declare fields() constexpr, or its members are numbered.
#pragma once

#include <charconv>
#include <reel/engine/io/member_names.hpp>
#include <reel/engine/io/safetensors.hpp>
#include <reel/engine/tree.hpp>

namespace reel {

// One visit to each part of a tree serves both directions: it is put in the file, or taken from it.
class Checkpoint {
 public:
  explicit Checkpoint(const Metadata& metadata);  // for saving
  explicit Checkpoint(const std::string& path);   // for loading

  template <class T>
  void visit(const std::string& name, T& part);

  void write(const std::string& path);
  Metadata finish_loading();  // throws if anything did not match

 private:
  using Function = Tensor (*)(const Tensor&);

  static std::string joined(const std::string& name, const std::string& member);
  void visit_tensor(const std::string& name, Tensor& tensor);
  void visit_text(const std::string& name, std::string& text);
  void visit_function(const std::string& name, Function function);
  void visit_shape(const std::string& name, Shape& shape);
  Index visit_length(const std::string& name, Index length, bool can_grow);

  template <class T>
  void visit_number(const std::string& name, T& number) {
    auto value = +number;  // no bool or char
    std::string text(64, '\0');
    text.resize(std::to_chars(text.data(), &text.back(), value).ptr - text.data());
    visit_text(name, text);
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc{} || *end != '\0') mismatch(name, "is '" + text + "' in the file");
    number = static_cast<T>(value);
  }
  void mismatch(const std::string& name, const std::string& how);

  bool is_loading_ = false;
  bool has_settings_ = true;  // a file from another library has only tensors
  std::string path_;
  std::map<std::string, Tensor> tensors_;
  Metadata metadata_;
  std::vector<std::string> mismatches_;
};

template <class T>
void Checkpoint::visit(const std::string& name, T& part) {
  if constexpr (std::is_base_of_v<Tensor, T>) {
    visit_tensor(name, part);
  } else if constexpr (std::is_same_v<T, std::string>) {
    visit_text(name, part);
  } else if constexpr (std::is_same_v<T, Shape>) {
    visit_shape(name, part);
  } else if constexpr (std::is_same_v<T, Function>) {
    visit_function(name, part);
  } else if constexpr (std::is_enum_v<T>) {
    auto number = static_cast<std::underlying_type_t<T>>(part);
    visit_number(name, number);
    part = static_cast<T>(number);
  } else if constexpr (std::is_arithmetic_v<T>) {
    visit_number(name, part);
  } else if constexpr (Setting<T>) {
    return;  // code, which a file cannot hold
  } else if constexpr (requires { part.has_value(); } && !requires { part.fields(); }) {
    if (visit_length(name, part.has_value(), !part) > 0 && !part) part.emplace();
    if (part) visit(name, *part);
  } else if constexpr (requires { part.end() - part.begin(); } && !requires { part.fields(); }) {
    constexpr bool can_grow = requires {
      part.resize(0);
      requires std::is_default_constructible_v<typename T::value_type>;
    };
    const Index length = visit_length(name, std::ssize(part), can_grow && part.empty());
    if constexpr (can_grow) part.resize(length);
    for (Index position = 0; auto& element : part)
      visit(joined(name, std::to_string(position++)), element);
  } else if constexpr (requires { std::tuple_size<T>::value; }) {
    Index position = 0;
    std::apply(
        [&](auto&... items) { (visit(joined(name, std::to_string(position++)), items), ...); },
        part);
  } else {
    const auto members = members_of(part);
    [&]<std::size_t... position>(std::index_sequence<position...>) {
      (visit(joined(name, member_name<T, position>()), std::get<position>(members)), ...);
    }(std::make_index_sequence<std::tuple_size_v<decltype(members)>>{});
  }
}

template <class Tree>
void save(const std::string& path, Tree tree, const Metadata& metadata = {}) {
  Checkpoint checkpoint(metadata);
  checkpoint.visit("", tree);
  checkpoint.write(path);
}

// Undefined tensors, empty vectors and all settings take what the file has. A tensor that is there
// must have the file's shape, and keeps its precision. Any mismatch is an error that names the
// member and leaves the tree as it was. Returns the metadata given to `save`.
template <class Tree>
Metadata load(const std::string& path, Tree& tree) {
  Checkpoint checkpoint(path);
  Tree loaded = tree;
  checkpoint.visit("", loaded);
  Metadata metadata = checkpoint.finish_loading();
  tree = std::move(loaded);
  return metadata;
}

// The metadata alone, for choosing which type to load.
Metadata saved_metadata(const std::string& path);

}  // namespace reel
