#pragma once

#include <span>
#include <string>
#include <string_view>

#include "core/connector/options.hpp"
#include "core/connector/output_format.hpp"

namespace frun {

/// How changes are grouped into messages or, in a byte stream, into bracketed runs.
struct ChangeGrouping {
  /// The sink takes messages, one for each group.
  bool messages = false;
  size_t max_records = kBatchRows;
  /// Written around and between the records of a group.
  std::string_view open;
  std::string_view separator;
  std::string_view close;
};

/// The option that the formats which pack messages share.
struct PackingOptions {
  std::optional<size_t> buffer_size_records;

  ChangeGrouping grouping(const EncodeTarget& target) const {
    return {target.messages, buffer_size_records.value_or(target.messages ? 1 : kBatchRows)};
  }
};

template <class Options>
ConnectorSpec<Options> with_packing(ConnectorSpec<Options> spec) {
  spec.optional("buffer_size_records", &PackingOptions::buffer_size_records,
                "The most changes in one message. Unset, each has its own.", at_least(1))
      .tuning();
  return spec;
}

/// For OutputFormat::check: why `form`, which has no way to write a delete, cannot write
/// `target`, or nothing.
std::string check_only_inserts(const EncodeTarget& target, std::string_view form);

/// Appends the records of one batch to an OutputChunk, grouped and repeated as needed.
///
/// Encoders write through a plain pointer. They get it from `begin_record`, pass it through
/// `reserve` before writing, and give it back to `end_record`.
class ChangeWriter {
 public:
  /// A group takes no more records once it is this long, which keeps it within Kafka's limit.
  static constexpr size_t kFullGroupBytes = size_t{256} << 10;
  /// The most that the repeated records of one batch may take.
  static constexpr size_t kMaxRepeatedBytes = size_t{1} << 30;

  /// `key_hashes` is as for Encoder::encode.
  ChangeWriter(const ChangeGrouping& grouping, size_t rows, std::span<const uint64_t> key_hashes,
               OutputChunk& out);

  char* begin_record(size_t row) {
    row_ = row;
    if (grouped_) join_group(row);
    return end_;
  }

  /// Makes room for `size` bytes at `at`, and returns where that place is now.
  char* reserve(char* at, size_t size) {
    return static_cast<size_t>(limit_ - at) >= size ? at : grow(at, size);
  }

  /// A place in the record, in a form that outlasts `reserve`.
  size_t offset_of(const char* at) const { return at - out_.bytes.data(); }
  /// Writes a varint at `offset`, where one byte was left for it, and moves the bytes from there to
  /// `at` if it needs more. Returns their end.
  char* fill_in_varint(size_t offset, char* at, uint64_t value) {
    if (value >= 0x80) return fill_in_long_varint(offset, at, value);
    out_.bytes[offset] = static_cast<char>(value);
    return at;
  }

  /// Ends the record at `at`. It is written `copies` times in all, which is at least once.
  void end_record(char* at, size_t row, uint64_t copies = 1) {
    if (copies != 1) return repeat(at, row, copies);
    end_ = at;
  }

  void finish();

 private:
  char* grow(char* at, size_t size);
  char* fill_in_long_varint(size_t offset, char* at, uint64_t value);
  void append(std::string_view text);
  void join_group(size_t row);
  void close_group();
  void repeat(char* at, size_t row, uint64_t copies);
  size_t written() const { return end_ - out_.bytes.data(); }

  const ChangeGrouping& grouping_;
  const std::span<const uint64_t> key_hashes_;
  OutputChunk& out_;
  const bool grouped_;
  const size_t rows_;
  const size_t start_;
  size_t row_ = 0;
  /// The end of the last whole record, and of the room.
  char* end_;
  char* limit_;
  size_t group_start_ = 0;
  size_t group_records_ = 0;
  size_t repeated_bytes_ = 0;
};

}  // namespace frun
