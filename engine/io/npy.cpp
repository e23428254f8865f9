// A .npy file is a magic word, a version, the length of a header, the header, and the numbers. The
// header is a Python dictionary: {'descr': '<f8', 'fortran_order': False, 'shape': (2, 3), }
#include <algorithm>
#include <charconv>
#include <map>
#include <reel/engine/error.hpp>
#include <reel/engine/io/npy.hpp>
#include <reel/engine/io/stored.hpp>
#include <reel/engine/ops/views.hpp>

namespace reel {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr Index longest_header = 1 << 20;

struct Header {
  const InputFile& file;
  std::string text;  // without spaces, and with one kind of quote

  [[noreturn]] void fail_damaged(std::string_view key) const {
    fail(file.name(), "the file is damaged: its header has no valid '{}'.", key);
  }

  // The rest of the header, from this key's value on.
  std::string_view after(std::string_view key) const {
    const std::string label = fmt::format("'{}':", key);
    const std::size_t start = text.find(label);
    if (start == std::string::npos) fail_damaged(key);
    return std::string_view(text).substr(start + label.size());
  }

  StoredType type() const {
    std::string_view code = after("descr");
    if (code.starts_with('[')) {
      fail(file.name(),
           "holds a structured array, which is not supported. Save its fields with numpy.savez.");
    }
    code = code.substr(0, code.find('\'', 1));
    if (code.size() < 3 || code[0] != '\'') fail_damaged("descr");
    for (const std::string_view known :
         {"b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"}) {
      if (code.substr(2) != known || code.find_first_of("<>|=") != 1) continue;
      return {known[0], known[1] - '0', code[1] == '>'};
    }
    const std::map<char, std::string> kinds = {{'c', "complex numbers"},
                                               {'O', "Python objects"},
                                               {'U', "text"},
                                               {'S', "text"},
                                               {'M', "dates"},
                                               {'m', "durations"},
                                               {'f', "long doubles"},
                                               {'V', "raw bytes"}};
    if (!kinds.contains(code[2])) fail_damaged("descr");
    fail(file.name(), "holds {} ({:.20}'), but only bool, integer and float arrays are supported.",
         kinds.at(code[2]), code);
  }

  bool is_fortran_order() const {
    const std::string_view value = after("fortran_order");
    if (!value.starts_with("True") && !value.starts_with("False")) fail_damaged("fortran_order");
    return value.starts_with("True");
  }

  std::vector<Index> lengths() const {
    std::string_view rest = after("shape");
    if (!rest.starts_with('(')) fail_damaged("shape");
    std::vector<Index> found;
    for (rest.remove_prefix(1); !rest.starts_with(')');) {
      const auto [end, error] = std::from_chars(rest.begin(), rest.end(), found.emplace_back());
      if (error != std::errc{}) fail_damaged("shape");
      rest = {end, rest.end()};
      if (rest.starts_with('L')) rest.remove_prefix(1);  // Python 2's long integers
      if (rest.starts_with(',')) rest.remove_prefix(1);
    }
    return found;
  }
};

}  // namespace

bool is_npy(const InputFile& file) { return file.read(0, std::ssize(magic)) == magic; }

Tensor read_npy(const std::string& path) { return read_npy(InputFile(path)); }

Tensor read_npy(const InputFile& file) {
  if (!is_npy(file)) {
    fail(file.name(), "is not a .npy file.{}", is_zip(file) ? " Is it a .npz file?" : "");
  }
  Index version = 0;
  file.read_into(&version, 6, 1);
  if (version < 1 || version > 3) fail(file.name(), "has the unknown .npy version {}.", version);
  const Index start = version == 1 ? 10 : 12;
  Index length = 0;
  file.read_into(&length, 8, start - 8);
  if (length > longest_header) {
    fail(file.name(), "the file is damaged: its header is past the limit of 1 MiB.");
  }

  Header header{file, std::string(length, '\0')};
  file.read_into(header.text.data(), start, length);
  std::erase(header.text, ' ');
  std::ranges::replace(header.text, '"', '\'');
  const StoredType type = header.type();
  std::vector<Index> lengths = header.lengths();
  if (const Index extra = file.size() - start - length - stored_bytes(file, type, lengths);
      extra > 0) {
    fail(file.name(),
         "has {} bytes after its array. Is it damaged, or were several arrays saved to it?", extra);
  }
  if (!header.is_fortran_order()) return read_stored(file, start + length, type, lengths);

  std::ranges::reverse(lengths);
  Shape backwards;
  for (Index axis = std::ssize(lengths) - 1; axis >= 0; --axis) backwards.push_back(axis);
  return dense(permute(read_stored(file, start + length, type, lengths), backwards));
}

std::string npy_header(const Type& type) {
  const StoredType stored = stored_type(type.dtype);
  std::string lengths;
  for (const Index length : type.shape) lengths += fmt::format("{}, ", length);
  std::string text = fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({}), }}",
                                 stored.bytes == 1 ? '|' : '<', stored.kind, stored.bytes, lengths);
  text.append(63 - (10 + text.size()) % 64, ' ');  // the numbers start at a multiple of 64
  text += '\n';
  const std::string version_and_length = {1, 0, static_cast<char>(text.size() % 256),
                                          static_cast<char>(text.size() / 256)};
  return std::string(magic) + version_and_length + text;
}

void write_npy(const std::string& path, const Tensor& tensor) {
  const Tensor numbers = dense(tensor);
  const std::string header = npy_header(numbers.type());
  write_file(path, std::array<std::string_view, 2>{header, bytes_of(numbers)});
}

}  // namespace reel
