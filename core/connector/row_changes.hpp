#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/connector/change_writer.hpp"

// For formats that write updates as one record, and give messages keys.

namespace frun {

/// An insert, a delete or, with both rows, an update.
struct OutputChange {
  std::optional<RowIndex> before;
  std::optional<RowIndex> after;
  uint64_t copies = 1;

  /// The newer one.
  size_t row() const { return after ? *after : *before; }
  /// Chooses among three spellings of what it is.
  std::string_view spelled(std::string_view insert, std::string_view update,
                           std::string_view erase) const {
    return !before ? insert : after ? update : erase;
  }
};

/// The changes in `batch`, in order. A delete and the insert right after it make an update if they
/// agree on `key`, and that is not empty.
std::vector<OutputChange> list_changes(const Batch& batch, std::span<const size_t> key);

/// Takes and returns a place in `writer`, as ChangeWriter::reserve does.
inline char* append_text(ChangeWriter& writer, char* at, std::string_view text) {
  return std::copy(text.begin(), text.end(), writer.reserve(at, text.size()));
}

/// Writes the keys of an OutputChunk's messages, one record for each.
class KeyWriter {
 public:
  explicit KeyWriter(size_t rows) : writer_(grouping_, rows, {}, keys_) {}

  /// `write(ChangeWriter&, char* at)` returns the end of the key, which is that of `count`
  /// messages.
  template <class Write>
  void add(size_t row, uint64_t count, Write write) {
    writer_.end_record(write(writer_, writer_.begin_record(row)), row, count);
  }
  /// Follows the last of `out`'s messages, and makes tombstones of the empty ones.
  void finish(OutputChunk& out);

 private:
  ChangeGrouping grouping_{.messages = true, .max_records = 1};
  OutputChunk keys_;
  ChangeWriter writer_;
};

}  // namespace frun
