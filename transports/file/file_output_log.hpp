#pragma once

#include "core/connector/sink.hpp"

namespace frun {

/// A regular file that gets each byte of an output once, through any number of crashes.
///
/// A replay gives again all that came after the snapshot's mark. Bytes that the file has already
/// are only compared, so a reader that follows it sees nothing twice. Should they differ, as the
/// order within a large step does on other workers, the file is cut back to there.
class FileOutputLog {
 public:
  /// Empties the file, unless `context` has a mark. Throws RunError if that is not in the file.
  FileOutputLog(const std::filesystem::path& path, const SinkContext& context);

  void write(std::string_view bytes);
  /// Cuts off what `write` has not given again.
  void drop_unconfirmed();
  void sync() { file_->sync(); }
  /// As Sink::checkpoint.
  std::string checkpoint();

 private:
  std::unique_ptr<File> file_;
  std::unique_ptr<File> lock_;
  /// Null unless state is kept.
  std::unique_ptr<File> reader_;
  /// The bytes that are known to be right, and how many follow them.
  uint64_t confirmed_ = 0;
  uint64_t unconfirmed_ = 0;
};

}  // namespace frun
