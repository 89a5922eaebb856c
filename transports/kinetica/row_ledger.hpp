#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>

#include <string>

#include "core/connector/source.hpp"
#include "core/data/packed_bytes.hpp"

namespace frun {

/// Gives a table's rows to a Feed, and each only once, however often the table is read.
///
/// A monitor has no positions, so the way to catch up is to read the table again. The ledger holds
/// the last row's hash for each primary key or, without one, a count for each row. Its changes are
/// notes that become durable together with their rows.
///
/// The monitor is subscribed to before a read, so for a while (the seam) it may repeat rows that
/// the read had. Without a key, such a row cannot be told from a new one that is equal. It is then
/// held back as doubtful, and a recount of the table settles how many there are.
class RowLedger {
 public:
  enum class Reading : uint8_t { Whole, Doubtful };

  explicit RowLedger(Feed& feed) : feed_(feed) {}

  /// Goes on from a run's state, and adds to it.
  void resume(const InputPosition& position);

  // A row is one line of JSON. Its `key` is empty if the table has none.

  /// Starts a read of the table as it stood at one moment, and with it a seam.
  void begin_read(Reading reading, bool is_keyed);
  void read(std::string_view row, std::string_view key);
  /// Returns how many rows that were given have left the table, and forgets them.
  uint64_t end_read();

  /// A row from the monitor.
  void published(std::string_view row, std::string_view key);
  bool has_doubts() const { return !doubtful_.empty(); }
  void end_seam() { in_seam_ = false; }

  /// Gives a row, and keeps no account of it.
  void give(std::string_view row);
  /// Hands on the rows so far.
  void flush();

 private:
  struct Entry {
    /// A count, or with a key a hash.
    uint64_t given = 0;
    /// How often the last read had it.
    uint64_t seen = 0;
  };

  void enter(uint128 fingerprint, Entry& entry, uint64_t given, std::string_view row);
  void write_note();
  void rewrite_notes();

  Feed& feed_;
  absl::btree_map<uint128, Entry> entries_;
  Reading reading_ = Reading::Whole;
  bool is_keyed_ = false;
  bool in_seam_ = false;
  absl::btree_set<uint128> doubtful_;
  absl::btree_set<uint128> recounted_;

  std::string rows_;
  size_t row_count_ = 0;
  int64_t next_offset_ = 0;

  /// Notes are numbered, and a later one's entries override an earlier one's.
  bool keeps_notes_ = false;
  Packer note_;
  uint64_t first_note_ = 0;
  uint64_t next_note_ = 0;
  /// Roughly what the notes take.
  size_t note_bytes_ = 0;
};

}  // namespace frun
