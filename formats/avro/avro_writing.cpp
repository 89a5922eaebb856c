#include "formats/avro/avro_writing.hpp"

#include <fmt/format.h>

#include <array>

#include "core/connector/avro_wire.hpp"
#include "core/data/calendar.hpp"
#include "core/data/column_matcher.hpp"
#include "core/data/variant.hpp"
#include "formats/twos_complement.hpp"

namespace frun {
namespace {

using WritingKind = AvroWriting::Kind;

/// For a union's branch and any value of fixed size.
constexpr size_t kAvroValueRoom = 4 * kMaxAvroLongSize;

AvroWriting plan_avro_value(const AvroNode& node, const DataType& type, const std::string& path);

std::vector<AvroWriting> plan_avro_members(const AvroNode& record, std::span<const Field> columns,
                                           std::string_view spared, const std::string& prefix) {
  const ColumnMatcher matcher(columns);
  std::vector<bool> written(columns.size());
  std::vector<AvroWriting> fields;
  for (size_t i = 0; i < record.members.size(); ++i) {
    const AvroNode& node = *record.members[i];
    if (record.names[i] == spared) continue;
    if (const std::optional<size_t> column = matcher.find(record.names[i])) {
      fields.push_back(
          plan_avro_value(node, columns[*column].type, prefix + columns[*column].name));
      fields.back().source = *column;
      written[*column] = true;
    } else if (node.null_branch() >= 0 || node.type == AvroType::Null) {
      fields.push_back({.node = &node, .null_branch = node.null_branch()});
    } else {
      throw AvroSchemaError(fmt::format(
          "the schema's field \"{}{}\" has no column, and takes no null", prefix, record.names[i]));
    }
  }
  for (size_t i = 0; i < columns.size(); ++i) {
    if (written[i]) continue;
    throw AvroSchemaError(
        fmt::format("the schema has no field for column \"{}{}\"", prefix, columns[i].name));
  }
  return fields;
}

bool plan_avro_long(AvroWriting& writing) {
  const DataType& type = writing.type;
  const int64_t unit = writing.node->logical.nanos_per_unit;
  switch (writing.node->meaning()) {
    case AvroMeaning::None: return type.is_integer() || type.id == TypeId::Date;
    case AvroMeaning::Date: return type.id == TypeId::Date;
    case AvroMeaning::Time: writing.divisor = unit; return type.id == TypeId::Time;
    default:
      writing.factor = std::max<int64_t>(kNanosPerMicro / unit, 1);
      writing.divisor = std::max<int64_t>(unit / kNanosPerMicro, 1);
      return type.is_timestamp();
  }
}

std::optional<WritingKind> plan_avro_kind(AvroWriting& writing) {
  const AvroNode& node = *writing.node;
  const DataType& type = writing.type;
  const auto where = [](bool fits, WritingKind kind) {
    return fits ? std::optional(kind) : std::nullopt;
  };
  if (node.meaning() == AvroMeaning::Decimal) {
    const bool is_exact = type.is_integer() || type.id == TypeId::Decimal;
    return where(is_exact && type.scale <= node.scale && node.scale <= kMaxDecimalPrecision,
                 WritingKind::Decimal);
  }
  switch (node.type) {
    case AvroType::Null: return where(type.id == TypeId::Null, WritingKind::Null);
    case AvroType::Boolean: return where(type.id == TypeId::Boolean, WritingKind::Boolean);
    case AvroType::Int:
    case AvroType::Long:
      if (!plan_avro_long(writing)) return std::nullopt;
      return writing.factor == 1 && writing.divisor == 1 && type.physical() == Physical::Int64
                 ? WritingKind::Integer
                 : WritingKind::Long;
    case AvroType::Float: return where(type.id == TypeId::Real, WritingKind::Float);
    case AvroType::Double: return where(type.is_float(), WritingKind::Double);
    case AvroType::Bytes: return where(type.is_binary() || type.is_text(), WritingKind::Bytes);
    case AvroType::Enum: return where(type.is_text(), WritingKind::Symbol);
    case AvroType::Fixed:
      if (type.id == TypeId::Uuid)
        return where(node.size == sizeof(int128), WritingKind::UuidBytes);
      return where(type.is_binary(), WritingKind::Fixed);
    case AvroType::String:
      if (type.is_text()) return WritingKind::Bytes;
      return where(!type.is_binary(), WritingKind::AsText);
    case AvroType::Record:
      if (type.id != TypeId::Row) return std::nullopt;
      writing.members = plan_avro_members(node, type.fields(), {}, writing.path + '.');
      writing.in_order = follow_field_order(writing.members, type.fields().size());
      return WritingKind::Record;
    default:
      if (type.id != (node.type == AvroType::Array ? TypeId::Array : TypeId::Map)) break;
      writing.members = {
          plan_avro_value(*node.members[0], type.fields().back().type, writing.path)};
      return node.type == AvroType::Array ? WritingKind::Array : WritingKind::Map;
  }
  return std::nullopt;
}

/// In a union, the first branch that fits takes the values; but a string only takes them as text
/// if no other does.
AvroWriting plan_avro_value(const AvroNode& node, const DataType& type, const std::string& path) {
  const bool is_union = node.type == AvroType::Union;
  std::optional<AvroWriting> as_text;
  for (size_t branch = 0; branch < (is_union ? node.members.size() : 1); ++branch) {
    AvroWriting writing{.type = type,
                        .path = path,
                        .node = is_union ? node.members[branch] : &node,
                        .value_branch = is_union ? static_cast<int>(branch) : -1,
                        .null_branch = node.null_branch()};
    const std::optional<WritingKind> kind = plan_avro_kind(writing);
    if (!kind) continue;
    writing.kind = *kind;
    if (kind != WritingKind::AsText) return writing;
    as_text = std::move(writing);
  }
  if (as_text) return *as_text;
  throw AvroSchemaError(fmt::format("column \"{}\" is {}, which {} cannot hold", path,
                                    type.to_string(), node.without_null().describe()));
}

[[noreturn]] void refuse_avro_value(const AvroWriting& writing, std::string_view value) {
  throw RunError(fmt::format("column \"{}\" has {}, which {} cannot hold", writing.path, value,
                             writing.node->describe()));
}

[[noreturn, gnu::cold]] void refuse_avro_number(const AvroWriting& writing, int128 number) {
  refuse_avro_value(writing, fmt::format("the number {}", number));
}

[[gnu::always_inline]] inline char* write_avro_integer(char* at, const AvroWriting& writing,
                                                       int64_t number) {
  if (number != static_cast<int32_t>(number) && writing.node->type == AvroType::Int) {
    refuse_avro_number(writing, number);
  }
  return write_avro_long(at, number);
}

}  // namespace

std::vector<AvroWriting> plan_avro_fields(const AvroNode& record, std::span<const Field> columns,
                                          std::string_view spared) {
  if (record.type != AvroType::Record) throw AvroSchemaError("the schema must be a record");
  return plan_avro_members(record, columns, spared, "");
}

[[gnu::always_inline]] inline char* AvroValueWriter::write_bytes(char* at, std::string_view bytes) {
  at = out_->reserve(at, kMaxAvroLongSize + bytes.size());
  return copy_value_bytes(bytes, write_avro_long(at, std::ssize(bytes)));
}

template <class Source>
[[gnu::always_inline]] inline char* AvroValueWriter::write_value(char* at,
                                                                 const AvroWriting& writing,
                                                                 Source& source) {
  const WritingKind kind = writing.kind;
  at = out_->reserve(at, kAvroValueRoom);
  if (source.take_null() || kind == WritingKind::Null) {
    if (writing.null_branch >= 0) return write_avro_long(at, writing.null_branch);
    if (kind != WritingKind::Null) refuse_avro_value(writing, "a NULL");
    return at;
  }
  if (writing.value_branch >= 0) at = write_avro_long(at, writing.value_branch);
  const auto write_plain = [at](auto plain) {
    std::memcpy(at, &plain, sizeof plain);
    return at + sizeof plain;
  };
  switch (kind) {
    case WritingKind::Integer: return write_avro_integer(at, writing, source.take_int64());
    case WritingKind::Bytes: return write_bytes(at, source.take_bytes());
    case WritingKind::Boolean: return write_plain(source.take_boolean());
    case WritingKind::Float: return write_plain(static_cast<float>(source.take_real()));
    case WritingKind::Double: return write_plain(source.take_real());
    case WritingKind::Record: return write_record(at, writing, source.nested());
    case WritingKind::Array:
    case WritingKind::Map: return write_items(at, writing, source.nested());
    default: return write_rare_value(at, writing, source.take_datum(writing.type));
  }
}

char* AvroValueWriter::write_fields(ChangeWriter& out, char* at,
                                    std::span<const AvroWriting> fields, size_t row) {
  out_ = &out;
  for (const AvroWriting& field : fields) {
    const CellSource cell{columns_[field.source], row, items_};
    at = write_value(at, field, cell);
  }
  return at;
}

char* AvroValueWriter::write_rare_value(char* at, const AvroWriting& writing, const Datum& value) {
  const AvroNode& node = *writing.node;
  switch (writing.kind) {
    case WritingKind::Long: {
      int128 number = value.integer * writing.factor;
      if (writing.divisor != 1) number = floor_div(static_cast<int64_t>(number), writing.divisor);
      if (!fits_int64(number)) refuse_avro_number(writing, number);
      return write_avro_integer(at, writing, static_cast<int64_t>(number));
    }
    case WritingKind::Fixed:
      if (value.bytes.size() != node.size) {
        refuse_avro_value(writing, fmt::format("a value of {} bytes", value.bytes.size()));
      }
      return std::copy(value.bytes.begin(), value.bytes.end(), out_->reserve(at, node.size));
    case WritingKind::Symbol: {
      const size_t symbol = node.field_index(value.bytes);
      if (symbol == node.names.size()) {
        refuse_avro_value(writing, fmt::format("'{}'", excerpt(value.bytes)));
      }
      return write_avro_long(at, static_cast<int64_t>(symbol));
    }
    case WritingKind::Decimal: return write_decimal(at, writing, value.integer);
    case WritingKind::UuidBytes:
      return write_twos_complement(at, static_cast<int128>(uuid_bits(value.integer)), node.size);
    default: return write_bytes(at, value.text(writing.type, text_));
  }
}

char* AvroValueWriter::write_decimal(char* at, const AvroWriting& writing, int128 digits) {
  const AvroNode& node = *writing.node;
  const std::optional<int128> number = rescale({digits, writing.type.scale}, node.scale);
  const size_t size = twos_complement_size(number.value_or(0));
  const int precision = std::min(node.precision, kMaxDecimalPrecision);
  if (!number || magnitude(*number) >= magnitude(power_of_ten(precision)) ||
      (node.type == AvroType::Fixed && size > node.size)) {
    std::array<char, kMaxScalarTextSize> text;
    refuse_avro_value(writing, {text.data(), frun::write_decimal(text.data(), digits,
                                                                 writing.type.scale, false)});
  }
  if (node.type == AvroType::Fixed) {
    return write_twos_complement(out_->reserve(at, node.size), *number, node.size);
  }
  return write_twos_complement(write_avro_long(at, static_cast<int64_t>(size)), *number, size);
}

char* AvroValueWriter::write_key(char* at, const AvroWriting& map, ItemSource& items) {
  if (items.take_null()) refuse_avro_value(map, "a NULL key");
  const DataType& type = map.type.key();
  if (type.id != TypeId::Variant) return write_bytes(at, key_text(type, items.take()));
  const Variant key(items.take());
  if (key.kind() == VariantKind::Null) return write_bytes(at, "null");
  return write_bytes(at, key_text(key.type(), key.content()));
}

std::string_view AvroValueWriter::key_text(const DataType& type, Item key) {
  if (type.is_binary()) return json_text(text_, type, key);
  return Datum::of(type, key, unescaped_).text(type, text_);
}

char* AvroValueWriter::write_items(char* at, const AvroWriting& writing, ItemSource& items) {
  const bool is_map = writing.kind == WritingKind::Map;
  const AvroWriting& member = writing.members[0];
  const size_t start = out_->offset_of(at++);
  int64_t count = 0;
  for (items.enter_list(); !items.leave_list(); ++count) {
    if (is_map) at = write_key(at, writing, items);
    at = write_value(at, member, items);
  }
  at = out_->fill_in_varint(start, at, to_zigzag_bits(count));
  // An empty block ends the list.
  return count == 0 ? at : write_avro_long(out_->reserve(at, 1), 0);
}

char* AvroValueWriter::write_record(char* at, const AvroWriting& writing, ItemSource& items) {
  items.take_row(
      writing.members,
      writing.in_order, [&](const AvroWriting& member) __attribute__((always_inline)) {
        at = write_value(at, member, items);
      });
  return at;
}

}  // namespace frun
