#include "transports/file/input_file.hpp"

#include <unistd.h>

#include <cerrno>

#include "core/data/error.hpp"

namespace frun {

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
