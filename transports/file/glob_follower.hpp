#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <stop_token>
#include <string>

#include "transports/file/folder_watch.hpp"
#include "transports/file/glob_reader.hpp"

namespace frun {

/// Reads the files of a pattern, then those that come and those that grow.
///
/// Files take turns, in rounds, so one that is written without pause holds up no other.
class GlobFollower {
 public:
  /// All references must outlive it.
  GlobFollower(const FilePattern& pattern, const FileReadOptions& options,
               const InputPosition& position, Feed& feed, const std::stop_token& stop);

  /// Returns only on `stop`.
  void run();

 private:
  using Clock = std::chrono::steady_clock;
  /// What the last event said of a file's writer.
  enum class Writer : uint8_t { Unknown, Active, Gone };

  std::vector<FilePattern::File> list(const std::string& folder);
  void take_changes();
  void apply(const FolderWatch::Change& change);
  void note_departure(const FolderWatch::Change& change);
  void begin_round();
  void visit(const std::string& name, Writer writer);
  bool is_complete(const std::string& name, const InputFile& file, Writer writer);
  std::optional<std::chrono::milliseconds> time_to_second_look() const;

  const FilePattern& pattern_;
  Feed& feed_;
  std::stop_token stop_;
  FolderWatch watch_;
  GlobReader reader_;
  /// The files that may have something new.
  std::map<std::string, Writer> pending_;
  /// Those whose turn has come. Some may no longer be pending.
  std::deque<std::string> round_;
  /// Files whose writer may have gone without an event to come.
  std::multimap<Clock::time_point, std::string> second_looks_;
};

}  // namespace frun
