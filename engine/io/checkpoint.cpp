#include <algorithm>
#include <cmath>
#include <reel/engine/error.hpp>
#include <reel/engine/io/checkpoint.hpp>
#include <reel/engine/ops/arithmetic.hpp>
#include <reel/engine/ops/creation.hpp>
#include <reel/engine/ops/reductions.hpp>

namespace reel {
namespace {

constexpr const char* own_prefix = "reel.";
constexpr std::string_view setting_prefix = "reel.setting.";
constexpr const char* version_key = "reel.format";
constexpr std::string_view version = "1";

std::string shown(const std::string& name) { return name.empty() ? "value" : name; }
std::string setting_key(const std::string& name) {
  return std::string(setting_prefix) + shown(name);
}

Metadata users_part(Metadata metadata) {
  std::erase_if(metadata, [](const auto& entry) { return entry.first.starts_with(own_prefix); });
  return metadata;
}

// A number that tells one activation from another; 0 if the function takes no such input.
double fingerprint(Tensor (*function)(const Tensor&)) {
  try {
    const double value =
        function ? sum(function(matrix({{-1.25, 0.5, 7}})) * tensor({3, 2, 1})).item() : 0;
    return std::isfinite(value) ? value : 0;
  } catch (const Error&) {
    return 0;
  }
}

}  // namespace

// The signature ends in "...specimen<Line>.Line::slope); ...]" or "...specimen.slope]".
std::string member_in_signature(std::string_view signature) {
  signature = signature.substr(0, std::min(signature.find(';'), signature.rfind(']')));
  signature = signature.substr(0, signature.find_last_not_of(")_") + 1);
  return std::string(signature.substr(signature.find_last_of(":.") + 1));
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
    fail(path, "has format version {}, but this Reel reads version {}.", metadata_[version_key],
         version);
  }
  metadata_.erase(version_key);
}

std::string Checkpoint::joined(const std::string& name, const std::string& member) {
  return name.empty() ? member : name + "." + member;
}

void Checkpoint::mismatch(const std::string& name, const std::string& how) {
  mismatches_.push_back(fmt::format("'{}' {}", shown(name), how));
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

void Checkpoint::visit_text(const std::string& name, std::string& text) {
  if (!is_loading_) {
    metadata_[setting_key(name)] = text;
  } else if (const auto entry = metadata_.extract(setting_key(name))) {
    text = entry.mapped();
  } else if (has_settings_) {
    mismatch(name, "is not in the file");
  }
}

// A function cannot be saved, but weights under the wrong one would give wrong results in silence.
void Checkpoint::visit_function(const std::string& name, Function function) {
  const double here = fingerprint(function);
  double saved = here;
  visit_number(name, saved);
  if (std::abs(saved - here) > 1e-6 * (1 + std::abs(here))) {
    mismatch(name, "was another function when it was saved; set it before loading");
  }
}

void Checkpoint::visit_shape(const std::string& name, Shape& shape) {
  std::vector<Index> lengths;
  if (!is_loading_ || !has_settings_) lengths.assign(shape.begin(), shape.end());
  visit(name, lengths);
  shape = {};
  for (const Index length : lengths) shape.push_back(length);
}

Index Checkpoint::visit_length(const std::string& name, Index length, bool can_grow) {
  Index saved = length;
  visit_number(name + "#length", saved);
  const Index most = std::ssize(tensors_) + std::ssize(metadata_) + 1;
  if (saved == length || (can_grow && saved > 0 && saved <= most)) return saved;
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
  if (mismatches_.empty()) return users_part(metadata_);

  constexpr std::size_t most = 8;
  std::string list;
  for (std::size_t line = 0; line < std::min(mismatches_.size(), most); ++line) {
    list += "\n  " + mismatches_[line];
  }
  if (mismatches_.size() > most) list += fmt::format("\n  and {} more", mismatches_.size() - most);
  fail(path_, "does not match the model that it is loaded into:{}", list);
}

Metadata saved_metadata(const std::string& path) {
  return users_part(read_safetensors(path).metadata);
}

}  // namespace reel
