#pragma once

#include <filesystem>
#include <span>

#include "core/connector/descriptor.hpp"
#include "core/operators/step_log.hpp"
#include "core/spec/secrets.hpp"

namespace frun {

/// Keeps rejected records, as JSON lines appended to a file that is made on first use and is
/// private to the user. The first few also go to standard error.
class RejectsFile {
 public:
  /// `secrets` must outlive this.
  RejectsFile(std::filesystem::path path, const Secrets& secrets)
      : path_(std::move(path)), secrets_(secrets) {}

  /// Throws RunError if the file cannot be written.
  void append(std::span<const Reject> rejects);

  uint64_t count() const { return count_; }

 private:
  void show(const Reject& reject) const;
  void write(std::string_view bytes);

  std::filesystem::path path_;
  const Secrets& secrets_;
  Descriptor file_;
  uint64_t count_ = 0;
};

/// Text from a record, made fit for one line of a terminal.
std::string one_line(std::string_view text);

}  // namespace frun
