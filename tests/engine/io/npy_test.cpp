#include <cmath>
#include <nlohmann/json.hpp>
#include <reel/engine/io/npy.hpp>
#include <reel/engine/random/rng.hpp>
#include <reel/tests/support/files.hpp>
#include <reel/tests/support/testing.hpp>

using namespace reel;
using namespace reel::testing;

namespace {

InputFile npy_with(const std::string& header, const std::string& numbers) {
  const std::string start("\x93NUMPY\1\0", 8);
  return {"a.npy", start + static_cast<char>(header.size()) + '\0' + header + numbers};
}

std::string header_of(const std::string& type, const std::string& shape) {
  return "{'descr': " + type + ", 'fortran_order': False, 'shape': " + shape + "}";
}

void check_against(const Tensor& array, const nlohmann::json& expected) {
  std::vector<double> values;
  for (const auto& value : expected.at("values")) {
    if (value.is_boolean()) values.push_back(value.get<bool>());
    if (value.is_number()) values.push_back(value.get<double>());
    if (value.is_string()) values.push_back(std::stod(value.get<std::string>()));
  }
  Shape shape;
  for (const Index length : expected.at("shape")) shape.push_back(length);
  CHECK(close(cast(array, DType::float64), tensor(values, shape), 0));
}

}  // namespace

TEST_CASE("tensors of every type and layout come back from .npy and .npz") {
  const TemporaryFolder folder;
  Rng rng(1);
  NamedTensors arrays;
  for (const DType dtype : {DType::boolean, DType::int64, DType::float32, DType::float64}) {
    const Tensor x = cast(floor(3 * rng.normal({2, 3, 4})), dtype);
    for (const Tensor& array :
         {x, transpose(x), select(flatten(x), 0, 5), zeros({0, 3}, dtype), ones({7}, dtype)}) {
      write_npy(folder.path("x.npy"), array);
      CHECK(same_bits(read_npy(folder.path("x.npy")), array));
      arrays.push_back({"größe" + std::to_string(arrays.size()), array});
    }
  }
  write_npz(folder.path("x.npz"), arrays);
  const NamedTensors back = read_npz(folder.path("x.npz"));
  REQUIRE(back.size() == arrays.size());
  for (const auto& [name, array] : arrays) CHECK(same_bits(find_tensor(back, name), array));
  CHECK(fails_with([&] { find_tensor(back, "y"); }, {"'y'", "größe0"}));
}

TEST_CASE("narrow and big-endian numbers widen exactly") {
  const std::string halves("\x00\x3c\x00\xc1\x01\x00\x00\x7c", 8);
  CHECK(close(read_npy(npy_with(header_of("'<f2'", "(4,)"), halves)),
              tensor({1, -2.5, std::ldexp(1, -24), INFINITY}, DType::float32), 0));
  CHECK(read_npy(npy_with(header_of("'>i2'", "()"), "\xff\xfe")).item() == -2);
  CHECK(read_npy(npy_with(header_of("'>u2'", "()"), "\xff\xfe")).item() == 65534);
}

TEST_CASE("what a tensor cannot hold is refused by name") {
  const auto refused = [](const std::string& type, const std::string& shape, std::string_view why) {
    return fails_with([&] { read_npy(npy_with(header_of(type, shape), std::string(8, '\xff'))); },
                      {"a.npy", why});
  };
  CHECK(refused("'<c8'", "(1,)", "complex"));
  CHECK(refused("'|O'", "(1,)", "Python objects"));
  CHECK(refused("[('a', '<f8')]", "(1,)", "structured"));
  CHECK(refused("'<u8'", "(1,)", "too large for int64"));
  CHECK(refused("'<f8'", "(1000000000000,)", "cut short"));
  CHECK(refused("'<f8'", "(4294967296, 4294967296)", "damaged"));
  CHECK(refused("'<f8'", "(-1,)", "damaged"));
  CHECK(refused("'<f4'", "(1,)", "4 bytes after"));
  CHECK(refused("'<V2'", "(4,)", "raw bytes"));
  CHECK(refused("'<f8'", "(0, 1000000000000)", "empty array"));
  CHECK(refused("'<f8'", "(1, 1, 1, 1, 1, 1, 1, 1, 1)", "limit is 8"));
}

TEST_CASE("a long array of narrow numbers is widened in pieces") {
  std::string bytes(200'001, '\1');
  bytes.back() = '\7';
  const Tensor array = read_npy(npy_with(header_of("'|u1'", "(200001,)"), bytes));
  CHECK(sum(array).item() == 200'007);
  CHECK(array.at({200'000}) == 7);
}

TEST_CASE("an archive that claims to unpack past the limit is refused before it is unpacked") {
  const TemporaryFolder folder;
  write_npz(folder.path("x.npz"), {{"x", ones({3})}, {"y", ones({3})}});
  std::string npz = read_file(folder.path("x.npz"));
  for (const std::size_t entry : {npz.find("PK\1\2"), npz.rfind("PK\1\2")}) {
    npz[entry + 27] = 0x30;  // the top byte of its size: 0.8 GB
  }
  CHECK(fails_with([&] { read_npz(InputFile("bomb", npz)); }, {"1.61 GB", "limit is 1 GiB"}));
}

TEST_CASE("a file that is cut anywhere, or has a changed number in an archive, is an error") {
  const TemporaryFolder folder;
  const Tensor x = tensor({1, 2, 3});
  write_npy(folder.path("x.npy"), x);
  write_npz(folder.path("x.npz"), {{"x", x}});
  const std::string npy = read_file(folder.path("x.npy"));
  std::string npz = read_file(folder.path("x.npz"));
  for (std::size_t size = 0; size < npz.size(); ++size) {
    CHECK(fails_with([&] { read_npz(InputFile("cut", npz.substr(0, size))); }, {"cut"}));
    if (size >= npy.size()) continue;
    CHECK(fails_with([&] { read_npy(InputFile("cut", npy.substr(0, size))); }, {"cut"}));
  }
  npz[npz.find(npy) + npy.size() - 3] ^= 1;
  CHECK(fails_with([&] { read_npz(InputFile("changed", npz)); }, {"damaged", "x.npy"}));
}

TEST_CASE("the reference files read as NumPy reads them") {
  const auto folder = reference_data("formats/npy");
  if (!folder) return;
  const auto cases = nlohmann::json::parse(read_file(*folder + "/expected.json"));
  for (const auto& item : cases.items()) {
    INFO(item.key());
    const std::string path = *folder + "/" + item.key();
    const auto& expected = item.value();
    if (path.ends_with(".npz")) {
      const NamedTensors arrays = read_npz(path);
      CHECK(arrays.size() == expected.at("members").size());
      for (const auto& [name, array] : arrays)
        check_against(array, expected.at("members").at(name + ".npy"));
    } else if (expected.at("descr").dump().find('[') != std::string::npos) {
      CHECK(fails_with([&] { read_npy(path); }, {"structured"}));
    } else if (expected.at("descr").dump().find('c') != std::string::npos) {
      CHECK(fails_with([&] { read_npy(path); }, {"complex"}));
    } else {
      check_against(read_npy(path), expected);
    }
  }
}
