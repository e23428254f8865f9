#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <reel/engine/error.hpp>
#include <reel/engine/io/stored.hpp>

namespace reel {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr Index most_empty_places = Index{1} << 32;

// One sign bit, five of exponent and ten of fraction.
float from_float16(std::uint64_t bits) {
  const int exponent = static_cast<int>(bits >> 10 & 31);
  const auto fraction = static_cast<float>(bits & 1023);
  float size =
      exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  if (exponent == 31) size = fraction == 0 ? INFINITY : NAN;
  return bits >> 15 ? -size : size;
}

template <class T>
T from_bits(std::uint64_t bits, StoredType type, const InputFile& file) {
  if constexpr (std::is_same_v<T, bool>) {
    return bits != 0;
  } else if constexpr (std::is_same_v<T, double>) {
    return std::bit_cast<double>(bits);
  } else if constexpr (std::is_same_v<T, float>) {
    if (type.kind == 'f' && type.bytes == 2) return from_float16(bits);
    return std::bit_cast<float>(static_cast<std::uint32_t>(type.kind == 'h' ? bits << 16 : bits));
  } else {
    if (type.kind == 'u' && bits >> 63) fail(file.name(), "{} is too large for int64.", bits);
    const Index unused = type.kind == 'i' ? 64 - 8 * type.bytes : 0;  // shifting extends the sign
    return static_cast<Index>(bits << unused) >> unused;
  }
}

DType dtype_for(StoredType type) {
  if (type.kind == 'b') return DType::boolean;
  if (type.kind == 'i' || type.kind == 'u') return DType::int64;
  return type.bytes == 8 ? DType::float64 : DType::float32;
}

}  // namespace

StoredType stored_type(DType dtype) {
  if (dtype == DType::boolean) return {'b', 1};
  return {is_floating(dtype) ? 'f' : 'i', size_of(dtype)};
}

Index stored_bytes(const InputFile& file, StoredType type, const std::vector<Index>& lengths) {
  if (lengths.size() > Shape::max_rank) {
    fail(file.name(), "has an array of {} axes, and the limit is {}.", lengths.size(),
         Shape::max_rank);
  }
  Index bytes = type.bytes;
  for (const Index length : lengths) {
    if (length < 0 || __builtin_mul_overflow(bytes, std::max<Index>(length, 1), &bytes)) {
      fail(file.name(), "the file is damaged: an axis has length {}.", length);
    }
  }
  if (std::ranges::count(lengths, 0) == 0) return bytes;
  if (bytes / type.bytes > most_empty_places) {  // nothing else bounds them
    fail(file.name(), "has an empty array whose other axes have more than {} places.",
         most_empty_places);
  }
  return 0;
}

Tensor read_stored(const InputFile& file, Index offset, StoredType type,
                   const std::vector<Index>& lengths) {
  const Index bytes = stored_bytes(file, type, lengths);
  if (bytes > file.size() - offset) {
    fail(file.name(), "the file is cut short: an array needs {} bytes, and {} are left.", bytes,
         std::max<Index>(file.size() - offset, 0));
  }
  Shape shape;
  for (const Index length : lengths) shape.push_back(length);
  const DType dtype = dtype_for(type);
  return Tensor::filled({dtype, shape}, [&](const View& result) {
    if (type == stored_type(dtype) && type.kind != 'b') {
      return file.read_into(result.data, offset, bytes);
    }
    constexpr Index piece = 1 << 16;  // elements, so that the file is not held beside its numbers
    std::string stored;
    with_type(dtype, [&]<class T>(T) {
      for (Index element = 0, count = shape.elements(); element < count; ++element) {
        if (element % piece == 0) {
          stored = file.read(offset + element * type.bytes,
                             std::min(piece, count - element) * type.bytes);
        }
        char* first = stored.data() + element % piece * type.bytes;
        if (type.is_big_endian) std::reverse(first, first + type.bytes);
        std::uint64_t bits = 0;
        std::memcpy(&bits, first, type.bytes);
        result.as<T>()[element] = from_bits<T>(bits, type, file);
      }
    });
  });
}

std::string_view bytes_of(const Tensor& dense_tensor) {
  const View& view = dense_tensor.view();
  return {static_cast<const char*>(view.data), static_cast<std::size_t>(view.bytes())};
}

}  // namespace reel
