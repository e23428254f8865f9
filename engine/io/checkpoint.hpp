// Saves any tree as a safetensors file, with each tensor under the path of its member:
//
//   save("model.safetensors", model);   // hidden.weight, hidden.bias, layers.0.weight, ...
//   load("model.safetensors", model);
//
// Settings (numbers, strings, shapes, and enums and functions by name) and the lengths of vectors
// go into the metadata, so a default-constructed tree can be loaded. Declare fields() constexpr, or
// its members are numbered.
#pragma once

#include <charconv>
#include <reel/engine/io/function_names.hpp>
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
  static std::string joined(const std::string& name, const std::string& member);
  void visit_tensor(const std::string& name, Tensor& tensor);
  bool visit_text(const std::string& name, std::string& text);  // true if taken from the file
  AnyFunction visit_function(const std::string& name, AnyFunction function);
  Index visit_enum(const std::string& name, Index value,
                   const std::vector<std::string_view>& signatures);
  void visit_shape(const std::string& name, Shape& shape);
  Index visit_length(const std::string& name, const char* key, Index length, bool can_grow);

  template <class T>
  void visit_numbers(const std::string& name, std::vector<T>& numbers);
  template <class T>
  void visit_number(const std::string& name, T& number) {
    std::vector<T> one{number};
    visit_numbers(name, one);
    if (one.size() != 1) return mismatch(name, "is not one number in the file");
    number = one[0];
  }

  void mismatch(const std::string& name, const std::string& how);
  [[noreturn]] void fail_mismatched() const;

  bool is_loading_ = false;
  bool has_settings_ = true;  // a file from another library has only tensors
  std::string path_;
  std::map<std::string, Tensor> tensors_;
  Metadata metadata_;
  Index room_ = 0;  // for new elements: each has at least one entry of its own in the file
  std::vector<std::string> mismatches_;
};

// As one text, with spaces between them.
template <class T>
void Checkpoint::visit_numbers(const std::string& name, std::vector<T>& numbers) {
  std::string text;
  for (const T number : numbers) {
    std::array<char, 64> digits{};
    if (!text.empty()) text += ' ';
    text.append(digits.data(), std::to_chars(digits.data(), &digits.back(), +number).ptr);
  }
  if (!visit_text(name, text)) return;
  std::vector<T> saved;
  const char* const end = text.data() + text.size();
  for (const char* at = text.data(); at < end;) {
    auto value = +T{};  // no bool or char
    const auto [next, error] = std::from_chars(at, end, value);
    const bool fits = !std::is_integral_v<T> || +static_cast<T>(value) == value;
    if (error != std::errc{} || !fits || (next != end && *next != ' ')) {
      return mismatch(name, "is '" + text.substr(at - text.data(), 30) + "' in the file");
    }
    saved.push_back(static_cast<T>(value));
    at = next == end ? end : next + 1;
  }
  numbers = std::move(saved);
}

template <class T>
concept ListOfNumbers = std::is_arithmetic_v<typename T::value_type> &&
                        std::is_same_v<T, std::vector<typename T::value_type>>;

template <class T>
void Checkpoint::visit(const std::string& name, T& part) {
  if constexpr (std::is_base_of_v<Tensor, T>) {
    visit_tensor(name, part);
  } else if constexpr (std::is_same_v<T, std::string>) {
    visit_text(name, part);
  } else if constexpr (std::is_same_v<T, Shape>) {
    visit_shape(name, part);
  } else if constexpr (std::is_function_v<std::remove_pointer_t<T>>) {
    part = reinterpret_cast<T>(visit_function(name, part).address);
  } else if constexpr (std::is_enum_v<T>) {
    part = static_cast<T>(visit_enum(name, static_cast<Index>(part), enum_signatures<T>()));
  } else if constexpr (std::is_arithmetic_v<T>) {
    visit_number(name, part);
  } else if constexpr (ListOfNumbers<T>) {
    visit_numbers(name, part);
  } else if constexpr (std::is_empty_v<T>) {
    return;
  } else if constexpr (requires { part.has_value(); } && !requires { part.fields(); }) {
    if (visit_length(name, "#present", part.has_value(), !part) > 0 && !part) part.emplace();
    if (part) visit(name, *part);
  } else if constexpr (requires { part.end() - part.begin(); } && !requires { part.fields(); }) {
    constexpr bool can_grow = requires {
      part.resize(0);
      requires std::is_default_constructible_v<typename T::value_type>;
    };
    const Index length = visit_length(name, "#length", std::ssize(part), can_grow && part.empty());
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
