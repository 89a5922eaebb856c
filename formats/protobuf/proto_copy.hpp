#pragma once

#include "core/data/types.hpp"
#include "formats/protobuf/proto_types.hpp"

namespace frun {

/// The pairs of a field and a SQL type that are common enough to be read and written directly.
enum class ProtoCopy : uint8_t { Convert, Integer, Double, Boolean, Text, Binary, Timestamp };

/// For one value of `field`. An Integer must still be checked against the other side's range.
inline ProtoCopy proto_copy_of(const ProtoField& field, const DataType& type) {
  if (field.is_integer() && !field.is_unsigned_64() && type.is_integer() &&
      type.physical() == Physical::Int64) {
    return ProtoCopy::Integer;
  }
  if (field.type == ProtoType::Double && type.id == TypeId::Double) return ProtoCopy::Double;
  if (field.type == ProtoType::Bool && type.id == TypeId::Boolean) return ProtoCopy::Boolean;
  if (field.type == ProtoType::String && type.is_text()) return ProtoCopy::Text;
  if (field.type == ProtoType::Bytes && type.is_binary()) return ProtoCopy::Binary;
  const bool is_timestamp =
      field.type == ProtoType::Message && field.message->meaning == ProtoMeaning::Timestamp;
  return is_timestamp && type.is_timestamp() ? ProtoCopy::Timestamp : ProtoCopy::Convert;
}

inline constexpr char kProtoSecondsTag = wire_tag(1, WireType::Varint);
inline constexpr char kProtoNanosTag = wire_tag(2, WireType::Varint);

}  // namespace frun
