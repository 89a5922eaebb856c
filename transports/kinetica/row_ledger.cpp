#include "transports/kinetica/row_ledger.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/data/hash.hpp"
#include "core/data/text.hpp"

namespace frun {
namespace {

constexpr std::string_view kLedgerNotePrefix = "rows.";
constexpr size_t kLedgerEntryBytes = sizeof(uint128) + sizeof(uint64_t);
constexpr size_t kLedgerNoteOverhead = 100;
constexpr size_t kLedgerBlockBytes = size_t{256} << 10;

/// Names sort as their numbers do.
std::string ledger_note_name(uint64_t number) {
  return fmt::format("{}{:019}", kLedgerNotePrefix, number);
}

/// Never 0, which stands for no row.
uint64_t ledger_row_hash(std::string_view row) {
  return std::max<uint64_t>(static_cast<uint64_t>(fingerprint_bytes(row)), 1);
}

}  // namespace

void RowLedger::resume(const InputPosition& position) {
  keeps_notes_ = true;
  if (!position.offsets.empty()) next_offset_ = position.offsets.begin()->second;
  for (const auto& [name, note] : position.notes) {
    if (!name.starts_with(kLedgerNotePrefix)) continue;
    const uint64_t number = parse_integer(name.substr(kLedgerNotePrefix.size())).value_or(0);
    if (note_bytes_ == 0) first_note_ = number;
    next_note_ = number + 1;
    note_bytes_ += note.size() + kLedgerNoteOverhead;
    for (Unpacker in(note); !in.at_end();) {
      const auto fingerprint = in.take<uint128>();
      entries_[fingerprint].given = in.take<uint64_t>();
    }
  }
}

void RowLedger::begin_read(Reading reading, bool is_keyed) {
  is_keyed_ = is_keyed;
  reading_ = reading;
  recounted_ = std::exchange(doubtful_, {});
  for (auto& [fingerprint, entry] : entries_) entry.seen = 0;
  in_seam_ = true;
}

void RowLedger::read(std::string_view row, std::string_view key) {
  const uint128 fingerprint = fingerprint_bytes(is_keyed_ ? key : row);
  if (reading_ == Reading::Doubtful && !recounted_.contains(fingerprint)) return;
  Entry& entry = entries_[fingerprint];
  ++entry.seen;
  enter(fingerprint, entry, is_keyed_ ? ledger_row_hash(row) : std::max(entry.given, entry.seen),
        row);
}

uint64_t RowLedger::end_read() {
  flush();
  if (reading_ == Reading::Doubtful) return 0;
  uint64_t gone = 0;
  for (auto at = entries_.begin(); at != entries_.end();) {
    Entry& entry = at->second;
    if (!is_keyed_) gone += std::exchange(entry.given, entry.seen) - entry.seen;
    if (is_keyed_ && entry.seen == 0) ++gone;
    at = entry.seen == 0 ? entries_.erase(at) : std::next(at);
  }
  if (gone != 0) rewrite_notes();
  return gone;
}

void RowLedger::published(std::string_view row, std::string_view key) {
  const uint128 fingerprint = fingerprint_bytes(is_keyed_ ? key : row);
  Entry& entry = entries_[fingerprint];
  if (is_keyed_) {
    enter(fingerprint, entry, ledger_row_hash(row), row);
  } else if (in_seam_ && entry.seen != 0) {
    doubtful_.insert(fingerprint);
  } else {
    enter(fingerprint, entry, entry.given + 1, row);
  }
}

void RowLedger::enter(uint128 fingerprint, Entry& entry, uint64_t given, std::string_view row) {
  if (entry.given == given) return;
  if (row.size() + kLedgerBlockBytes > kMaxRecordBytes) {
    throw RunError(fmt::format("a row is over the limit of {} MiB", kMaxRecordBytes >> 20));
  }
  entry.given = given;
  if (keeps_notes_) note_.put(fingerprint, given);
  give(row);
}

void RowLedger::give(std::string_view row) {
  rows_.append(row).push_back('\n');
  if (++row_count_ == kBatchRows || rows_.size() >= kLedgerBlockBytes) flush();
}

void RowLedger::flush() {
  if (rows_.empty()) return;
  // A note goes with the next chunk. That is these rows', because the feed holds no others.
  write_note();
  feed_.message(rows_, {0, next_offset_++});
  feed_.flush();
  rows_.clear();
  row_count_ = 0;
  if (note_bytes_ > 2 * entries_.size() * kLedgerEntryBytes + kLedgerBlockBytes) rewrite_notes();
}

void RowLedger::write_note() {
  if (note_.bytes().empty()) return;
  feed_.set_note(ledger_note_name(next_note_++), std::string(note_.bytes()));
  note_bytes_ += note_.bytes().size() + kLedgerNoteOverhead;
  note_.clear();
}

/// The old notes go last, so a crash in between loses no entry.
void RowLedger::rewrite_notes() {
  if (!keeps_notes_) return;
  const uint64_t first_new = next_note_;
  note_bytes_ = 0;
  for (const auto& [fingerprint, entry] : entries_) {
    note_.put(fingerprint, entry.given);
    if (note_.bytes().size() < kLedgerBlockBytes) continue;
    write_note();
    feed_.flush();
  }
  write_note();
  for (; first_note_ < first_new; ++first_note_) feed_.set_note(ledger_note_name(first_note_), "");
  feed_.flush();
}

}  // namespace frun
