#include "transports/file/input_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "core/data/error.hpp"

namespace frun {
namespace {

std::optional<FileStatus> regular_file_status(int at, const char* path, int flags) {
  struct statx found = {};
  if (statx(at, path, flags, STATX_BASIC_STATS | STATX_BTIME, &found) != 0) return std::nullopt;
  if (!S_ISREG(found.stx_mode)) return std::nullopt;
  const auto nanoseconds = [](const statx_timestamp& time) {
    return static_cast<int64_t>(static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec);
  };
  // A device's number may change with each mount, so it is the second choice.
  const bool has_birth = (found.stx_mask & STATX_BTIME) != 0;
  return FileStatus{
      has_birth
          ? fmt::format("{:x}@{:x}", found.stx_ino, nanoseconds(found.stx_btime))
          : fmt::format("{:x}:{}:{}", found.stx_ino, found.stx_dev_major, found.stx_dev_minor),
      !has_birth, found.stx_size, nanoseconds(found.stx_mtime)};
}

}  // namespace

std::optional<FileStatus> FileStatus::of(const std::filesystem::path& path) {
  return regular_file_status(AT_FDCWD, path.c_str(), 0);
}

std::optional<InputFile> InputFile::open_if_present(const std::filesystem::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0 && errno == ENOENT) return std::nullopt;
  return InputFile(descriptor, path.native());
}

InputFile::InputFile(int descriptor, const std::string& name)
    : descriptor_(descriptor), name_(name) {
  if (!descriptor_ || fstat(descriptor, &opened_as_) != 0) fail();
  if (S_ISDIR(opened_as_.st_mode)) {
    throw RunError("cannot read " + name + ": it is a folder, not a file");
  }
}

bool InputFile::is_same_file(const InputFile& other) const {
  return opened_as_.st_dev == other.opened_as_.st_dev &&
         opened_as_.st_ino == other.opened_as_.st_ino;
}

FileStatus InputFile::status() const {
  std::optional<FileStatus> status = regular_file_status(descriptor(), "", AT_EMPTY_PATH);
  if (!status) fail();
  return std::move(*status);
}

std::optional<bool> InputFile::has_writer() const {
  // A writer that comes while we hold the lease raises a signal. This one is ignored.
  fcntl(descriptor(), F_SETSIG, SIGURG);
  if (fcntl(descriptor(), F_SETLEASE, F_RDLCK) != 0) {
    return errno == EAGAIN ? std::optional(true) : std::nullopt;
  }
  fcntl(descriptor(), F_SETLEASE, F_UNLCK);
  return false;
}

size_t InputFile::size() const {
  struct stat status = {};
  if (fstat(descriptor(), &status) != 0) fail();
  return static_cast<size_t>(status.st_size);
}

size_t InputFile::position() const {
  const off_t offset = lseek(descriptor(), 0, SEEK_CUR);
  if (offset < 0) fail();
  return static_cast<size_t>(offset);
}

void InputFile::seek(size_t position) const {
  if (lseek(descriptor(), static_cast<off_t>(position), SEEK_SET) < 0) fail();
}

std::optional<size_t> InputFile::read(std::span<char> room) const {
  const ssize_t size = TEMP_FAILURE_RETRY(::read(descriptor(), room.data(), room.size()));
  if (size >= 0) return static_cast<size_t>(size);
  if (errno != EAGAIN) fail();
  return std::nullopt;
}

size_t InputFile::read_at(size_t offset, std::span<char> room) const {
  const ssize_t size =
      TEMP_FAILURE_RETRY(pread(descriptor(), room.data(), room.size(), static_cast<off_t>(offset)));
  if (size < 0) fail();
  return static_cast<size_t>(size);
}

void InputFile::fail() const { throw_system_error("cannot read " + name_); }

}  // namespace frun
