#include "formats/protobuf/proto_writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/data/calendar.hpp"
#include "core/data/variant.hpp"
#include "formats/protobuf/proto_schema.hpp"
#include "formats/protobuf/proto_values.hpp"
#include "formats/twos_complement.hpp"

namespace frun {
namespace {

/// Whether one value of `field` holds a `type`, other than a ROW.
bool proto_field_holds(const ProtoField& field, const DataType& type) {
  const bool is_whole = type.is_integer() || (type.id == TypeId::Decimal && type.scale == 0);
  if (type.id == TypeId::Null) return true;
  if (field.is_integer()) return is_whole;
  if (field.is_float()) return type.is_numeric();
  switch (field.type) {
    case ProtoType::Bool: return type.id == TypeId::Boolean;
    case ProtoType::Enum: return is_whole || type.is_text();
    case ProtoType::String: return !type.is_binary();
    case ProtoType::Bytes: return type.is_binary() || type.is_text();
    default: break;
  }
  switch (field.message->meaning) {
    case ProtoMeaning::Wrapper: return proto_field_holds(field.message->fields[0], type);
    case ProtoMeaning::Timestamp: return type.is_timestamp();
    case ProtoMeaning::Duration: return type.id == TypeId::ShortInterval;
    case ProtoMeaning::Date: return type.id == TypeId::Date;
    case ProtoMeaning::TimeOfDay: return type.id == TypeId::Time;
    case ProtoMeaning::Decimal: return type.is_integer() || type.id == TypeId::Decimal;
    default: return field.message->is_json() && type.id == TypeId::Variant;
  }
}

ProtoWriting plan_proto_field(const ProtoField& field, bool is_list, const DataType& type) {
  ProtoWriting writing{.field = &field, .type = type, .is_list = is_list};
  if (!is_list) writing.copy = proto_copy_of(field, type);
  if (is_list && type.id == TypeId::Array) {
    writing.members = {plan_proto_field(field, false, type.element())};
  } else if (is_list && type.id == TypeId::Map && field.is_map()) {
    writing.members = {plan_proto_field(field.message->fields[0], false, type.key()),
                       plan_proto_field(field.message->fields[1], false, type.value())};
  } else if (!is_list && type.id == TypeId::Row && field.message != nullptr) {
    writing.members = plan_proto_writing(*field.message, type.fields());
    writing.in_order = follow_field_order(writing.members, type.fields().size());
  } else if (is_list ? type.id != TypeId::Null : !proto_field_holds(field, type)) {
    throw ProtoError(
        fmt::format("{} cannot hold {}; CAST it in the view", field.title, type.to_string()));
  }
  return writing;
}

[[noreturn]] void refuse_proto_value(const ProtoField& field, std::string_view shown) {
  throw ProtoError(fmt::format("{} cannot hold {}", field.title, shown));
}

[[noreturn, gnu::cold]] void refuse_proto_integer(const ProtoField& field, int128 value) {
  refuse_proto_value(field, format_value(decimal_type(kMaxDecimalPrecision, 0), value));
}

[[gnu::always_inline]] inline uint64_t proto_integer_bits(const ProtoField& field, int128 value) {
  const auto bits = static_cast<uint64_t>(value);
  const bool zigzag = field.type == ProtoType::SInt32 || field.type == ProtoType::SInt64;
  uint64_t wire = zigzag ? to_zigzag_bits(static_cast<int64_t>(bits)) : bits;
  if (value >= 0 && value <= std::numeric_limits<int32_t>::max()) return wire;
  if (wire_type_of(field.tag) == WireType::Fixed32) wire = static_cast<uint32_t>(wire);
  const int128 read_back = field.is_unsigned_64() ? int128{wire} : int128{field.integer(wire)};
  if (read_back != value) refuse_proto_integer(field, value);
  return wire;
}

/// A name, or the digits that reading gives for a number without one.
int64_t proto_enum_number(const ProtoField& field, std::string_view text) {
  const auto named = field.enumeration->numbers.find(text);
  if (named != field.enumeration->numbers.end()) return named->second;
  const std::optional<int64_t> number = parse_integer(text);
  if (!number) refuse_proto_value(field, fmt::format("\"{}\"", excerpt(text)));
  return *number;
}

uint64_t proto_number_bits(const ProtoField& field, const DataType& type, const Datum& datum) {
  if (!field.is_float()) {
    return proto_integer_bits(
        field, type.is_text() ? proto_enum_number(field, datum.bytes) : datum.integer);
  }
  const double real = type.is_float() ? datum.real : decimal_to_double({datum.integer, type.scale});
  if (field.type == ProtoType::Double) return std::bit_cast<uint64_t>(real);
  if (std::isfinite(real) && std::abs(real) > std::numeric_limits<float>::max()) {
    refuse_proto_value(field, format_value({TypeId::Double}, real));
  }
  return std::bit_cast<uint32_t>(static_cast<float>(real));
}

void refuse_null_element(const ProtoField& field, ItemSource& items) {
  if (items.take_null()) refuse_proto_value(field, "NULL among its values");
}

/// The fields of a message that stands for a time.
[[gnu::always_inline]] inline std::array<int64_t, 4> proto_time_parts(ProtoMeaning meaning,
                                                                      int64_t value) {
  if (meaning == ProtoMeaning::Timestamp) {
    return {floor_div(value, kMicrosPerSecond),
            floor_mod(value, kMicrosPerSecond) * kNanosPerMicro};
  }
  if (meaning == ProtoMeaning::Duration) {
    return {value / kMicrosPerSecond, value % kMicrosPerSecond * kNanosPerMicro};
  }
  if (meaning == ProtoMeaning::Date) {
    const CivilDate date = civil_from_days(value);
    return {date.year, date.month, date.day};
  }
  const int64_t seconds = value / kNanosPerSecond;
  return {seconds / 3600, seconds / 60 % 60, seconds % 60, value % kNanosPerSecond};
}

}  // namespace

std::vector<ProtoWriting> plan_proto_writing(const ProtoMessage& message,
                                             std::span<const Field> columns) {
  const std::vector<const ProtoField*> matches = match_proto_fields(message, columns);
  std::vector<ProtoWriting> plan;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (matches[i] == nullptr || std::ranges::count(plan, matches[i], &ProtoWriting::field) != 0) {
      throw ProtoError(fmt::format("{} has no field for \"{}\"; rename it, or leave it out",
                                   message.name, columns[i].name));
    }
    plan.push_back(plan_proto_field(*matches[i], matches[i]->repeated, columns[i].type));
    plan.back().source = i;
  }
  for (const ProtoField& field : message.fields) {
    if (field.required && std::ranges::count(matches, &field) == 0) {
      throw ProtoError(fmt::format("nothing gives the required field {}", field.title));
    }
  }
  std::ranges::sort(plan, {}, [](const ProtoWriting& writing) { return writing.field->tag; });
  return plan;
}

ProtoWriter::ProtoWriter(const Schema& schema, const Batch& batch, ChangeWriter& out)
    : columns_(ColumnText::of(schema, batch)), out_(out) {
  columns_.emplace_back(DataType{TypeId::BigInt}, batch.weights);
}

[[gnu::always_inline]] inline char* ProtoWriter::put_number(char* at, const ProtoField& field,
                                                            uint64_t bits) {
  const uint64_t tag = field.tag;
  at = write_wire_tag(out_.reserve(at, 2 * kMaxVarintSize), tag);
  return write_wire_number(at, wire_type_of(tag), bits);
}

[[gnu::always_inline]] inline char* ProtoWriter::put_bytes(char* at, const ProtoField& field,
                                                           std::string_view bytes) {
  at = write_wire_tag(out_.reserve(at, 2 * kMaxVarintSize + bytes.size()), field.tag);
  return copy_value_bytes(bytes, write_varint(at, bytes.size()));
}

char* ProtoWriter::put_timestamp(char* at, const ProtoField& field, int64_t micros) {
  char* const size = write_wire_tag(out_.reserve(at, 3 * (kMaxVarintSize + 1)), field.tag);
  at = size + 1;
  const std::array<int64_t, 4> parts = proto_time_parts(ProtoMeaning::Timestamp, micros);
  const auto put_part = [&at](char tag, int64_t part) {
    if (part == 0) return;
    *at = tag;
    at = write_varint(at + 1, part);
  };
  put_part(kProtoSecondsTag, parts[0]);
  put_part(kProtoNanosTag, parts[1]);
  *size = static_cast<char>(at - size - 1);
  return at;
}

[[gnu::always_inline]] inline ProtoWriter::Opened ProtoWriter::open(char*& at, uint64_t tag) {
  at = write_wire_tag(out_.reserve(at, kMaxVarintSize + 1), tag);
  const Opened opened{tag, out_.offset_of(at)};
  if (wire_type_of(tag) == WireType::Bytes) ++at;
  return opened;
}

[[gnu::always_inline]] inline char* ProtoWriter::fill_in_size(char* at, size_t offset) {
  return out_.fill_in_varint(offset, at, out_.offset_of(at) - offset - 1);
}

[[gnu::always_inline]] inline char* ProtoWriter::close(char* at, Opened opened) {
  if (wire_type_of(opened.tag) == WireType::Bytes) return fill_in_size(at, opened.offset);
  return write_wire_tag(out_.reserve(at, kMaxVarintSize),
                        wire_tag(opened.tag >> 3, WireType::GroupEnd));
}

template <class Source>
[[gnu::always_inline]] inline char* ProtoWriter::add_value(char* at, const ProtoWriting& writing,
                                                           Source& source, bool drops_zero) {
  const ProtoField& field = *writing.field;
  uint64_t bits = 0;
  switch (writing.copy) {
    case ProtoCopy::Integer: bits = proto_integer_bits(field, source.take_int64()); break;
    case ProtoCopy::Double: bits = std::bit_cast<uint64_t>(source.take_real()); break;
    case ProtoCopy::Boolean: bits = source.take_boolean() ? 1 : 0; break;
    case ProtoCopy::Text:
    case ProtoCopy::Binary: {
      const std::string_view bytes = source.take_bytes();
      return bytes.empty() && drops_zero ? at : put_bytes(at, field, bytes);
    }
    case ProtoCopy::Timestamp: return put_timestamp(at, field, source.take_int64());
    case ProtoCopy::Convert:
      if (writing.type.id == TypeId::Row && field.message != nullptr) {
        return add_row(at, writing, source.nested());
      }
      return add_converted(at, writing.type, field, source.take_datum(writing.type), drops_zero);
  }
  return bits == 0 && drops_zero ? at : put_number(at, field, bits);
}

template <class Source>
[[gnu::always_inline]] inline char* ProtoWriter::add_field(char* at, const ProtoWriting& writing,
                                                           Source& source) {
  const ProtoField& field = *writing.field;
  if (source.take_null()) {
    if (field.required) refuse_proto_value(field, "NULL, since it is required");
    if (!field.has_presence) lost_null_ = &field;
    return at;
  }
  if (writing.is_list) return add_list(at, writing, source.nested());
  if (field.oneof != ProtoField::kNoOneof) choose(field);
  return add_value(at, writing, source, !field.has_presence);
}

char* ProtoWriter::write(char* at, std::span<const ProtoWriting> plan, size_t row) {
  chosen_.clear();
  for (const ProtoWriting& writing : plan) {
    const CellSource cell{columns_[writing.source], row, items_};
    at = add_field(at, writing, cell);
  }
  return at;
}

char* ProtoWriter::write_delimited(char* at, std::span<const ProtoWriting> plan, size_t row) {
  at = out_.reserve(at, 1);
  const size_t offset = out_.offset_of(at);
  return fill_in_size(write(at + 1, plan, row), offset);
}

void ProtoWriter::choose(const ProtoField& field) {
  for (const ProtoField* other : std::span(chosen_).subspan(first_chosen_)) {
    if (other->oneof != field.oneof) continue;
    throw ProtoError(fmt::format("{} and {} are members of one oneof, so one must be NULL",
                                 other->title, field.title));
  }
  chosen_.push_back(&field);
}

char* ProtoWriter::add_list(char* at, const ProtoWriting& writing, ItemSource& items) {
  const ProtoWriting& element = writing.members[0];
  items.enter_list();
  if (items.leave_list()) return at;
  if (writing.field->packed) return add_packed(at, element, items);
  do {
    refuse_null_element(*writing.field, items);
    at = writing.type.id == TypeId::Map ? add_entry(at, writing, items)
                                        : add_value(at, element, items, false);
  } while (!items.leave_list());
  return at;
}

char* ProtoWriter::add_packed(char* at, const ProtoWriting& element, ItemSource& items) {
  const ProtoField& field = *element.field;
  const Opened list = open(at, wire_tag(field.number(), WireType::Bytes));
  while (!items.leave_list()) {
    refuse_null_element(field, items);
    const uint64_t bits =
        element.copy == ProtoCopy::Integer
            ? proto_integer_bits(field, items.take_int64())
            : proto_number_bits(field, element.type, items.take_datum(element.type));
    at = write_wire_number(out_.reserve(at, kMaxVarintSize), wire_type_of(field.tag), bits);
  }
  return close(at, list);
}

char* ProtoWriter::add_entry(char* at, const ProtoWriting& map, ItemSource& items) {
  const Opened entry = open(at, map.field->tag);
  for (const ProtoWriting& member : map.members) {
    refuse_null_element(*map.field, items);
    at = add_value(at, member, items, false);
  }
  return close(at, entry);
}

char* ProtoWriter::add_row(char* at, const ProtoWriting& writing, ItemSource& items) {
  const Opened message = open(at, writing.field->tag);
  const size_t outer_chosen = std::exchange(first_chosen_, chosen_.size());
  items.take_row(
      writing.members,
      writing.in_order, [&](const ProtoWriting& member) __attribute__((always_inline)) {
        at = add_field(at, member, items);
      });
  chosen_.resize(std::exchange(first_chosen_, outer_chosen));
  return close(at, message);
}

char* ProtoWriter::add_converted(char* at, const DataType& type, const ProtoField& field,
                                 const Datum& datum, bool drops_zero) {
  if (field.message != nullptr) {
    const Opened message = open(at, field.tag);
    return close(add_message(at, type, *field.message, datum), message);
  }
  if (field.is_numeric()) {
    const uint64_t bits = proto_number_bits(field, type, datum);
    return bits == 0 && drops_zero ? at : put_number(at, field, bits);
  }
  const std::string_view text = datum.text(type, text_);
  return text.empty() && drops_zero ? at : put_bytes(at, field, text);
}

char* ProtoWriter::add_message(char* at, const DataType& type, const ProtoMessage& message,
                               const Datum& datum) {
  if (message.is_json()) return add_json(at, message, Item(datum.bytes));
  if (message.meaning == ProtoMeaning::Wrapper) {
    return add_converted(at, type, message.fields[0], datum, true);
  }
  std::array<int64_t, 4> parts{0, type.precision, type.scale};
  if (message.meaning == ProtoMeaning::Decimal) {
    text_.resize(twos_complement_size(datum.integer));
    write_twos_complement(text_.data(), datum.integer, text_.size());
    at = put_bytes(at, message.fields[0], text_);
  } else {
    parts = proto_time_parts(message.meaning, static_cast<int64_t>(datum.integer));
  }
  for (const ProtoField& field : message.fields) {
    if (parts[field.index] != 0) at = put_number(at, field, parts[field.index]);
  }
  return at;
}

char* ProtoWriter::add_json_field(char* at, const ProtoField& field, Item variant) {
  const Opened message = open(at, field.tag);
  return close(add_json(at, *field.message, variant), message);
}

char* ProtoWriter::add_json(char* at, const ProtoMessage& message, Item variant) {
  enum ValueField : uint8_t { Null, Number, String, Bool, Struct, List };
  const VariantKind kind = variant.is_null() ? VariantKind::Null : Variant(variant).kind();
  const std::vector<ProtoField>& fields = message.fields;
  if (message.meaning == ProtoMeaning::ListValue && kind == VariantKind::Array) {
    for (const Item element : ItemReader(Variant(variant).content())) {
      at = add_json_field(at, fields[0], element);
    }
    return at;
  }
  if (message.meaning == ProtoMeaning::Struct && kind == VariantKind::Map) {
    const std::vector<ProtoField>& parts = fields[0].message->fields;
    for (ItemReader entries(Variant(variant).content()); !entries.at_end();) {
      const Item key = entries.next();
      if (key.is_null() || Variant(key).kind() != VariantKind::String) {
        refuse_proto_value(fields[0], "a key that is not a string");
      }
      const Opened entry = open(at, fields[0].tag);
      at = put_bytes(at, parts[0], Variant(key).content().string(unescaped_));
      at = close(add_json_field(at, parts[1], entries.next()), entry);
    }
    return at;
  }
  if (message.meaning != ProtoMeaning::Value) {
    throw ProtoError(fmt::format("a {} cannot hold a VARIANT that is {}", message.name,
                                 variant.is_null() ? "NULL" : Variant(variant).type_name()));
  }
  if (kind == VariantKind::Map || kind == VariantKind::Array) {
    return add_json_field(at, fields[kind == VariantKind::Map ? Struct : List], variant);
  }
  if (kind == VariantKind::Null) return put_number(at, fields[Null], 0);
  const DataType type = Variant(variant).type();
  if (type.is_binary()) refuse_proto_value(fields[String], "binary data");
  const ValueField other = type.is_numeric() ? Number : String;
  return add_converted(at, type, fields[kind == VariantKind::Boolean ? Bool : other],
                       Datum::of(type, Variant(variant).content(), unescaped_), false);
}

}  // namespace frun
