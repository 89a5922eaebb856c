#pragma once

#include <filesystem>
#include <span>

#include "core/operators/step_log.hpp"

namespace frun {

/// Keeps rejected records, as JSON lines appended to a file that is made on first use and is
/// private to the user. The first few also go to standard error.
class RejectsFile {
 public:
  explicit RejectsFile(std::filesystem::path path) : path_(std::move(path)) {}
  RejectsFile(const RejectsFile&) = delete;
  RejectsFile& operator=(const RejectsFile&) = delete;
  ~RejectsFile();

  /// Throws RunError if the file cannot be written.
  void append(std::span<const Reject> rejects);

  uint64_t count() const { return count_; }

 private:
  static void show(const Reject& reject);
  void write(std::string_view bytes);

  std::filesystem::path path_;
  int descriptor_ = -1;
  uint64_t count_ = 0;
};

/// Text from a record, made fit for one line of a terminal.
std::string one_line(std::string_view text);

}  // namespace frun
