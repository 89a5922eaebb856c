#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/connector/record_writer.hpp"
#include "formats/avro/avro_cursor.hpp"
#include "formats/avro/avro_plan.hpp"

namespace frun {

bool is_utf8_beyond_ascii(std::string_view text);

/// For a text after which kChunkPadding bytes are readable.
[[gnu::always_inline]] inline bool is_padded_utf8(std::string_view text) {
  const uint64_t beyond_ascii = match_block(text.data(), [](auto bytes) { return bytes < 0; });
  return static_cast<size_t>(std::countr_zero(beyond_ascii)) >= text.size() ||
         is_utf8_beyond_ascii(text);
}

/// Reads whatever an AvroStep cannot store as it comes: conversions, paths and nested values.
class AvroValueReader {
 public:
  AvroValueReader(AvroWalker& walker, RecordWriter& writer) : walker_(walker), writer_(writer) {}

  /// Follows a path, and the unions on it. Gives the reading of the value at which the walker then
  /// stands, which is Absent if there is none; or null for a failure.
  const AvroReading* descend(const AvroReading& from);

  /// Sets `slot`, which is claimed. `reading` has no path.
  bool read(const AvroReading& reading, RecordWriter::Slot& slot);

  /// Why the last call failed, in a value of `column`.
  std::string take_fault(std::string_view column);

 private:
  using Kind = AvroReading::Kind;
  /// Where a field of a ROW was written. Empty if it has not come.
  struct Place {
    size_t begin = 0;
    size_t end = 0;
  };

  /// Moves to the entry or the element. `found` says whether there is one.
  bool seek_item(const AvroReading& reading, bool& found);
  bool read_scalar(const AvroNode& node, SourceValue& value);
  bool read_text(std::string_view& text);
  bool read_decimal(std::string_view bytes, int64_t scale, SourceValue& value);

  // Each of these adds one item.
  bool add(const AvroReading& any, int depth);
  bool add_other(const AvroReading& reading, int depth);
  bool add_scalar(const DataType& type, const SourceValue& value);
  bool add_binary_key(const DataType& type, std::string_view json);
  bool add_json_text();
  bool add_as_json(const AvroNode& node, int depth);
  bool add_items(const AvroReading& reading, int depth);
  bool add_row(const AvroReading& reading, int depth);
  bool add_variant(const AvroNode& node, int depth);

  bool arrange_fields(std::span<const Field> fields, size_t start, size_t first_place);
  bool has_room() { return items_.size() <= kMaxRecordBytes || refuse_size(); }

  // These note a fault, and give false.
  [[gnu::noinline]] bool refuse_size();
  [[gnu::noinline]] bool refuse_text();
  [[gnu::noinline]] bool blame(const Field& field);
  [[gnu::noinline]] bool lacks(const Field& field, std::string_view value);
  bool fail(std::string problem);

  AvroWalker& walker_;
  RecordWriter& writer_;
  const TimeReading* times_ = nullptr;
  ItemWriter items_;
  /// Of the rows that are open, and out of order.
  std::vector<Place> places_;
  std::string scratch_;
  /// Empty if the walker has the fault.
  std::string problem_;
  /// The fields that lead to it.
  std::string path_;
};

}  // namespace frun
