#pragma once

#include <sys/stat.h>

#include <span>
#include <string>

#include "core/connector/descriptor.hpp"

namespace frun {

/// A file, pipe or device that is open for reading. Failures are RunErrors that name it.
class InputFile {
 public:
  /// `descriptor` is the result of the call just made, whose failure this reports. Refuses a
  /// folder.
  InputFile(int descriptor, const std::string& name);

  int descriptor() const { return descriptor_.get(); }
  const std::string& name() const { return name_; }
  bool is_regular() const { return S_ISREG(opened_as_.st_mode); }
  bool is_same_file(const InputFile& other) const;

  /// The size now.
  size_t size() const;
  /// Where the next `read` starts.
  size_t position() const;
  void seek(size_t position) const;

  /// Zero at the end; nothing if a descriptor that does not block has no bytes now.
  std::optional<size_t> read(std::span<char> room) const;
  /// Reads a regular file, and leaves its position alone.
  size_t read_at(size_t offset, std::span<char> room) const;

 private:
  [[noreturn]] void fail() const;

  Descriptor descriptor_;
  std::string name_;
  struct stat opened_as_ = {};
};

}  // namespace frun
