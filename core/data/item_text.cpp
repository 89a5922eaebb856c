#include "core/data/item_text.hpp"

#include "core/data/text.hpp"
#include "core/data/text_scanner.hpp"

namespace frun {
namespace {

/// For a type that is stored as an integer.
bool read_stored_integer(const DataType& type, std::string_view text, int128& value) {
  const auto narrow = [&](bool (&read)(std::string_view, int64_t&)) {
    int64_t stored = 0;
    const bool valid = read(text, stored);
    value = stored;
    return valid;
  };
  const auto take = [&](const auto& parsed) {
    value = parsed.value_or(0);
    return parsed.has_value();
  };
  switch (type.id) {
    case TypeId::UBigInt: return take(parse_unsigned(text));
    case TypeId::Decimal:
      return read_decimal(text, type.precision, type.scale, Rounding::HalfEven, value);
    case TypeId::Date: return narrow(read_date);
    case TypeId::Time: return narrow(read_time);
    case TypeId::Timestamp: return narrow(read_timestamp);
    case TypeId::TimestampTz: return narrow(read_zoned_timestamp);
    case TypeId::ShortInterval:
    case TypeId::LongInterval: return take(parse_interval(text, type));
    case TypeId::Uuid: return take(parse_uuid(trim_ascii_space(text)));
    default: return type.is_integer() && narrow(read_integer) && exact_range(type).contains(value);
  }
}

bool add_from_hex(ItemWriter& out, std::string_view text) {
  std::string bytes(text.size() / 2, '\0');
  if (!read_hex(text, bytes.data())) return false;
  out.add_string(bytes);
  return true;
}

}  // namespace

bool add_from_text(ItemWriter& out, const DataType& type, std::string_view text) {
  if (type.is_binary()) return add_from_hex(out, trim_ascii_space(text));
  if (type.is_text()) {
    out.add_string(text);
  } else if (type.id == TypeId::Boolean) {
    const std::optional<bool> value = parse_boolean(text);
    if (!value) return false;
    out.add_boolean(*value);
  } else if (type.is_float()) {
    double value = 0;
    if (!(type.id == TypeId::Real ? read_real : read_double)(text, value)) return false;
    out.add_real(value);
  } else {
    int128 value = 0;
    if (!read_stored_integer(type, text, value)) return false;
    out.add_integer(value);
  }
  return true;
}

char* write_scalar_item(char* out, const DataType& type, Item item, bool trim_zeros) {
  const auto narrow = [item] { return static_cast<int64_t>(item.integer()); };
  switch (type.id) {
    case TypeId::Boolean: return write_boolean(out, item.boolean());
    case TypeId::Real: return write_real(out, item.real());
    case TypeId::Double: return write_double(out, item.real());
    case TypeId::Date: return write_date(out, narrow());
    case TypeId::Time: return write_time(out, narrow());
    case TypeId::Timestamp: return write_timestamp(out, narrow());
    case TypeId::TimestampTz: return write_utc_offset(write_timestamp(out, narrow()));
    case TypeId::ShortInterval:
    case TypeId::LongInterval: return write_interval(out, narrow(), type);
    case TypeId::Uuid: return write_uuid(out, item.integer());
    default: return write_decimal(out, item.integer(), type.scale, trim_zeros);
  }
}

}  // namespace frun
