#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "formats/protobuf/proto_wire.hpp"

// Message types, in the form that decoding and encoding need. A ProtoSchema owns them.

namespace frun {

/// Numbered as in descriptor.proto.
enum class ProtoType : uint8_t {
  Double = 1,
  Float,
  Int64,
  UInt64,
  Int32,
  Fixed64,
  Fixed32,
  Bool,
  String,
  Group,
  Message,
  Bytes,
  UInt32,
  Enum,
  SFixed32,
  SFixed64,
  SInt32,
  SInt64,
};

/// What a message type stands for, beyond its fields.
enum class ProtoMeaning : uint8_t {
  Record,
  MapEntry,
  Struct,
  Value,
  ListValue,
  Wrapper,  ///< This and the following stand for a scalar.
  Timestamp,
  Duration,
  Date,
  TimeOfDay,
  Decimal,
};

struct ProtoEnum {
  std::string name;
  /// Of aliases, the first.
  std::map<int32_t, std::string> names;
  std::map<std::string, int32_t, std::less<>> numbers;
};

struct ProtoMessage;

struct ProtoField {
  static constexpr uint32_t kNoOneof = ~uint32_t{0};

  /// Of one value, unpacked.
  uint64_t tag = 0;
  /// Its place among its message's fields.
  uint32_t index = 0;
  /// Its oneof's place, counting on from the last field's.
  uint32_t oneof = kNoOneof;
  ProtoType type = ProtoType::Int32;
  bool repeated = false;
  /// How it is written. Either form is read.
  bool packed = false;
  bool required = false;
  /// Being absent differs from being zero.
  bool has_presence = false;
  /// The .proto file gives it one.
  bool has_default = false;
  const ProtoMessage* message = nullptr;
  const ProtoEnum* enumeration = nullptr;
  uint64_t default_bits = 0;
  std::string default_bytes;
  std::string name;
  std::string json_name;
  /// For messages, such as "shop.Order.tags (repeated string)".
  std::string title;

  uint32_t number() const { return tag >> 3; }
  bool is_numeric() const { return message == nullptr && wire_type_of(tag) != WireType::Bytes; }
  bool is_float() const { return type == ProtoType::Double || type == ProtoType::Float; }
  bool is_integer() const {
    return is_numeric() && !is_float() && type != ProtoType::Bool && type != ProtoType::Enum;
  }
  bool is_unsigned_64() const { return type == ProtoType::UInt64 || type == ProtoType::Fixed64; }
  bool is_map() const;
  /// Each of its values reads as one SQL value that is not nested.
  bool holds_scalars() const;

  WireValue default_value() const {
    return is_numeric() ? WireValue{default_bits} : WireValue::of(default_bytes);
  }

  /// Of an integer or an enum. An unsigned one of 64 bits wraps around.
  [[gnu::always_inline]] int64_t integer(uint64_t bits) const {
    switch (type) {
      case ProtoType::Int32:
      case ProtoType::SFixed32:
      case ProtoType::Enum: return static_cast<int32_t>(bits);
      case ProtoType::UInt32: return static_cast<uint32_t>(bits);
      case ProtoType::SInt32: return from_zigzag_bits(static_cast<uint32_t>(bits));
      case ProtoType::SInt64: return from_zigzag_bits(bits);
      default: return static_cast<int64_t>(bits);
    }
  }
};

struct ProtoMessage {
  /// With its package.
  std::string name;
  ProtoMeaning meaning = ProtoMeaning::Record;
  /// As declared. Those of a type with a meaning are numbered from 1, in order.
  std::vector<ProtoField> fields;
  size_t oneofs = 0;
  /// Where it stands in its file: the place of a message, of one nested in that, and so on.
  std::vector<int64_t> indexes;
  /// The fields by number: null for a small number that is none.
  std::vector<const ProtoField*> small_numbers;
  std::map<uint64_t, const ProtoField*> large_numbers;

  const ProtoField* find(uint64_t number) const {
    if (number < small_numbers.size()) return small_numbers[number];
    const auto found = large_numbers.find(number);
    return found == large_numbers.end() ? nullptr : found->second;
  }
  bool is_scalar() const { return meaning >= ProtoMeaning::Wrapper; }
  /// It stands for a JSON value.
  bool is_json() const { return meaning >= ProtoMeaning::Struct && !is_scalar(); }
};

inline bool ProtoField::is_map() const {
  return repeated && message != nullptr && message->meaning == ProtoMeaning::MapEntry;
}
inline bool ProtoField::holds_scalars() const { return message == nullptr || message->is_scalar(); }

}  // namespace frun
