#pragma once

#include <array>
#include <string>
#include <vector>

#include "core/connector/source_value.hpp"
#include "core/data/calendar.hpp"
#include "formats/protobuf/proto_copy.hpp"
#include "formats/protobuf/proto_scanner.hpp"

namespace frun {

/// How a field is read as a SQL type.
struct ProtoReading {
  /// Null for a field of a ROW that the message lacks.
  const ProtoField* field = nullptr;
  /// It takes all values of a repeated field, and not one.
  bool takes_list = false;
  DataType type;
  /// A ROW's fields, a MAP's key and value, or an ARRAY's element.
  std::vector<ProtoReading> members;
  ProtoCopy copy = ProtoCopy::Convert;
  /// For ProtoCopy::Integer.
  ExactRange range{};
  /// A ROW of copies, which has the message's fields in the order of their numbers.
  bool is_flat_row = false;

  /// Throws ProtoError if the two can never fit.
  static ProtoReading of(const ProtoField& field, bool takes_list, const DataType& type);

  /// One value gives one SourceValue.
  bool is_scalar() const { return !takes_list && field->holds_scalars() && members.empty(); }
};

/// For each of `names`, the field of `message` that goes by it, or null.
std::vector<const ProtoField*> match_proto_fields(const ProtoMessage& message,
                                                  std::span<const Field> names);

bool is_proto_text(std::string_view bytes);

/// Reads a Timestamp from 1970 on, in the form that libraries write. False says nothing of it.
inline bool read_usual_timestamp(std::string_view bytes, int64_t& micros) {
  const char* at = bytes.data();
  const char* end = at + bytes.size();
  uint64_t seconds = 0;
  uint64_t nanos = 0;
  if (at != end && *at == kProtoSecondsTag) at = read_wire_varint(at + 1, end, seconds);
  if (at != nullptr && at != end && *at == kProtoNanosTag)
    at = read_wire_varint(at + 1, end, nanos);
  micros = static_cast<int64_t>(seconds * kMicrosPerSecond + nanos / kNanosPerMicro);
  return at == end && seconds < kMaxTimestamp / kMicrosPerSecond && nanos < kNanosPerSecond;
}

/// Turns fields into SQL values, on one thread. A function that returns false has set `fault`.
///
/// Scanned messages stand on a stack. `level` is the place of the one that holds the field.
class ProtoValues {
 public:
  ProtoFields& fields(size_t level) { return levels_[level]; }
  bool scan(size_t level, const ProtoMessage& type, std::string_view bytes) {
    return level < levels_.size() ? levels_[level].scan(type, bytes, fault) : refuse_nesting();
  }

  /// The value of a field that is not repeated: given, or its default. Nothing stands for NULL.
  [[gnu::always_inline]] bool find(size_t level, const ProtoField& field,
                                   std::optional<WireValue>& value) {
    ProtoFields& message = levels_[level];
    if (field.has_presence && !message.has(field)) {
      if (field.required) return refuse_missing(field);
      if (!field.has_default) return true;
    }
    value = message.single(field);
    return true;
  }

  /// One value of a field that `holds_scalars`. An enum gives its name, unless `type` is numeric.
  bool to_scalar(size_t level, const ProtoField& field, WireValue value, const DataType& type,
                 SourceValue& scalar);

  // These add to `items`.
  bool add_field(size_t level, const ProtoReading& reading);
  bool add_value(size_t level, const ProtoReading& reading, WireValue value);

  ItemWriter items;
  /// Of the column at hand.
  const TimeReading* times = nullptr;
  std::string fault;

 private:
  bool refuse_nesting();
  bool refuse_missing(const ProtoField& field);
  bool message_to_scalar(size_t level, const ProtoMessage& message, const DataType& type,
                         SourceValue& scalar);
  bool add_scalar(size_t level, const ProtoField& field, WireValue value, const DataType& type);
  /// The usual cases of `add_value`. False says nothing of the value, and adds nothing.
  bool try_copy(const ProtoReading& reading, WireValue value);
  bool try_flat_row(const ProtoReading& reading, std::string_view bytes);
  bool add_any_value(size_t level, const ProtoReading& reading, WireValue value);
  bool add_list(size_t level, const ProtoReading& reading);
  bool add_row(size_t level, const ProtoReading& reading);
  bool add_variant_field(size_t level, const ProtoField& field);
  bool add_variant_value(size_t level, const ProtoField& field, WireValue value);
  bool add_variant_message(size_t level, const ProtoMessage& message);
  /// Makes the VARIANT that was added from `start` on a `type`, which is VARIANT or text.
  void recast_variant(size_t start, const DataType& type);

  std::array<ProtoFields, kMaxProtoNesting> levels_;
  std::string json_;
};

}  // namespace frun
