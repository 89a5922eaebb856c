#pragma once

#include <atomic>
#include <filesystem>
#include <mutex>
#include <span>
#include <unordered_set>

#include "core/connector/file_system.hpp"
#include "core/connector/sink.hpp"
#include "core/operators/step_log.hpp"
#include "core/spec/secrets.hpp"

namespace frun {

/// Where the rejects file stood at a snapshot.
struct RejectsMark {
  FileMark file;
  /// Hashes of lines before that which no step of the journal has made. A step that stops the run
  /// leaves such lines, and makes them again in the next run.
  std::vector<uint64_t> early_lines;
  /// How many rejects no run has lived to report in its exit code.
  uint64_t unreported = 0;

  static auto fields(auto& self) { return std::tie(self.file, self.early_lines, self.unreported); }
};

/// Keeps rejected records, as JSON lines appended to a file that is made on first use and is
/// private to the user. The first few also go to standard error.
///
/// Threads: any may call `append_refused`; all else is for the one that runs the steps.
class RejectsFile {
 public:
  /// `files` and `secrets` must outlive this.
  RejectsFile(FileSystem& files, std::filesystem::path path, const Secrets& secrets)
      : files_(files), path_(std::move(path)), secrets_(secrets) {}

  /// Makes `append` leave out the lines that the file has got since `mark`. Other runs may share
  /// the file, and users may empty it, so it is never cut back.
  void resume(const RejectsMark& mark);
  /// Makes the file durable.
  RejectsMark checkpoint();

  /// Throws RunError if the file cannot be written.
  void append(std::span<const Reject> rejects);

  /// The same for an output's rows, which it also makes durable: they may be of steps that a
  /// snapshot has already passed.
  void append_refused(const std::string& output, std::span<const RefusedRow> rows);

  /// Those of `append`.
  uint64_t count() const { return count_; }
  uint64_t total() const { return count_ + refused_; }

 private:
  using LineHashes = std::unordered_multiset<uint64_t>;

  /// Leaves out the lines that are `known`, and takes them out of it.
  void append_lines(std::span<const Reject> rejects, LineHashes& known);
  /// Null, and nothing is done, unless it is a regular file.
  std::unique_ptr<File> sync();
  void show(const Reject& reject) const;
  void write(std::string_view lines);
  File& file();
  /// Null unless it is a regular file.
  std::unique_ptr<File> open_for_reading() const;

  FileSystem& files_;
  std::filesystem::path path_;
  const Secrets& secrets_;
  std::unique_ptr<File> file_;
  std::mutex mutex_;
  LineHashes early_lines_;
  /// No mark holds these, since outputs have been given the whole replay before the next snapshot
  /// counts.
  LineHashes early_refusals_;
  uint64_t shown_ = 0;
  uint64_t count_ = 0;
  std::atomic<uint64_t> refused_ = 0;
};

}  // namespace frun
