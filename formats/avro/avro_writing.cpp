#include "formats/avro/avro_writing.hpp"

#include <fmt/format.h>

#include <array>

#include "core/data/calendar.hpp"
#include "core/data/column_matcher.hpp"
#include "core/data/item_text.hpp"
#include "formats/avro/avro_cursor.hpp"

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
    case AvroType::Long: return where(plan_avro_long(writing), WritingKind::Long);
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
      return where(!type.is_binary(),
                   type.is_nested() ? WritingKind::Json : WritingKind::ScalarText);
    case AvroType::Record:
      if (type.id != TypeId::Row) return std::nullopt;
      writing.members = plan_avro_members(node, type.fields(), {}, writing.path + '.');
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
                        .physical = type.physical(),
                        .path = path,
                        .node = is_union ? node.members[branch] : &node,
                        .value_branch = is_union ? static_cast<int>(branch) : -1,
                        .null_branch = node.null_branch()};
    const std::optional<WritingKind> kind = plan_avro_kind(writing);
    if (!kind) continue;
    writing.kind = *kind;
    if (kind != WritingKind::ScalarText && kind != WritingKind::Json) return writing;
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

/// Its last `size` bytes, big-endian; with more than 16, the sign fills the rest.
char* write_twos_complement(char* at, int128 number, size_t size) {
  while (size-- > 0) *at++ = static_cast<char>(number >> std::min<size_t>(8 * size, 127));
  return at;
}

}  // namespace

std::vector<AvroWriting> plan_avro_fields(const AvroNode& record, std::span<const Field> columns,
                                          std::string_view spared) {
  if (record.type != AvroType::Record) throw AvroSchemaError("the schema must be a record");
  return plan_avro_members(record, columns, spared, "");
}

inline char* AvroValueWriter::write_bytes(char* at, std::string_view bytes) {
  at = out_->reserve(at, kMaxAvroLongSize + bytes.size());
  return std::copy(bytes.begin(), bytes.end(), write_avro_long(at, std::ssize(bytes)));
}

inline char* AvroValueWriter::write_value(char* at, const AvroWriting& writing,
                                          const Stored& value) {
  if (writing.value_branch >= 0) at = write_avro_long(at, writing.value_branch);
  const auto write_plain = [at](auto plain) {
    std::memcpy(at, &plain, sizeof plain);
    return at + sizeof plain;
  };
  switch (writing.kind) {
    case WritingKind::Long: {
      int128 number = value.number * writing.factor;
      if (writing.divisor != 1) number = floor_div(static_cast<int64_t>(number), writing.divisor);
      const bool is_int = writing.node->type == AvroType::Int;
      if (is_int ? number != static_cast<int32_t>(number) : !fits_int64(number)) {
        refuse_avro_value(writing, fmt::format("the number {}", number));
      }
      return write_avro_long(at, static_cast<int64_t>(number));
    }
    case WritingKind::Bytes: return write_bytes(at, value.bytes);
    case WritingKind::Boolean: return write_plain(value.number != 0);
    case WritingKind::Float: return write_plain(static_cast<float>(value.real));
    case WritingKind::Double: return write_plain(value.real);
    default: return write_rare_value(at, writing, value);
  }
}

char* AvroValueWriter::write_fields(ChangeWriter& out, char* at,
                                    std::span<const AvroWriting> fields, size_t row) {
  out_ = &out;
  for (const AvroWriting& field : fields) {
    at = out.reserve(at, kAvroValueRoom);
    const ColumnText& column = columns_[field.source];
    if (field.kind == WritingKind::Null || column.is_null(row)) {
      at = write_null(at, field);
      continue;
    }
    Stored value;
    switch (field.physical) {
      case Physical::Bool: value.number = column.value<bool>(row) ? 1 : 0; break;
      case Physical::Int64: value.number = column.value<int64_t>(row); break;
      case Physical::Int128: value.number = column.value<int128>(row); break;
      case Physical::Double: value.real = column.value<double>(row); break;
      case Physical::String: value.bytes = column.value<StringRef>(row).view(); break;
    }
    at = write_value(at, field, value);
  }
  return at;
}

char* AvroValueWriter::write_null(char* at, const AvroWriting& writing) {
  if (writing.null_branch >= 0) return write_avro_long(at, writing.null_branch);
  if (writing.kind != WritingKind::Null) refuse_avro_value(writing, "a NULL");
  return at;
}

char* AvroValueWriter::write_item(char* at, const AvroWriting& writing, Item item) {
  at = out_->reserve(at, kAvroValueRoom);
  if (writing.kind == WritingKind::Null || item.is_null()) return write_null(at, writing);
  Stored value;
  switch (writing.physical) {
    case Physical::Bool: value.number = item.boolean() ? 1 : 0; break;
    case Physical::Double: value.real = item.real(); break;
    case Physical::String:
      value.bytes = writing.type.is_nested() ? item.bytes() : item.string(unescaped_);
      break;
    default: value.number = item.integer();
  }
  return write_value(at, writing, value);
}

char* AvroValueWriter::write_rare_value(char* at, const AvroWriting& writing, const Stored& value) {
  const AvroNode& node = *writing.node;
  switch (writing.kind) {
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
    case WritingKind::Decimal: return write_decimal(at, writing, value.number);
    case WritingKind::UuidBytes:
      return write_twos_complement(at, static_cast<int128>(uuid_bits(value.number)), node.size);
    case WritingKind::ScalarText:
      item_.clear();
      if (writing.physical == Physical::Bool) {
        item_.add_boolean(value.number != 0);
      } else {
        writing.type.is_float() ? item_.add_real(value.real) : item_.add_integer(value.number);
      }
      return write_text_of(at, writing.type, item_.item());
    case WritingKind::Json: return write_text_of(at, writing.type, Item(value.bytes));
    case WritingKind::Record: return write_record(at, writing, Item(value.bytes));
    default: return write_items(at, writing, Item(value.bytes));
  }
}

char* AvroValueWriter::write_decimal(char* at, const AvroWriting& writing, int128 digits) {
  const AvroNode& node = *writing.node;
  const std::optional<int128> number = rescale({digits, writing.type.scale}, node.scale);
  size_t size = 1;
  for (int128 rest = number.value_or(0) >> 7; rest != 0 && rest != -1; rest >>= 8) ++size;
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

char* AvroValueWriter::write_text_of(char* at, const DataType& type, Item item) {
  if (type.is_text()) return write_bytes(at, item.string(unescaped_));
  if (type.physical() == Physical::String) return write_bytes(at, json_text(text_, type, item));
  std::array<char, kMaxScalarTextSize> text;
  return write_bytes(at, {text.data(), write_scalar_item(text.data(), type, item, false)});
}

char* AvroValueWriter::write_items(char* at, const AvroWriting& writing, Item list) {
  const bool is_map = writing.kind == WritingKind::Map;
  ItemReader items(list);
  if (!items.at_end()) at = write_avro_long(at, items.count() / (is_map ? 2 : 1));
  while (!items.at_end()) {
    if (is_map) {
      const Item key = items.next();
      if (key.is_null()) refuse_avro_value(writing, "a NULL key");
      at = write_text_of(at, writing.type.key(), key);
    }
    at = write_item(at, writing.members[0], items.next());
  }
  return write_avro_long(out_->reserve(at, 1), 0);
}

char* AvroValueWriter::write_record(char* at, const AvroWriting& writing, Item row) {
  ItemReader fields(row);
  size_t next = 0;
  for (const AvroWriting& member : writing.members) {
    const bool in_order = member.source == next && member.kind != WritingKind::Null;
    next += in_order ? 1 : 0;
    at = write_item(at, member, in_order ? fields.next() : ItemReader(row).at(member.source));
  }
  return at;
}

}  // namespace frun
