#include "core/connector/source_value.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "core/data/calendar.hpp"
#include "core/data/item_text.hpp"
#include "core/data/json_reader.hpp"
#include "core/data/variant.hpp"
#include "core/sql/characters.hpp"

namespace frun {
namespace {

using SourceKind = SourceValue::Kind;
using ScalarText = std::array<char, kMaxScalarTextSize>;

constexpr DataType kSourceDurationType{TypeId::ShortInterval, 0, 0, IntervalUnit::Day,
                                       IntervalUnit::Second};

bool is_source_number(const SourceValue& value) {
  return value.kind >= SourceKind::Integer && value.kind <= SourceKind::Double;
}

/// Whether a date, a time or a duration is one that SQL has.
bool is_in_sql_range(const SourceValue& value) {
  switch (value.kind) {
    case SourceKind::Date: return ExactRange{kMinDate, kMaxDate}.contains(value.number);
    case SourceKind::Time: return ExactRange{0, kNanosPerDay - 1}.contains(value.number);
    case SourceKind::LocalTimestamp:
    case SourceKind::Instant:
      return ExactRange{kMinTimestamp, kMaxTimestamp}.contains(value.number);
    case SourceKind::Duration: return fits_int64(value.number);
    default: return true;
  }
}

/// `value` is in range, and is neither NULL nor bytes.
std::string_view source_text(const SourceValue& value, ScalarText& buffer) {
  char* out = buffer.data();
  const auto narrow = static_cast<int64_t>(value.number);
  switch (value.kind) {
    case SourceKind::Text: return value.bytes;
    case SourceKind::Boolean: return {out, write_boolean(out, narrow != 0)};
    case SourceKind::Float: return {out, write_real(out, value.real)};
    case SourceKind::Double: return {out, write_double(out, value.real)};
    case SourceKind::Date: return {out, write_date(out, narrow)};
    case SourceKind::Time: return {out, write_time(out, narrow)};
    case SourceKind::LocalTimestamp: return {out, write_timestamp(out, narrow)};
    case SourceKind::Instant: return {out, write_utc_offset(write_timestamp(out, narrow))};
    case SourceKind::Duration: return {out, write_interval(out, narrow, kSourceDurationType)};
    default: return {out, write_decimal(out, value.number, value.scale, false)};
  }
}

bool add_stored_if(bool fits, ItemWriter& out, int128 value) {
  if (fits) out.add_integer(value);
  return fits;
}

bool add_source_time(ItemWriter& out, TypeId type, const SourceValue& value,
                     const TimeReading& times) {
  const auto narrow = static_cast<int64_t>(value.number);
  int64_t stored = narrow;
  bool fits = false;
  switch (value.kind) {
    case SourceKind::Date:
      fits = type != TypeId::Time && times.from_local(type, narrow * kMicrosPerDay, stored);
      break;
    case SourceKind::Time: fits = type == TypeId::Time; break;
    case SourceKind::LocalTimestamp: fits = times.from_local(type, narrow, stored); break;
    case SourceKind::Instant: fits = times.from_instant(type, narrow, stored); break;
    default: {
      ScalarText text;
      fits = (value.kind == SourceKind::Text || is_source_number(value)) &&
             times.read(type, source_text(value, text), stored);
    }
  }
  return add_stored_if(fits, out, stored);
}

bool add_source_integer(ItemWriter& out, const DataType& type, const SourceValue& value) {
  if (value.kind == SourceKind::Integer || value.kind == SourceKind::Decimal) {
    const bool is_whole = value.scale == 0 || value.number % power_of_ten(value.scale) == 0;
    const int128 whole = value.scale == 0 ? value.number : value.number / power_of_ten(value.scale);
    return add_stored_if(is_whole && exact_range(type).contains(whole), out, whole);
  }
  if (std::trunc(value.real) != value.real || std::abs(value.real) > 0x1p64) return false;
  const auto whole = static_cast<int128>(value.real);
  return add_stored_if(exact_range(type).contains(whole), out, whole);
}

bool add_source_number(ItemWriter& out, const DataType& type, const SourceValue& value) {
  if (type.is_integer()) return add_source_integer(out, type, value);
  const bool is_float = value.kind == SourceKind::Float || value.kind == SourceKind::Double;
  if (is_float && type.is_float()) {
    const double real = type.id == TypeId::Real ? static_cast<float>(value.real) : value.real;
    if (std::isinf(real) && !std::isinf(value.real)) return false;
    out.add_real(canonical(real));
    return true;
  }
  if (!is_float && type.id == TypeId::Decimal && type.scale == value.scale) {
    return add_stored_if(exact_range(type).contains(value.number), out, value.number);
  }
  // Through text, it is rounded once, and just as in the text formats.
  ScalarText text;
  return add_from_text(out, type, source_text(value, text));
}

bool add_source_bytes(ItemWriter& out, const DataType& type, std::string_view bytes) {
  if (type.id == TypeId::Uuid && bytes.size() == sizeof(uint128)) {
    uint128 bits = 0;
    for (const char byte : bytes) bits = bits << 8 | static_cast<uint8_t>(byte);
    return add_stored_if(true, out, uuid_from_bits(bits));
  }
  if (!type.is_binary() && !(type.is_text() && is_well_formed_utf8(bytes))) {
    return false;
  }
  out.add_string(bytes);
  return true;
}

bool add_source_variant(ItemWriter& out, const SourceValue& value, const TimeReading& times) {
  const auto as = [&](VariantKind kind, const DataType& type) {
    const size_t start = out.size();
    begin_variant(out, kind);
    const bool fits = add_converted(out, type, value, times);
    if (!fits) out.truncate(start);
    return fits;
  };
  switch (value.kind) {
    case SourceKind::Boolean: return as(VariantKind::Boolean, {TypeId::Boolean});
    case SourceKind::Float: return as(VariantKind::Real, {TypeId::Real});
    case SourceKind::Double: return as(VariantKind::Double, {TypeId::Double});
    case SourceKind::Text: return as(VariantKind::String, {TypeId::Varchar});
    case SourceKind::Bytes: return as(VariantKind::Binary, {TypeId::Varbinary});
    case SourceKind::Date: return as(VariantKind::Date, {TypeId::Date});
    case SourceKind::Time: return as(VariantKind::Time, {TypeId::Time});
    case SourceKind::LocalTimestamp:
    case SourceKind::Instant: return as(VariantKind::Timestamp, {TypeId::Timestamp});
    case SourceKind::Duration: return as(VariantKind::ShortInterval, kSourceDurationType);
    default: break;
  }
  // The kinds of JSON's numbers.
  if (value.kind == SourceKind::Integer &&
      (as(VariantKind::UBigInt, {TypeId::UBigInt}) || as(VariantKind::BigInt, {TypeId::BigInt}))) {
    return true;
  }
  if (!exact_range(decimal_type(kMaxDecimalPrecision, 0)).contains(value.number)) return false;
  add_variant_decimal(out, {value.number, value.scale});
  return true;
}

bool add_source_json(ItemWriter& out, const DataType& type, std::string_view json,
                     const TimeReading& times) {
  thread_local JsonReader reader;
  reader.set_time_parser([&times](TypeId id, std::string_view text, int64_t& value) {
    return times.read(id, text, value);
  });
  const std::optional<Item> item = reader.read(type, json);
  if (item) out.add(*item);
  return item.has_value();
}

}  // namespace

bool add_converted(ItemWriter& out, const DataType& type, const SourceValue& value,
                   const TimeReading& times) {
  if (value.kind == SourceKind::Null) {
    out.add_null();
    return true;
  }
  if (!is_in_sql_range(value)) return false;
  if (type.id == TypeId::Variant) return add_source_variant(out, value, times);
  const bool is_text = value.kind == SourceKind::Text;
  if (value.kind == SourceKind::Bytes || (is_text && type.is_binary())) {
    return add_source_bytes(out, type, value.bytes);
  }
  if (type.is_nested()) return is_text && add_source_json(out, type, value.bytes, times);
  if (is_date_or_time(type)) return add_source_time(out, type.id, value, times);
  if (type.is_numeric() && is_source_number(value)) return add_source_number(out, type, value);
  if (value.kind == SourceKind::Duration && type.id == TypeId::ShortInterval) {
    return add_stored_if(true, out, value.number);
  }
  if (value.kind == SourceKind::Boolean && type.id == TypeId::Boolean) {
    out.add_boolean(value.number != 0);
    return true;
  }
  ScalarText text;
  return (is_text || type.is_text()) && add_from_text(out, type, source_text(value, text));
}

std::string cannot_convert(const DataType& type, const SourceValue& value,
                           const TimeReading& times) {
  if (value.kind == SourceKind::Bytes) {
    return cannot_read(type, fmt::format("{} bytes", value.bytes.size()),
                       type.is_text() ? "they are not UTF-8; use VARBINARY" : "use VARBINARY");
  }
  ScalarText buffer;
  if (!is_in_sql_range(value)) {
    return cannot_read(type, source_text(SourceValue::integer(value.number), buffer),
                       "the time is out of range");
  }
  const std::string_view text = source_text(value, buffer);
  std::string hint = is_date_or_time(type) ? times.hint(type.id, text) : std::string();
  if (type.is_numeric() && is_source_number(value)) {
    hint = type.is_integer() ? "it is out of range, or has a fraction" : "it is out of range";
  }
  return cannot_read(type, value.kind == SourceKind::Text ? fmt::format("\"{}\"", text) : text,
                     hint);
}

}  // namespace frun
