#pragma once

#include <string>
#include <vector>

#include "core/connector/change_writer.hpp"
#include "formats/protobuf/proto_copy.hpp"
#include "formats/value_source.hpp"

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
  /// Those follow the ROW's fields.
  bool in_order = false;
  ProtoCopy copy = ProtoCopy::Convert;
};

/// For each of `columns`, in the order of field numbers. Throws ProtoError for one that has no
/// field or does not fit it, and for a required field without one.
std::vector<ProtoWriting> plan_proto_writing(const ProtoMessage& message,
                                             std::span<const Field> columns);

/// Writes the rows of one batch as messages. Throws ProtoError for a value that its field cannot
/// hold. Functions take and return a place in the output, as ChangeWriter::reserve does.
class ProtoWriter {
 public:
  /// A plan's source after the last column is the weight. The arguments must outlive this.
  ProtoWriter(const Schema& schema, const Batch& batch, ChangeWriter& out);

  char* write(char* at, std::span<const ProtoWriting> plan, size_t row);
  /// The same, after its size.
  char* write_delimited(char* at, std::span<const ProtoWriting> plan, size_t row);

  /// A field that was given a NULL, which readers cannot tell from zero or empty; or null.
  const ProtoField* lost_null() const { return lost_null_; }

 private:
  template <class Source>
  char* add_field(char* at, const ProtoWriting& writing, Source& source);
  /// Notes that a member of a oneof is set.
  void choose(const ProtoField& field);
  /// One that is not NULL, with its tag. With `drops_zero`, a zero or an empty string is left out.
  template <class Source>
  char* add_value(char* at, const ProtoWriting& writing, Source& source, bool drops_zero);
  char* add_list(char* at, const ProtoWriting& writing, ItemSource& items);
  char* add_packed(char* at, const ProtoWriting& element, ItemSource& items);
  char* add_entry(char* at, const ProtoWriting& map, ItemSource& items);
  char* add_row(char* at, const ProtoWriting& writing, ItemSource& items);
  char* add_converted(char* at, const DataType& type, const ProtoField& field, const Datum& datum,
                      bool drops_zero);
  char* add_message(char* at, const DataType& type, const ProtoMessage& message,
                    const Datum& datum);
  char* add_json(char* at, const ProtoMessage& message, Item variant);
  char* add_json_field(char* at, const ProtoField& field, Item variant);

  char* put_timestamp(char* at, const ProtoField& field, int64_t micros);
  char* put_number(char* at, const ProtoField& field, uint64_t bits);
  char* put_bytes(char* at, const ProtoField& field, std::string_view bytes);

  /// A message, a group or a packed list that is being written.
  struct Opened {
    uint64_t tag;
    /// Of the byte that was left for its size.
    size_t offset;
  };
  Opened open(char*& at, uint64_t tag);
  char* close(char* at, Opened opened);
  char* fill_in_size(char* at, size_t offset);

  std::vector<ColumnText> columns_;
  ChangeWriter& out_;
  ItemSource items_;
  /// The members of oneofs that the open messages have set; the innermost one's from
  /// `first_chosen_`.
  std::vector<const ProtoField*> chosen_;
  size_t first_chosen_ = 0;
  const ProtoField* lost_null_ = nullptr;
  std::string unescaped_;
  std::string text_;
};

}  // namespace frun
