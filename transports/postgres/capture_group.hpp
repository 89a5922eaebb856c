#pragma once

#include <condition_variable>
#include <mutex>

#include "transports/postgres/published_table.hpp"

namespace frun {

/// The change captures of one pipeline on one database. Under --once they all end at one moment of
/// that database.
///
/// Threads: members are added before any runs. Each then calls from its own thread.
class CaptureGroup {
 public:
  /// What it refers to must outlive the group's use.
  struct Member {
    const std::string& publication;
    const std::string& table;
    const std::optional<std::string>& slot_name;
    const DecodeTarget& target;
  };

  /// Returns its number. Throws RunError if another has the same slot.
  size_t add(Member member);

  /// Waits until every member has proposed an end, and returns the last. Throws TransientError on
  /// `stop`.
  Lsn agree_on_end(Lsn proposed, const std::stop_token& stop);

  /// For a run without slots. The first to call reads all members' tables in one transaction.
  HeldRecords take_rows(size_t member, const PostgresOptions& options, const std::stop_token& stop,
                        const Warn& warn);

 private:
  std::vector<Member> members_;
  std::mutex mutex_;
  std::condition_variable_any all_proposed_;
  std::vector<Lsn> ends_;
  /// For each member, once all have been read.
  std::vector<HeldRecords> rows_;
};

}  // namespace frun
