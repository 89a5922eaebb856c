#include "formats/protobuf/proto_values.hpp"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "core/data/calendar.hpp"
#include "core/data/column_matcher.hpp"
#include "core/data/json_writer.hpp"
#include "core/data/unaligned.hpp"
#include "core/data/variant.hpp"
#include "formats/debezium.hpp"
#include "formats/protobuf/proto_schema.hpp"

namespace frun {
namespace {

/// Such a type takes a message or a list whole: as it is, or as JSON.
bool takes_any_proto(const DataType& type) { return type.id == TypeId::Variant || type.is_text(); }

/// Of a scanned message that stands for a time or a decimal. Nothing if it is out of range.
std::optional<SourceValue> proto_meant_value(const ProtoMessage& message,
                                             const ProtoFields& given) {
  const auto part = [&](size_t index) {
    return message.fields[index].integer(given.scalar(message.fields[index]).bits);
  };
  const auto below = [&](size_t index, int64_t limit) {
    return part(index) >= 0 && part(index) < limit;
  };
  const auto micros = [&] { return int128{part(0)} * kMicrosPerSecond + part(1) / kNanosPerMicro; };
  switch (message.meaning) {
    case ProtoMeaning::Timestamp:
      if (!below(1, kNanosPerSecond)) return std::nullopt;
      return SourceValue::instant(micros());
    case ProtoMeaning::Duration:
      if (std::abs(part(1)) >= kNanosPerSecond) return std::nullopt;
      return SourceValue::duration(micros());
    case ProtoMeaning::Date: {
      const CivilDate date{static_cast<int32_t>(part(0)), static_cast<int32_t>(part(1)),
                           static_cast<int32_t>(part(2))};
      // The year 0 stands for a day of any year.
      if (date.year < 1 || !is_valid(date)) return std::nullopt;
      return SourceValue::date(days_from_civil(date));
    }
    case ProtoMeaning::TimeOfDay:
      if (!below(0, 24) || !below(1, 60) || !below(2, 60) || !below(3, kNanosPerSecond)) {
        return std::nullopt;
      }
      return SourceValue::time(((part(0) * 60 + part(1)) * 60 + part(2)) * kNanosPerSecond +
                               part(3));
    default: {
      const auto decimal = read_unscaled_decimal(given.scalar(message.fields[0]).bytes(), part(2));
      return decimal ? std::optional(SourceValue::decimal(*decimal)) : std::nullopt;
    }
  }
}

bool is_flat_proto_row(const ProtoReading& row) {
  if (row.members.size() != row.field->message->fields.size()) return false;
  uint64_t last_tag = 0;
  return std::ranges::all_of(row.members, [&](const ProtoReading& member) {
    if (member.copy == ProtoCopy::Convert || member.copy == ProtoCopy::Timestamp) return false;
    const ProtoField& field = *member.field;
    return field.oneof == ProtoField::kNoOneof && field.tag < 0x80 &&
           std::exchange(last_tag, field.tag) < field.tag;
  });
}

}  // namespace

std::vector<const ProtoField*> match_proto_fields(const ProtoMessage& message,
                                                  std::span<const Field> names) {
  const ColumnMatcher matcher(names);
  std::vector<const ProtoField*> matches(names.size());
  for (const auto name : {&ProtoField::name, &ProtoField::json_name}) {
    for (const ProtoField& field : message.fields) {
      const std::optional<size_t> place = matcher.find(field.*name);
      if (!place || (matches[*place] != nullptr && names[*place].name != field.name)) continue;
      matches[*place] = &field;
    }
  }
  return matches;
}

bool is_proto_text(std::string_view bytes) {
  // Three words that overlap, so that short texts of many sizes take the same branch.
  if (const size_t size = bytes.size(); size >= 4 && size <= 24) {
    const auto ends_and_middle = [&]<class Word>() -> uint64_t {
      const size_t last = size - sizeof(Word);
      return load_unaligned<Word>(bytes.data()) | load_unaligned<Word>(bytes.data() + last / 2) |
             load_unaligned<Word>(bytes.data() + last);
    };
    const uint64_t bits =
        size < 8 ? ends_and_middle.operator()<uint32_t>() : ends_and_middle.operator()<uint64_t>();
    if ((bits & 0x8080'8080'8080'8080) == 0) return true;
  }
  return simdjson::validate_utf8(bytes.data(), bytes.size());
}

ProtoReading ProtoReading::of(const ProtoField& field, bool takes_list, const DataType& type) {
  ProtoReading reading{&field, takes_list, type};
  if (!takes_list) reading.copy = proto_copy_of(field, type);
  if (reading.copy == ProtoCopy::Integer) reading.range = exact_range(type);
  const auto whole = [](const ProtoField& inner, const DataType& as) {
    return of(inner, inner.repeated, as);
  };
  if (takes_list && type.id == TypeId::Array) {
    reading.members = {of(field, false, type.element())};
  } else if (takes_list && type.id == TypeId::Map && field.is_map()) {
    reading.members = {whole(field.message->fields[0], type.key()),
                       whole(field.message->fields[1], type.value())};
  } else if (!takes_list && type.id == TypeId::Row && field.message != nullptr) {
    const std::vector<const ProtoField*> matches =
        match_proto_fields(*field.message, type.fields());
    for (size_t i = 0; i < matches.size(); ++i) {
      reading.members.push_back(matches[i] == nullptr ? ProtoReading{}
                                                      : whole(*matches[i], type.fields()[i].type));
    }
    reading.is_flat_row = is_flat_proto_row(reading);
  } else if (!takes_any_proto(type)) {
    const bool may_be_json = field.type == ProtoType::String;
    if (!reading.is_scalar() || (type.is_nested() && !may_be_json)) {
      throw ProtoError(fmt::format("{} cannot be read as {}", field.title, type.to_string()));
    }
  }
  return reading;
}

bool ProtoValues::refuse_nesting() {
  fault = fmt::format("messages nest deeper than the limit of {}", kMaxProtoNesting);
  return false;
}

bool ProtoValues::refuse_missing(const ProtoField& field) {
  fault = fmt::format("the required field {} is missing", field.title);
  return false;
}

bool ProtoValues::to_scalar(size_t level, const ProtoField& field, WireValue value,
                            const DataType& type, SourceValue& scalar) {
  switch (field.type) {
    case ProtoType::Double: scalar = SourceValue::float64(std::bit_cast<double>(value.bits)); break;
    case ProtoType::Float:
      scalar = SourceValue::float32(std::bit_cast<float>(static_cast<uint32_t>(value.bits)));
      break;
    case ProtoType::Bool: scalar = SourceValue::boolean(value.bits != 0); break;
    case ProtoType::UInt64:
    case ProtoType::Fixed64: scalar = SourceValue::integer(value.bits); break;
    case ProtoType::Bytes: scalar = SourceValue::binary(value.bytes()); break;
    case ProtoType::String:
      if (type.is_binary()) {
        scalar = SourceValue::binary(value.bytes());
      } else if (value.bits == 0 && !takes_any_proto(type)) {
        // It is how proto3 leaves out a date or a number that a string spells.
        scalar = {};
      } else if (is_proto_text(value.bytes())) {
        scalar = SourceValue::text(value.bytes());
      } else {
        fault = fmt::format("{} is not valid UTF-8; read it as VARBINARY", field.title);
        return false;
      }
      break;
    case ProtoType::Group:
    case ProtoType::Message:
      return scan(level + 1, *field.message, value.bytes()) &&
             message_to_scalar(level + 1, *field.message, type, scalar);
    default:
      scalar = SourceValue::integer(field.integer(value.bits));
      if (field.enumeration != nullptr && !type.is_numeric()) {
        const auto named = field.enumeration->names.find(static_cast<int32_t>(scalar.number));
        if (named != field.enumeration->names.end()) scalar = SourceValue::text(named->second);
      }
  }
  return true;
}

bool ProtoValues::message_to_scalar(size_t level, const ProtoMessage& message, const DataType& type,
                                    SourceValue& scalar) {
  if (message.meaning == ProtoMeaning::Wrapper) {
    const ProtoField& inner = message.fields[0];
    return to_scalar(level, inner, levels_[level].scalar(inner), type, scalar);
  }
  const std::optional<SourceValue> meant = proto_meant_value(message, levels_[level]);
  if (!meant) {
    fault = fmt::format("a {} is out of range; read it as a ROW", message.name);
    return false;
  }
  scalar = *meant;
  return true;
}

bool ProtoValues::add_scalar(size_t level, const ProtoField& field, WireValue value,
                             const DataType& type) {
  SourceValue scalar;
  if (!to_scalar(level, field, value, type, scalar)) return false;
  if (add_converted(items, type, scalar, *times)) return true;
  fault = fmt::format("{}: {}", field.title, cannot_convert(type, scalar, *times));
  return false;
}

bool ProtoValues::add_field(size_t level, const ProtoReading& reading) {
  if (reading.takes_list) return add_list(level, reading);
  std::optional<WireValue> value;
  if (reading.field != nullptr && !find(level, *reading.field, value)) return false;
  if (value) return add_value(level, reading, *value);
  items.add_null();
  return true;
}

[[gnu::always_inline]] inline bool ProtoValues::try_copy(const ProtoReading& reading,
                                                         WireValue value) {
  switch (reading.copy) {
    case ProtoCopy::Integer: {
      const int64_t number = reading.field->integer(value.bits);
      if (!reading.range.contains(number)) return false;
      items.add_integer(number);
      return true;
    }
    case ProtoCopy::Double: items.add_real(std::bit_cast<double>(value.bits)); return true;
    case ProtoCopy::Boolean: items.add_boolean(value.bits != 0); return true;
    case ProtoCopy::Text:
      if (!is_proto_text(value.bytes())) return false;
      [[fallthrough]];
    case ProtoCopy::Binary: items.add_string(value.bytes()); return true;
    default: return false;
  }
}

/// Libraries write each field once and in order, and such a message needs no scan.
bool ProtoValues::try_flat_row(const ProtoReading& reading, std::string_view bytes) {
  const char* at = bytes.data();
  const char* const end = at + bytes.size();
  const size_t start = items.begin_list();
  const auto give_up = [&] {
    items.truncate(start);
    return false;
  };
  for (const ProtoReading& member : reading.members) {
    const ProtoField& field = *member.field;
    WireValue value;
    if (at != end && static_cast<uint8_t>(*at) == field.tag) {
      at = read_wire_value(field.tag, at + 1, end, value);
    } else if (field.has_presence) {
      const Field& declared = reading.type.fields()[&member - reading.members.data()];
      if (field.required || field.has_default || !declared.nullable) return give_up();
      items.add_null();
      continue;
    }
    if (at == nullptr || !try_copy(member, value)) return give_up();
  }
  if (at != end) return give_up();
  items.end_list();
  return true;
}

bool ProtoValues::add_value(size_t level, const ProtoReading& reading, WireValue value) {
  return (reading.is_flat_row ? try_flat_row(reading, value.bytes()) : try_copy(reading, value)) ||
         add_any_value(level, reading, value);
}

bool ProtoValues::add_any_value(size_t level, const ProtoReading& reading, WireValue value) {
  const ProtoField& field = *reading.field;
  if (reading.is_scalar()) return add_scalar(level, field, value, reading.type);
  if (reading.type.id == TypeId::Row) {
    return scan(level + 1, *field.message, value.bytes()) && add_row(level + 1, reading);
  }
  const size_t start = items.size();
  if (!add_variant_value(level, field, value)) return false;
  recast_variant(start, reading.type);
  return true;
}

bool ProtoValues::add_list(size_t level, const ProtoReading& reading) {
  const ProtoField& field = *reading.field;
  const size_t start = items.size();
  if (reading.members.empty()) {
    if (!add_variant_field(level, field)) return false;
    recast_variant(start, reading.type);
    return true;
  }
  const bool is_map = reading.type.id == TypeId::Map;
  items.begin_list();
  const bool added = levels_[level].each(field, fault, [&](WireValue value) {
    if (!is_map) return add_value(level, reading.members[0], value);
    return scan(level + 1, *field.message, value.bytes()) &&
           add_field(level + 1, reading.members[0]) && add_field(level + 1, reading.members[1]);
  });
  if (added) is_map ? items.end_map(start) : items.end_list();
  return added;
}

bool ProtoValues::add_row(size_t level, const ProtoReading& reading) {
  const std::span<const Field> declared = reading.type.fields();
  items.begin_list();
  for (size_t i = 0; i < declared.size(); ++i) {
    const size_t start = items.size();
    if (!add_field(level, reading.members[i])) return false;
    if (!declared[i].nullable && items.item(start).is_null()) {
      fault = fmt::format("field \"{}\" is NOT NULL, but a {} has no value for it",
                          declared[i].name, reading.field->message->name);
      return false;
    }
  }
  items.end_list();
  return true;
}

bool ProtoValues::add_variant_field(size_t level, const ProtoField& field) {
  if (!field.repeated) return add_variant_value(level, field, levels_[level].single(field));
  begin_variant(items, field.is_map() ? VariantKind::Map : VariantKind::Array);
  const size_t start = items.begin_list();
  const bool added = levels_[level].each(field, fault, [&](WireValue value) {
    if (!field.is_map()) return add_variant_value(level, field, value);
    return scan(level + 1, *field.message, value.bytes()) &&
           add_variant_field(level + 1, field.message->fields[0]) &&
           add_variant_field(level + 1, field.message->fields[1]);
  });
  if (added) field.is_map() ? items.end_map(start) : items.end_list();
  return added;
}

bool ProtoValues::add_variant_value(size_t level, const ProtoField& field, WireValue value) {
  if (field.holds_scalars()) return add_scalar(level, field, value, kVariantType);
  return scan(level + 1, *field.message, value.bytes()) &&
         add_variant_message(level + 1, *field.message);
}

bool ProtoValues::add_variant_message(size_t level, const ProtoMessage& message) {
  const ProtoFields& given = levels_[level];
  if (message.meaning == ProtoMeaning::Value) {
    // Its first field stands for JSON's null.
    for (const ProtoField& field : std::span(message.fields).subspan(1)) {
      if (given.has(field)) return add_variant_field(level, field);
    }
    add_variant_null(items);
    return true;
  }
  if (message.is_json()) return add_variant_field(level, message.fields[0]);
  begin_variant(items, VariantKind::Map);
  const size_t start = items.begin_list();
  for (const ProtoField& field : message.fields) {
    if (field.has_presence && !field.has_default && !given.has(field)) continue;
    add_variant_string(items, field.name);
    if (!add_variant_field(level, field)) return false;
  }
  items.end_map(start);
  return true;
}

void ProtoValues::recast_variant(size_t start, const DataType& type) {
  if (!type.is_text()) return;
  const std::string_view json = json_text(json_, kVariantType, items.item(start));
  items.truncate(start);
  items.add_string(json);
}

}  // namespace frun
