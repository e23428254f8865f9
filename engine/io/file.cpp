#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <random>
#include <reel/engine/error.hpp>
#include <reel/engine/io/file.hpp>
#include <reel/engine/ranks/jobs.hpp>
#include <reel/engine/ranks/ranks.hpp>

namespace reel {
namespace {

void require(bool succeeded, std::string_view path, std::string_view action) {
  if (succeeded) return;
  fail(path, "cannot {} this file: {}.", action, std::generic_category().message(errno));
}

std::shared_ptr<std::FILE> open_file(const std::string& path, const char* mode) {
  std::FILE* file = std::fopen(path.c_str(), mode);
  if (!file) return nullptr;
  return {file, [](std::FILE* opened) { static_cast<void>(std::fclose(opened)); }};
}

bool write_parts(std::FILE* file, std::span<const std::string_view> parts) {
  const auto write_part = [&](std::string_view part) {
    return part.empty() || std::fwrite(part.data(), 1, part.size(), file) == part.size();
  };
  return file && std::ranges::all_of(parts, write_part) && std::fflush(file) == 0;
}

void write_whole(const std::string& path, std::span<const std::string_view> parts) {
  struct stat old{};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {  // a pipe or a device must not be replaced
    const auto stream = open_file(path, "wbe");
    return require(write_parts(stream.get(), parts), path, "write");
  }
  require(!exists || access(path.c_str(), W_OK) == 0, path, "write");

  const auto target = exists ? std::filesystem::canonical(path) : std::filesystem::path(path);
  const auto temporary = target.parent_path() / fmt::format(".reel-{:x}", std::random_device{}());
  const auto file = open_file(temporary, "wbxe");
  require(file != nullptr, path, "write");
  try {
    if (exists) fchmod(fileno(file.get()), old.st_mode);  // not every file system has modes
    require(write_parts(file.get(), parts) && fsync(fileno(file.get())) == 0 &&
                std::rename(temporary.c_str(), target.c_str()) == 0,
            path, "write");
  } catch (const Error&) {
    unlink(temporary.c_str());
    throw;
  }
}

}  // namespace

void write_file(const std::string& path, std::string_view bytes) { write_file(path, {&bytes, 1}); }

// Under mpirun the first rank writes, and the others wait for the file or the error.
void write_file(const std::string& path, std::span<const std::string_view> parts) {
  require_same_on_ranks("writing " + path);
  spread_jobs(1, 1, [&](Index /*job*/) { write_whole(path, parts); }, results_in());
}

std::string read_file(const std::string& path) {
  const InputFile file(path);
  return file.read(0, file.size());
}

InputFile::InputFile(std::string name, std::string bytes)
    : name_(std::move(name)), bytes_(std::move(bytes)), size_(std::ssize(bytes_)) {}

InputFile::InputFile(const std::string& path) : name_(path == "-" ? "standard input" : path) {
  if (path == "-" && rank_count() > 1) {  // mpirun gives it to the first rank only
    bytes_ = std::move(map_over_ranks(1, [&](Index /*job*/) { return read_file(path); })[0]);
    size_ = std::ssize(bytes_);
    return;
  }
  if (path != "-") file_ = open_file(path, "rbe");
  std::FILE* stream = path == "-" ? stdin : file_.get();
  struct stat status{};
  require(stream && fstat(fileno(stream), &status) == 0, name_, "read");
  if (file_ && S_ISREG(status.st_mode) && status.st_size > 0) {
    size_ = status.st_size;
    return;
  }
  std::array<char, 65536> buffer{};
  while (!std::feof(stream)) {
    bytes_.append(buffer.data(), std::fread(buffer.data(), 1, buffer.size(), stream));
    require(!std::ferror(stream), name_, "read");
    size_ = std::ssize(bytes_);
    if (size_ >= most_piped_bytes) fail(name_, "a pipe may bring 2 GiB at most. Give a file.");
  }
  file_ = nullptr;
}

std::string InputFile::read(Index offset, Index count) const {
  std::string bytes(std::max<Index>(std::min(count, size_ - offset), 0), '\0');
  if (!bytes.empty()) read_into(bytes.data(), offset, std::ssize(bytes));
  return bytes;
}

void InputFile::read_into(void* destination, Index offset, Index count) const {
  if (offset < 0 || count < 0 || count > size_ - offset) {
    fail(name_, "the file is cut short or damaged: it ends after {} bytes.", size_);
  }
  auto* bytes = static_cast<char*>(destination);
  if (!file_) bytes_.copy(bytes, count, offset);
  for (Index done = 0; file_ && done < count;) {
    const Index got = pread(fileno(file_.get()), bytes + done, count - done, offset + done);
    require(got >= 0, name_, "read");
    if (got == 0) fail(name_, "the file became shorter while it was being read.");
    done += got;
  }
}

}  // namespace reel
