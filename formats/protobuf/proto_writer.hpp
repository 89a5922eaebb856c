#pragma once

#include <string>
#include <vector>

#include "core/connector/column_text.hpp"
#include "formats/protobuf/proto_copy.hpp"

namespace frun {

/// How a column, or a part of one, is written as a field.
struct ProtoWriting {
  const ProtoField* field = nullptr;
  /// Its place in its row.
  size_t source = 0;
  DataType type;
  /// It is all values of a repeated field, and not one.
  bool is_list = false;
  /// A ROW's fields by their numbers, a MAP's key and value, or an ARRAY's element.
  std::vector<ProtoWriting> members;
  ProtoCopy copy = ProtoCopy::Convert;
  Physical physical = type.physical();
};

/// For each of `columns`, in the order of field numbers. Throws ProtoError for one that has no
/// field or does not fit it, and for a required field without one.
std::vector<ProtoWriting> plan_proto_writing(const ProtoMessage& message,
                                             std::span<const Field> columns);

/// Encodes messages, one at a time. Throws ProtoError for a value that its field cannot hold.
class ProtoWriter {
 public:
  /// One row as a message, valid until the next call. The source after the last of `columns` is
  /// `weight`.
  std::string_view write(std::span<const ProtoWriting> plan, std::span<const ColumnText> columns,
                         size_t row, int64_t weight);

 private:
  /// A SQL value that is not NULL, in the member that its physical type uses.
  struct Datum {
    int128 integer = 0;
    double real = 0;
    /// For a nested type, its item.
    std::string_view bytes;
  };

  void add_column(const ProtoWriting& writing, const ColumnText& column, size_t row);
  Datum datum_of(const ProtoWriting& writing, Item item);
  void add_null(const ProtoWriting& writing) const;
  void add_field(const ProtoWriting& writing, const Datum& datum);
  /// Notes that a member of a oneof is set.
  void choose(const ProtoField& field);
  void add_list(const ProtoWriting& writing, Item list);
  /// With its tag. With `drops_zero`, a zero or an empty string is left out.
  void add_value(const ProtoWriting& writing, const ProtoField& field, const Datum& datum,
                 bool drops_zero);
  void add_converted(const ProtoWriting& writing, const ProtoField& field, const Datum& datum,
                     bool drops_zero);
  void add_message(const ProtoWriting& writing, const ProtoMessage& message, const Datum& datum);
  void add_row(const ProtoWriting& writing, Item row);
  void add_json(const ProtoMessage& message, Item variant);
  void add_json_field(const ProtoField& field, Item variant);
  std::string_view text_of(const DataType& type, const Datum& datum);

  void put_timestamp(const ProtoField& field, int64_t micros);
  void put_varint(uint64_t value);
  void put_number(const ProtoField& field, uint64_t bits);
  void put_tagged(const ProtoField& field, uint64_t bits);
  void put_bytes(const ProtoField& field, std::string_view bytes);
  /// Writes the tag and leaves room for a length, which `close` fills in.
  size_t open(uint64_t tag);
  void close(uint64_t tag, size_t start);
  char* reserve(size_t size);

  std::string buffer_;
  size_t size_ = 0;
  /// The members of oneofs that the open messages have set; the innermost one's from
  /// `first_chosen_`.
  std::vector<const ProtoField*> chosen_;
  size_t first_chosen_ = 0;
  /// The fields of the open ROWs.
  std::vector<Item> row_items_;
  std::string unescaped_;
  std::string text_;
  ItemWriter item_;
};

}  // namespace frun
