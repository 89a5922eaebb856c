#include "formats/protobuf/proto_writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/data/calendar.hpp"
#include "core/data/item_text.hpp"
#include "core/data/variant.hpp"
#include "formats/protobuf/proto_schema.hpp"
#include "formats/protobuf/proto_values.hpp"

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

uint64_t proto_number_bits(const ProtoField& field, const DataType& type, int128 integer,
                           double real, std::string_view text) {
  if (!field.is_float()) {
    return proto_integer_bits(field, type.is_text() ? proto_enum_number(field, text) : integer);
  }
  if (!type.is_float()) real = decimal_to_double({integer, type.scale});
  if (field.type == ProtoType::Double) return std::bit_cast<uint64_t>(real);
  if (std::isfinite(real) && std::abs(real) > std::numeric_limits<float>::max()) {
    refuse_proto_value(field, format_value({TypeId::Double}, real));
  }
  return std::bit_cast<uint32_t>(static_cast<float>(real));
}

/// The fields of a message that stands for a time.
inline std::array<int64_t, 4> proto_time_parts(ProtoMeaning meaning, int64_t value) {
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

std::string_view ProtoWriter::write(std::span<const ProtoWriting> plan,
                                    std::span<const ColumnText> columns, size_t row,
                                    int64_t weight) {
  size_ = 0;
  chosen_.clear();
  for (const ProtoWriting& writing : plan) {
    writing.source == columns.size() ? add_field(writing, {weight})
                                     : add_column(writing, columns[writing.source], row);
  }
  return {buffer_.data(), size_};
}

[[gnu::always_inline]] inline void ProtoWriter::add_column(const ProtoWriting& writing,
                                                           const ColumnText& column, size_t row) {
  if (column.is_null(row)) return add_null(writing);
  // Each call is compiled for its own member of Datum.
  switch (writing.physical) {
    case Physical::Bool: return add_field(writing, {column.value<bool>(row) ? 1 : 0});
    case Physical::Int64: return add_field(writing, {column.value<int64_t>(row)});
    case Physical::Int128: return add_field(writing, {column.value<int128>(row)});
    case Physical::Double: return add_field(writing, {.real = column.value<double>(row)});
    case Physical::String:
      return add_field(writing, {.bytes = column.value<StringRef>(row).view()});
  }
}

ProtoWriter::Datum ProtoWriter::datum_of(const ProtoWriting& writing, Item item) {
  switch (writing.physical) {
    case Physical::Bool: return {item.boolean() ? 1 : 0};
    case Physical::Double: return {.real = item.real()};
    case Physical::String:
      return {.bytes = writing.type.is_nested() ? item.bytes() : item.string(unescaped_)};
    default: return {item.integer()};
  }
}

void ProtoWriter::add_null(const ProtoWriting& writing) const {
  if (writing.field->required) refuse_proto_value(*writing.field, "NULL, since it is required");
}

[[gnu::always_inline]] inline void ProtoWriter::add_field(const ProtoWriting& writing,
                                                          const Datum& datum) {
  const ProtoField& field = *writing.field;
  if (writing.is_list) return add_list(writing, Item(datum.bytes));
  if (field.oneof != ProtoField::kNoOneof) choose(field);
  add_value(writing, field, datum, !field.has_presence);
}

void ProtoWriter::choose(const ProtoField& field) {
  for (const ProtoField* other : std::span(chosen_).subspan(first_chosen_)) {
    if (other->oneof != field.oneof) continue;
    throw ProtoError(fmt::format("{} and {} are members of one oneof, so one must be NULL",
                                 other->title, field.title));
  }
  chosen_.push_back(&field);
}

void ProtoWriter::add_list(const ProtoWriting& writing, Item list) {
  const ProtoField& field = *writing.field;
  ItemReader items(list);
  const auto next = [&](const ProtoWriting& member) {
    const Item item = items.next();
    if (item.is_null()) refuse_proto_value(field, "NULL among its values");
    return datum_of(member, item);
  };
  const ProtoWriting& element = writing.members[0];
  if (field.packed && !items.at_end()) {
    const uint64_t tag = wire_tag(field.number(), WireType::Bytes);
    const size_t start = open(tag);
    while (!items.at_end()) {
      const Datum datum = next(element);
      put_number(field,
                 proto_number_bits(field, element.type, datum.integer, datum.real, datum.bytes));
    }
    close(tag, start);
  }
  while (!items.at_end()) {
    if (writing.type.id == TypeId::Array) {
      add_value(element, field, next(element), false);
      continue;
    }
    const size_t start = open(field.tag);
    for (const ProtoWriting& member : writing.members) {
      add_value(member, *member.field, next(member), false);
    }
    close(field.tag, start);
  }
}

[[gnu::always_inline]] inline void ProtoWriter::add_value(const ProtoWriting& writing,
                                                          const ProtoField& field,
                                                          const Datum& datum, bool drops_zero) {
  uint64_t bits = 0;
  switch (writing.copy) {
    case ProtoCopy::Integer:
      bits = proto_integer_bits(field, static_cast<int64_t>(datum.integer));
      break;
    case ProtoCopy::Double: bits = std::bit_cast<uint64_t>(datum.real); break;
    case ProtoCopy::Boolean: bits = datum.integer; break;
    case ProtoCopy::Text:
    case ProtoCopy::Binary:
      if (!datum.bytes.empty() || !drops_zero) put_bytes(field, datum.bytes);
      return;
    case ProtoCopy::Timestamp: return put_timestamp(field, static_cast<int64_t>(datum.integer));
    case ProtoCopy::Convert: return add_converted(writing, field, datum, drops_zero);
  }
  if (bits != 0 || !drops_zero) put_tagged(field, bits);
}

void ProtoWriter::add_converted(const ProtoWriting& writing, const ProtoField& field,
                                const Datum& datum, bool drops_zero) {
  if (field.message != nullptr) {
    const size_t start = open(field.tag);
    add_message(writing, *field.message, datum);
    close(field.tag, start);
  } else if (field.is_numeric()) {
    const uint64_t bits =
        proto_number_bits(field, writing.type, datum.integer, datum.real, datum.bytes);
    if (bits != 0 || !drops_zero) put_tagged(field, bits);
  } else if (const std::string_view text = text_of(writing.type, datum);
             !text.empty() || !drops_zero) {
    put_bytes(field, text);
  }
}

void ProtoWriter::add_message(const ProtoWriting& writing, const ProtoMessage& message,
                              const Datum& datum) {
  if (writing.type.id == TypeId::Row) return add_row(writing, Item(datum.bytes));
  if (message.is_json()) return add_json(message, Item(datum.bytes));
  if (message.meaning == ProtoMeaning::Wrapper) {
    return add_converted(writing, message.fields[0], datum, true);
  }
  std::array<int64_t, 4> parts{0, writing.type.precision, writing.type.scale};
  if (message.meaning == ProtoMeaning::Decimal) {
    std::array<char, sizeof(int128)> bytes{};
    size_t first = bytes.size();
    int128 rest = datum.integer;
    do {
      bytes[--first] = static_cast<char>(rest);
      rest >>= 8;
    } while (rest != static_cast<int8_t>(bytes[first]) >> 7);
    put_bytes(message.fields[0], {bytes.data() + first, bytes.size() - first});
  } else {
    parts = proto_time_parts(message.meaning, static_cast<int64_t>(datum.integer));
  }
  for (const ProtoField& field : message.fields) {
    if (parts[field.index] != 0) put_tagged(field, parts[field.index]);
  }
}

void ProtoWriter::add_row(const ProtoWriting& writing, Item row) {
  const size_t first_item = row_items_.size();
  for (const Item item : ItemReader(row)) row_items_.push_back(item);
  const size_t outer_chosen = std::exchange(first_chosen_, chosen_.size());
  for (const ProtoWriting& member : writing.members) {
    const Item item = row_items_[first_item + member.source];
    item.is_null() ? add_null(member) : add_field(member, datum_of(member, item));
  }
  chosen_.resize(std::exchange(first_chosen_, outer_chosen));
  row_items_.resize(first_item);
}

void ProtoWriter::add_json_field(const ProtoField& field, Item variant) {
  const size_t start = open(field.tag);
  add_json(*field.message, variant);
  close(field.tag, start);
}

void ProtoWriter::add_json(const ProtoMessage& message, Item variant) {
  enum ValueField : uint8_t { Null, Number, String, Bool, Struct, List };
  const VariantKind kind = variant.is_null() ? VariantKind::Null : Variant(variant).kind();
  const std::vector<ProtoField>& fields = message.fields;
  if (message.meaning == ProtoMeaning::ListValue && kind == VariantKind::Array) {
    for (const Item element : ItemReader(Variant(variant).content())) {
      add_json_field(fields[0], element);
    }
  } else if (message.meaning == ProtoMeaning::Struct && kind == VariantKind::Map) {
    for (ItemReader entries(Variant(variant).content()); !entries.at_end();) {
      const Item key = entries.next();
      if (key.is_null() || Variant(key).kind() != VariantKind::String) {
        refuse_proto_value(fields[0], "a key that is not a string");
      }
      const size_t start = open(fields[0].tag);
      put_bytes(fields[0].message->fields[0], Variant(key).content().string(unescaped_));
      add_json_field(fields[0].message->fields[1], entries.next());
      close(fields[0].tag, start);
    }
  } else if (message.meaning != ProtoMeaning::Value) {
    throw ProtoError(fmt::format("a {} cannot hold a VARIANT that is {}", message.name,
                                 variant.is_null() ? "NULL" : Variant(variant).type_name()));
  } else if (kind == VariantKind::Map || kind == VariantKind::Array) {
    add_json_field(fields[kind == VariantKind::Map ? Struct : List], variant);
  } else if (kind == VariantKind::Null) {
    put_tagged(fields[Null], 0);
  } else {
    const DataType type = Variant(variant).type();
    if (type.is_binary()) refuse_proto_value(fields[String], "binary data");
    const ValueField other = type.is_numeric() ? Number : String;
    const ProtoField& field = fields[kind == VariantKind::Boolean ? Bool : other];
    const ProtoWriting scalar{.field = &field, .type = type};
    add_value(scalar, field, datum_of(scalar, Variant(variant).content()), false);
  }
}

std::string_view ProtoWriter::text_of(const DataType& type, const Datum& datum) {
  if (type.is_text() || type.is_binary()) return datum.bytes;
  if (type.is_nested()) return json_text(text_, type, Item(datum.bytes));
  text_.clear();
  item_.clear();
  if (type.id == TypeId::Boolean) {
    item_.add_boolean(datum.integer != 0);
  } else {
    type.is_float() ? item_.add_real(datum.real) : item_.add_integer(datum.integer);
  }
  text_.resize(kMaxScalarTextSize);
  return {text_.data(), write_scalar_item(text_.data(), type, item_.item(), false)};
}

[[gnu::always_inline]] inline char* ProtoWriter::reserve(size_t size) {
  if (size_ + size > buffer_.size()) buffer_.resize(std::max(2 * buffer_.size(), size_ + size));
  return buffer_.data() + size_;
}

[[gnu::always_inline]] inline void ProtoWriter::put_varint(uint64_t value) {
  char* at = reserve(kMaxVarintSize);
  size_ += write_wire_varint(at, value) - at;
}

void ProtoWriter::put_timestamp(const ProtoField& field, int64_t micros) {
  char* const start = reserve(3 * (kMaxVarintSize + 1));
  char* const size = write_wire_tag(start, field.tag);
  char* at = size + 1;
  const std::array<int64_t, 4> parts = proto_time_parts(ProtoMeaning::Timestamp, micros);
  for (const auto& [tag, part] :
       {std::pair(kProtoSecondsTag, parts[0]), {kProtoNanosTag, parts[1]}}) {
    if (part == 0) continue;
    *at = tag;
    at = write_wire_varint(at + 1, part);
  }
  *size = static_cast<char>(at - size - 1);
  size_ += at - start;
}

[[gnu::always_inline]] inline void ProtoWriter::put_number(const ProtoField& field, uint64_t bits) {
  char* const start = reserve(kMaxVarintSize);
  size_ += write_wire_number(start, wire_type_of(field.tag), bits) - start;
}

[[gnu::always_inline]] inline void ProtoWriter::put_tagged(const ProtoField& field, uint64_t bits) {
  const uint64_t tag = field.tag;
  char* const start = reserve(2 * kMaxVarintSize);
  size_ += write_wire_number(write_wire_tag(start, tag), wire_type_of(tag), bits) - start;
}

void ProtoWriter::put_bytes(const ProtoField& field, std::string_view bytes) {
  char* const start = reserve(2 * kMaxVarintSize + bytes.size());
  char* const at = write_wire_varint(write_wire_tag(start, field.tag), bytes.size());
  size_ += std::ranges::copy(bytes, at).out - start;
}

size_t ProtoWriter::open(uint64_t tag) {
  put_varint(tag);
  if (wire_type_of(tag) == WireType::Bytes) put_varint(0);
  return size_;
}

void ProtoWriter::close(uint64_t tag, size_t start) {
  if (wire_type_of(tag) == WireType::GroupStart) {
    return put_varint(wire_tag(tag >> 3, WireType::GroupEnd));
  }
  const size_t size = size_ - start;
  buffer_[start - 1] = static_cast<char>(size);
  if (size < 0x80) return;
  const size_t more = (std::bit_width(size) - 1) / 7;
  reserve(more);
  std::memmove(buffer_.data() + start + more, buffer_.data() + start, size);
  size_ += more;
  std::array<char, kMaxVarintSize> varint{};
  std::copy(varint.data(), write_wire_varint(varint.data(), size), buffer_.data() + start - 1);
}

}  // namespace frun
