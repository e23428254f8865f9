#include <zip.h>

#include <algorithm>
#include <reel/engine/error.hpp>
#include <reel/engine/io/npy.hpp>
#include <reel/engine/io/stored.hpp>
#include <reel/engine/kernels/memory.hpp>
#include <reel/engine/ops/views.hpp>

namespace reel {
namespace {

constexpr std::string_view extension = ".npy";
constexpr Index most_arrays = 100'000;

// An archive may unpack to the greater of these.
constexpr Index usual_unpacked_bytes = Index{1} << 30;
constexpr Index most_growth = 100;

void require_array_limit(std::string_view path, Index count) {
  if (count > most_arrays) fail(path, "has {} arrays, and the limit is {}.", count, most_arrays);
}

// An archive in memory, so that files are read and written in one place only.
class Archive {
 public:
  Archive(std::string path, std::string_view bytes, int flags)
      : path_(std::move(path)),
        source_(zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr), zip_source_free),
        zip_(zip_open_from_source(source_.get(), flags, nullptr), zip_discard) {
    if (!zip_) fail(path_, "is not a .npz file, or is cut short or damaged.");
    zip_source_keep(source_.get());  // the archive has taken one reference
  }

  Index size() const { return zip_get_num_entries(zip_.get(), 0); }

  // Before anything is unpacked. Members may share their bytes, so only the total tells.
  void require_limits(Index file_bytes) const {
    require_array_limit(path_, size());
    double total = 0;
    for (Index entry = 0; entry < size(); ++entry) {
      const zip_stat_t status = status_of(entry);
      if (!std::string_view(status.name).ends_with(extension)) {
        fail(path_,
             "is a zip archive but not a .npz file. If it is a spreadsheet, save it as CSV.");
      }
      total += static_cast<double>(status.size);
    }
    const Index limit = std::max(usual_unpacked_bytes, most_growth * file_bytes);
    if (total > static_cast<double>(limit)) {
      fail(path_,
           "would unpack to {:.3g} GB, and the limit is 1 GiB or {} times its size. Save it with "
           "numpy.savez, which does not compress.",
           total / 1e9, most_growth);
    }
    if (total > static_cast<double>(kernels::physical_memory_bytes()) / 2) {
      fail(path_, "would unpack to {:.3g} GB, over half of this machine's memory.", total / 1e9);
    }
  }

  NamedTensor read(Index entry) const {
    const zip_stat_t status = status_of(entry);
    const std::string name = status.name;
    if (status.size / 2048 > status.comp_size) {  // deflate cannot shrink that much
      fail(path_, "the file is damaged: '{}' claims {} bytes.", name, status.size);
    }
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> member(
        zip_fopen_index(zip_.get(), entry, 0), zip_fclose);
    require(member != nullptr);
    std::string bytes(status.size + 1, '\0');  // reading past the end checks the checksum
    const Index count = zip_fread(member.get(), bytes.data(), bytes.size());
    char beyond = 0;
    if (count != std::ssize(bytes) - 1 || zip_fread(member.get(), &beyond, 1) != 0) {
      fail(path_, "the file is damaged in '{}': {}.", name, zip_file_strerror(member.get()));
    }
    bytes.pop_back();
    return {name.substr(0, name.size() - extension.size()),
            read_npy(InputFile(fmt::format("{}, '{}'", path_, name), std::move(bytes)))};
  }

  // `bytes` must last until finish().
  void add(const std::string& name, std::string_view bytes) {
    zip_source_t* source = zip_source_buffer(zip_.get(), bytes.data(), bytes.size(), 0);
    const Index entry = zip_file_add(zip_.get(), name.c_str(), source, ZIP_FL_ENC_UTF_8);
    if (entry < 0) zip_source_free(source);
    require(entry >= 0 && zip_set_file_compression(zip_.get(), entry, ZIP_CM_STORE, 0) == 0);
  }

  std::string finish() {
    require(zip_close(zip_.get()) == 0);
    [[maybe_unused]] const zip_t* closed = zip_.release();
    zip_stat_t status;
    zip_source_stat(source_.get(), &status);
    std::string bytes(status.size, '\0');
    if (zip_source_open(source_.get()) != 0 ||
        zip_source_read(source_.get(), bytes.data(), bytes.size()) != std::ssize(bytes)) {
      fail(path_, "cannot build the archive: {}.",
           zip_error_strerror(zip_source_error(source_.get())));
    }
    return bytes;
  }

 private:
  zip_stat_t status_of(Index entry) const {
    zip_stat_t status;
    require(zip_stat_index(zip_.get(), entry, 0, &status) == 0);
    return status;
  }

  void require(bool succeeded) const {
    if (!succeeded) fail(path_, "cannot use this .npz file: {}.", zip_strerror(zip_.get()));
  }

  std::string path_;
  std::unique_ptr<zip_source_t, void (*)(zip_source_t*)> source_;
  std::unique_ptr<zip_t, void (*)(zip_t*)> zip_;
};

}  // namespace

bool is_zip(const InputFile& file) {
  const std::string start = file.read(0, 4);
  return start == "PK\3\4" || start == "PK\5\6";
}

NamedTensors read_npz(const std::string& path) { return read_npz(InputFile(path)); }

NamedTensors read_npz(const InputFile& file) {
  if (!is_zip(file)) {
    fail(file.name(), "is not a .npz file.{}", is_npy(file) ? " Is it a .npy file?" : "");
  }
  const std::string bytes = file.read(0, file.size());
  const Archive archive(file.name(), bytes, ZIP_RDONLY);
  archive.require_limits(file.size());
  NamedTensors tensors;
  for (Index entry = 0; entry < archive.size(); ++entry) tensors.push_back(archive.read(entry));
  require_distinct_names(file.name(), tensors);
  return tensors;
}

void write_npz(const std::string& path, const NamedTensors& tensors) {
  if (tensors.empty()) fail("write_npz", "needs at least one tensor.");
  require_array_limit(path, std::ssize(tensors));
  require_distinct_names("write_npz", tensors);
  std::vector<std::string> members;
  members.reserve(tensors.size());
  Archive archive(path, {}, ZIP_TRUNCATE);
  for (const auto& [name, tensor] : tensors) {
    members.push_back(npy_header(tensor.type()).append(bytes_of(dense(tensor))));
    archive.add(name + std::string(extension), members.back());
  }
  write_file(path, archive.finish());
}

}  // namespace reel
