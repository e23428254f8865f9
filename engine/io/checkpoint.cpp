#include <algorithm>
#include <cmath>
#include <reel/engine/error.hpp>
#include <reel/engine/io/checkpoint.hpp>
#include <reel/engine/ops.hpp>

namespace reel {
namespace {

constexpr const char* own_prefix = "reel.";
constexpr std::string_view setting_prefix = "reel.setting.";
constexpr const char* version_key = "reel.format";
constexpr std::string_view version = "1";  // docs/files.md says how to add one
constexpr std::string_view unnamed = "unnamed ";
constexpr Index deepest_nesting = 200;

std::string shown(const std::string& name) { return name.empty() ? "value" : name; }
std::string setting_key(const std::string& name) {
  return std::string(setting_prefix) + shown(name);
}

Metadata users_part(Metadata metadata) {
  std::erase_if(metadata, [](const auto& entry) { return entry.first.starts_with(own_prefix); });
  return metadata;
}

// A number that tells one activation from another; 0 for any other kind of function.
double fingerprint(AnyFunction function) {
  using Activation = Tensor (*)(const Tensor&);
  if (function.type != typeid(Activation) || !function.address) return 0;
  try {
    const Tensor x = matrix({{-7, -1.25, -0.1, 0.5, 2, 30}});
    const Tensor y = flatten(reinterpret_cast<Activation>(function.address)(x));
    return sum(asinh(where(is_finite(y), y, 0)) * (1 + arange(y.size()))).item();
  } catch (const Error&) {
    return 0;
  }
}

template <class Number>
std::optional<Number> number_of_unnamed(std::string_view text) {
  if (!text.starts_with(unnamed)) return {};
  Number number = 0;
  const auto [end, error] = std::from_chars(text.begin() + unnamed.size(), text.end(), number);
  if (error != std::errc{} || end != text.end()) return {};
  return number;
}

}  // namespace

// The signature ends in "...specimen<Line>.Line::slope); ...]", "...specimen.slope]",
// "...Kind::linear]" or, for a value with no name, "...(Kind)7]".
std::string member_in_signature(std::string_view signature) {
  signature = signature.substr(0, std::min(signature.find(';'), signature.rfind(']')));
  signature = signature.substr(0, signature.find_last_not_of(")_") + 1);
  const std::string name(signature.substr(signature.find_last_of(":. )") + 1));
  return name.find_first_not_of("0123456789") == std::string::npos ? "" : name;
}

Checkpoint::Checkpoint(const Metadata& metadata) : metadata_(metadata) {
  if (users_part(metadata) != metadata) {
    fail("save", "metadata keys that start with '{}' are reserved.", own_prefix);
  }
  metadata_.emplace(version_key, version);
}

Checkpoint::Checkpoint(const std::string& path) : is_loading_(true), path_(path) {
  Safetensors contents = read_safetensors(path);
  for (const auto& [name, tensor] : contents.tensors) tensors_[name] = tensor;
  metadata_ = std::move(contents.metadata);
  has_settings_ = metadata_.contains(version_key);
  if (has_settings_ && metadata_[version_key] != version) {
    fail(path, "has format version {:.20}, but this Reel reads version {}. Use a later Reel.",
         metadata_[version_key], version);
  }
  metadata_.erase(version_key);
  room_ = std::ssize(tensors_) + std::ssize(metadata_) + 1;
}

std::string Checkpoint::joined(const std::string& name, const std::string& member) {
  return name.empty() ? member : name + "." + member;
}

void Checkpoint::mismatch(const std::string& name, const std::string& how) {
  mismatches_.push_back(fmt::format("'{:.200}' {}", shown(name), how));
  if (mismatches_.size() == 1000) fail_mismatched();
}

void Checkpoint::fail_mismatched() const {
  constexpr std::size_t most = 8;
  std::string list;
  for (std::size_t line = 0; line < std::min(mismatches_.size(), most); ++line) {
    list += "\n  " + mismatches_[line];
  }
  if (mismatches_.size() > most) list += "\n  and more";
  fail(path_, "does not match the model that it is loaded into:{}", list);
}

void Checkpoint::visit_tensor(const std::string& name, Tensor& tensor) {
  if (!is_loading_) {
    if (!tensor.defined()) {
      metadata_[setting_key(name)] = "undefined";
    } else if (!tensors_.emplace(shown(name), tensor).second) {
      fail("save", "two members are named '{}'.", name);
    }
    return;
  }
  const auto entry = tensors_.extract(shown(name));
  if (!entry) {
    const bool may_be_absent = !has_settings_ || metadata_.erase(setting_key(name)) > 0;
    if (tensor.defined() || !may_be_absent) mismatch(name, "is not in the file");
    return;
  }
  const Tensor& saved = entry.mapped();
  if (!tensor.defined()) {
    tensor = saved;
  } else if (saved.shape() == tensor.shape() &&
             is_floating(saved.dtype()) == is_floating(tensor.dtype())) {
    tensor = cast(saved, tensor.dtype());
  } else {
    mismatch(name, fmt::format("is {} in the file but {} here", to_string(saved.type()),
                               to_string(tensor.type())));
  }
}

bool Checkpoint::visit_text(const std::string& name, std::string& text) {
  if (!is_loading_) {
    if (!metadata_.emplace(setting_key(name), text).second) {
      fail("save", "two members are named '{}'.", name);
    }
  } else if (const auto entry = metadata_.extract(setting_key(name))) {
    text = entry.mapped();
    return true;
  } else if (has_settings_) {
    mismatch(name, "is not in the file");
  }
  return false;
}

// A function with no name must be set before loading. Weights under the wrong one would give wrong
// results in silence, so its values are checked.
AnyFunction Checkpoint::visit_function(const std::string& name, AnyFunction function) {
  std::string text = function.address ? function_name(function) : "none";
  if (text.empty()) text = fmt::format("{}{}", unnamed, fingerprint(function));
  if (!visit_text(name, text) || find_function(text, function)) return function;
  const std::optional<double> saved = number_of_unnamed<double>(text);
  if (text == "none") {
    function.address = nullptr;
  } else if (!saved) {
    mismatch(name,
             fmt::format("is the function '{:.30}'; call name_function before loading", text));
  } else if (!function.address ||
             !(std::abs(*saved - fingerprint(function)) <= 1e-6 * (1 + std::abs(*saved)))) {
    mismatch(name,
             "was another function, with no name; set it before loading, or call name_function "
             "before saving");
  }
  return function;
}

// By name, so that an enum can gain values or change their order.
Index Checkpoint::visit_enum(const std::string& name, Index value,
                             const std::vector<std::string_view>& signatures) {
  const bool is_listed = value >= 0 && value < std::ssize(signatures);
  std::string text = is_listed ? member_in_signature(signatures[value]) : "";
  if (text.empty()) text = fmt::format("{}{}", unnamed, value);
  if (!visit_text(name, text)) return value;
  const auto named = std::ranges::find(signatures, text, member_in_signature);
  if (named != signatures.end() && !text.empty()) return named - signatures.begin();
  if (const auto number = number_of_unnamed<Index>(text)) return *number;
  mismatch(name, fmt::format("is '{:.30}' in the file, which is none of its values here", text));
  return value;
}

void Checkpoint::visit_shape(const std::string& name, Shape& shape) {
  std::vector<Index> lengths(shape.begin(), shape.end());
  visit_numbers(name, lengths);
  if (lengths.size() > Shape::max_rank) return mismatch(name, "has too many axes in the file");
  shape = {};
  for (const Index length : lengths) shape.push_back(length);
}

Index Checkpoint::visit_length(const std::string& name, const char* key, Index length,
                               bool can_grow) {
  if (std::ranges::count(name, '.') >= deepest_nesting) {
    fail(is_loading_ ? path_ : "save", "members may nest {} deep, and '{:.60}...' goes further.",
         deepest_nesting, name);
  }
  Index saved = length;
  visit_number(name + key, saved);
  if (saved == length) return saved;
  if (can_grow && saved > 0 && saved <= room_) {
    room_ -= saved;
    return saved;
  }
  mismatch(name, fmt::format("has length {} in the file but {} here", saved, length));
  return length;
}

void Checkpoint::write(const std::string& path) {
  NamedTensors named;
  for (const auto& [name, tensor] : tensors_) named.push_back({name, tensor});
  write_safetensors(path, {named, metadata_});
}

Metadata Checkpoint::finish_loading() {
  for (const auto& entry : tensors_) mismatch(entry.first, "is only in the file");
  for (const auto& [key, value] : metadata_) {
    if (key.starts_with(setting_prefix))
      mismatch(key.substr(setting_prefix.size()), "is only in the file");
  }
  if (!mismatches_.empty()) fail_mismatched();
  return users_part(metadata_);
}

Metadata saved_metadata(const std::string& path) {
  return users_part(read_safetensors(path).metadata);
}

}  // namespace reel
