// The file is the header's length in 8 bytes, a JSON header, and the tensors' bytes with no gaps:
// {"weight": {"dtype": "F32", "shape": [2, 3], "data_offsets": [0, 24]}, "__metadata__": {...}}
#include <algorithm>
#include <bit>
#include <nlohmann/json.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/io/safetensors.hpp>
#include <reel/engine/io/stored.hpp>
#include <reel/engine/ops/views.hpp>

namespace reel {
namespace {

using Json = nlohmann::json;

constexpr const char* metadata_key = "__metadata__";
constexpr Index length_bytes = 8;
constexpr Index longest_header = 100'000'000;

struct TypeName {
  std::string_view name;
  StoredType type;
};
constexpr auto type_names = std::to_array<TypeName>({{"F64", {'f', 8}},
                                                     {"F32", {'f', 4}},
                                                     {"F16", {'f', 2}},
                                                     {"BF16", {'h', 2}},
                                                     {"I64", {'i', 8}},
                                                     {"I32", {'i', 4}},
                                                     {"I16", {'i', 2}},
                                                     {"I8", {'i', 1}},
                                                     {"U64", {'u', 8}},
                                                     {"U32", {'u', 4}},
                                                     {"U16", {'u', 2}},
                                                     {"U8", {'u', 1}},
                                                     {"BOOL", {'b', 1}}});

struct Entry {
  std::string name;
  StoredType type;
  std::vector<Index> lengths;
  std::pair<Index, Index> range;
};

Entry read_entry(const InputFile& file, const std::string& name, const Json& fields) {
  const auto dtype = fields.at("dtype").get<std::string>();
  const auto* known = std::ranges::find(type_names, dtype, &TypeName::name);
  if (known == type_names.end()) {
    fail(file.name(), "'{}' has type {}, which is not supported.", name, dtype);
  }
  return {name, known->type, fields.at("shape").get<std::vector<Index>>(),
          fields.at("data_offsets").get<std::pair<Index, Index>>()};
}

}  // namespace

Safetensors read_safetensors(const std::string& path) {
  const InputFile file(path);
  if (file.read(length_bytes, 1) != "{") fail(file.name(), "is not a safetensors file.");
  Index length = 0;
  file.read_into(&length, 0, length_bytes);
  if (length < 0 || length > std::min(longest_header, file.size() - length_bytes)) {
    fail(file.name(), "the file is cut short or damaged: its header claims {} bytes.", length);
  }

  Safetensors contents;
  std::vector<Entry> entries;
  try {
    const Json header = Json::parse(file.read(length_bytes, length));
    for (const auto& item : header.items()) {
      if (item.key() != metadata_key) {
        entries.push_back(read_entry(file, item.key(), item.value()));
      } else if (!item.value().is_null()) {
        contents.metadata = item.value().get<Metadata>();
      }
    }
  } catch (const Json::exception& error) {
    fail(file.name(), "the file's header is damaged: {}", error.what());
  }

  std::ranges::sort(entries, {}, &Entry::range);
  const Index start = length_bytes + length;
  Index end = 0;
  for (const auto& [name, type, lengths, range] : entries) {
    if (range.first != end || range.second < end ||
        range.second - end != stored_bytes(file, type, lengths)) {
      fail(file.name(), "the file is damaged: the place of '{}' does not fit its shape.", name);
    }
    contents.tensors.push_back({name, read_stored(file, start + end, type, lengths)});
    end = range.second;
  }
  if (start + end != file.size()) {
    fail(file.name(), "the file is damaged: {} bytes belong to no tensor.",
         file.size() - start - end);
  }
  return contents;
}

void write_safetensors(const std::string& path, const Safetensors& contents) {
  require_distinct_names("write_safetensors", contents.tensors);
  NamedTensors tensors = contents.tensors;  // widest first, so that each is aligned to its type
  std::ranges::sort(tensors, {}, [](const NamedTensor& entry) {
    return std::pair(-size_of(entry.tensor.dtype()), std::string_view(entry.name));
  });

  Json header = Json::object();
  if (!contents.metadata.empty()) header[metadata_key] = contents.metadata;
  std::vector<std::string_view> parts(2);
  Index end = 0;
  for (auto& [name, tensor] : tensors) {
    if (name == metadata_key) fail("write_safetensors", "the name {} is reserved.", name);
    tensor = dense(tensor);
    parts.push_back(bytes_of(tensor));
    Json& entry = header[name];
    entry["dtype"] =
        std::ranges::find(type_names, stored_type(tensor.dtype()), &TypeName::type)->name;
    entry["shape"] = std::vector<Index>(tensor.shape().begin(), tensor.shape().end());
    entry["data_offsets"] = std::pair(end, end + tensor.type().bytes());
    end += tensor.type().bytes();
  }

  std::string text;
  try {
    text = header.dump();
  } catch (const Json::exception& error) {
    fail("write_safetensors", "needs names and metadata in UTF-8: {}", error.what());
  }
  text.append(7 - (text.size() + 7) % 8, ' ');
  const auto length = std::bit_cast<std::array<char, length_bytes>>(std::ssize(text));
  parts[0] = {length.data(), length.size()};
  parts[1] = text;
  write_file(path, parts);
}

}  // namespace reel
