#pragma once

#include <functional>
#include <stop_token>
#include <string>
#include <vector>

#include "transports/file/file_ledger.hpp"
#include "transports/file/file_pattern.hpp"
#include "transports/file/file_stream.hpp"

namespace frun {

/// Reads the files of a pattern one at a time, each from where it was left.
///
/// A file is known by its id, so one that is renamed is not read again; or else by its name and
/// content, so neither is one that was copied into its place, or compressed.
class GlobReader {
 public:
  enum class Mode : uint8_t {
    Settled,     ///< A file that has changed stops the run.
    FollowOnce,  ///< One that was overwritten is read again.
    Follow,      ///< Also, one may shrink while it is read.
  };
  /// Whether the writer of a file has done. If not, its last record needs a terminator.
  using IsComplete = std::function<bool(const InputFile&)>;

  /// All references must outlive it.
  GlobReader(const FilePattern& pattern, const FileReadOptions& options, Mode mode,
             const InputPosition& position, Feed& feed, std::stop_token stop);

  /// Takes a list of all files, and returns those with something to read: first those that were
  /// begun, and the files of logs that were rotated. Throws RunError if one that was not finished
  /// is gone.
  std::vector<FilePattern::File> start(std::vector<FilePattern::File> files);

  /// Whether the file is one of ours, and has something to read. Takes note of a new name, and
  /// throws RunError if that falls to another replica.
  bool wants(const FilePattern::File& file);
  /// Reads what is new in a file, up to `end`. False if it is gone.
  bool read(const std::string& name, const IsComplete& is_complete, size_t end = ~size_t{0});

  FileLedger& ledger() { return ledger_; }

 private:
  /// Whether it is like "app.log.1", and "app.log" is not the file that was read under that name.
  bool is_of_rotated_log(const FilePattern::File& file) const;
  /// Forgets the files that are gone, unless a new one may go on from them.
  void settle_losses(const std::vector<FilePattern::File>& files);
  /// Starts `stream` where the file was left, or at its beginning if it has other content now.
  /// If it is a compressed copy, gives the id of the original.
  std::string open_stream(std::optional<FileStream>& stream, const InputFile& file,
                          FileLedger::Entry& entry);
  /// The files that `copy` may have been made from by compression.
  std::vector<const FileLedger::Entry*> originals_of(const FileLedger::Entry& copy) const;
  /// Whether the file still has the entry's name.
  bool is_in_place(const FileLedger::Entry& entry) const;

  const FilePattern& pattern_;
  const FileReadOptions& options_;
  Mode mode_;
  Feed& feed_;
  std::stop_token stop_;
  FileLedger ledger_;
  /// The ids of files that were gone at the start, and may have been rotated and compressed.
  std::vector<std::string> lost_;
};

}  // namespace frun
