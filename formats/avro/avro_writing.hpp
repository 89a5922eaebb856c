#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/connector/change_writer.hpp"
#include "formats/avro/avro_schema.hpp"
#include "formats/value_source.hpp"

namespace frun {

/// How values of one SQL type are written as one Avro type.
struct AvroWriting {
  enum class Kind : uint8_t {
    Null,
    Boolean,
    Integer,  ///< An Int64 that needs no scaling.
    Long,
    Float,
    Double,
    Bytes,
    Fixed,
    Symbol,
    Decimal,
    UuidBytes,
    AsText,
    Array,
    Map,
    Record,
  };

  Kind kind = Kind::Null;
  DataType type;
  /// Names the value in messages.
  std::string path;
  /// The branch that takes values, if the Avro type is a union.
  const AvroNode* node = nullptr;
  /// -1 where there is none.
  int value_branch = -1;
  int null_branch = -1;
  /// A Long is the stored value times `factor` over `divisor`, rounded down.
  int64_t factor = 1;
  int64_t divisor = 1;
  /// The one inside an array or a map, or the fields of a record.
  std::vector<AvroWriting> members;
  /// A Record's members follow the ROW's fields.
  bool in_order = false;
  /// Of a field: its place in the view or the ROW. Unused for a Null.
  size_t source = 0;
};

/// How each field of `record` is written from `columns`. A field without a column must take null,
/// unless it is called `spared`, and is then left out. Throws AvroSchemaError if they do not fit.
std::vector<AvroWriting> plan_avro_fields(const AvroNode& record, std::span<const Field> columns,
                                          std::string_view spared = {});

/// Writes the values of one batch. Throws RunError for one that its Avro type cannot hold.
class AvroValueWriter {
 public:
  AvroValueWriter(const Schema& schema, const Batch& batch)
      : columns_(ColumnText::of(schema, batch)) {}

  /// Takes and returns a place in `out`, as ChangeWriter::reserve does.
  char* write_fields(ChangeWriter& out, char* at, std::span<const AvroWriting> fields, size_t row);

 private:
  template <class Source>
  char* write_value(char* at, const AvroWriting& writing, Source& source);
  char* write_rare_value(char* at, const AvroWriting& writing, const Datum& value);
  char* write_bytes(char* at, std::string_view bytes);
  char* write_decimal(char* at, const AvroWriting& writing, int128 digits);
  char* write_key(char* at, const AvroWriting& map, ItemSource& items);
  std::string_view key_text(const DataType& type, Item key);
  char* write_items(char* at, const AvroWriting& writing, ItemSource& items);
  char* write_record(char* at, const AvroWriting& writing, ItemSource& items);

  std::vector<ColumnText> columns_;
  ChangeWriter* out_ = nullptr;
  ItemSource items_;
  std::string text_;
  std::string unescaped_;
};

}  // namespace frun
