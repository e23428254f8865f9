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
constexpr Index most_header_items = 2'000'000;  // a tensor takes about six
constexpr Index deepest_header = 8;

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

void require_header_length(std::string_view path, Index length) {
  if (length <= longest_header) return;
  fail(path, "the header has {} bytes, and the limit is {}.", length, longest_header);
}

// Parsed, each item takes fifty times the room that it may have in the text.
void require_header_limits(std::string_view path, std::string_view header) {
  Index depth = 0;
  Index items = 0;
  bool is_quoted = false;
  for (std::size_t at = 0; at < header.size(); ++at) {
    const char letter = header[at];
    if (letter == '\\') ++at;
    if (letter == '"') is_quoted = !is_quoted;
    if (is_quoted) continue;
    const bool opens = letter == '[' || letter == '{';
    if (opens) ++depth;
    if (letter == ']' || letter == '}') --depth;
    if (opens || letter == ',') ++items;
    if (depth > deepest_header) fail(path, "the header nests more than {} deep.", deepest_header);
    if (items > most_header_items) {
      fail(path, "the header is past its limit of {} items.", most_header_items);
    }
  }
}

std::vector<Index> whole_numbers(const InputFile& file, const std::string& name, const Json& list) {
  if (!list.is_array() || !std::all_of(list.begin(), list.end(), [](const Json& number) {
        return number.is_number_unsigned();
      })) {
    fail(file.name(), "the file is damaged: '{}' has a size that is no whole number.", name);
  }
  return list.get<std::vector<Index>>();
}

Entry read_entry(const InputFile& file, const std::string& name, const Json& fields) {
  const auto dtype = fields.at("dtype").get<std::string>();
  const auto* known = std::ranges::find(type_names, dtype, &TypeName::name);
  if (known == type_names.end()) {
    fail(file.name(), "'{}' has type {}, which is not supported.", name, dtype);
  }
  const std::vector<Index> range = whole_numbers(file, name, fields.at("data_offsets"));
  if (range.size() != 2) fail(file.name(), "the file is damaged: '{}' needs two offsets.", name);
  return {name, known->type, whole_numbers(file, name, fields.at("shape")), {range[0], range[1]}};
}

}  // namespace

Safetensors read_safetensors(const std::string& path) {
  const InputFile file(path);
  if (file.read(length_bytes, 1) != "{") fail(file.name(), "is not a safetensors file.");
  Index length = 0;
  file.read_into(&length, 0, length_bytes);
  if (length < 0 || length > file.size() - length_bytes) {
    fail(file.name(), "the file is cut short or damaged: its header claims {} bytes.", length);
  }
  require_header_length(file.name(), length);
  const std::string text = file.read(length_bytes, length);
  require_header_limits(file.name(), text);

  Safetensors contents;
  std::vector<Entry> entries;
  try {
    const Json header = Json::parse(text);
    for (const auto& item : header.items()) {
      if (item.key() != metadata_key) {
        entries.push_back(read_entry(file, item.key(), item.value()));
      } else if (!item.value().is_null()) {
        contents.metadata = item.value().get<Metadata>();
      }
    }
  } catch (const Json::exception& error) {
    fail(file.name(), "the file's header is damaged: {:.300}", error.what());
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
  require_header_length(path, std::ssize(text));  // what cannot be read must not replace a file
  require_header_limits(path, text);
  const auto length = std::bit_cast<std::array<char, length_bytes>>(std::ssize(text));
  parts[0] = {length.data(), length.size()};
  parts[1] = text;
  write_file(path, parts);
}

}  // namespace reel
