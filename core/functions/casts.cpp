#include "core/functions/casts.hpp"

#include <fmt/core.h>

#include <cstdlib>

#include "core/data/calendar.hpp"
#include "core/data/text.hpp"
#include "core/functions/characters.hpp"
#include "core/functions/checked_math.hpp"
#include "core/functions/coercion.hpp"
#include "core/functions/constant_divisor.hpp"

// Each function here gives nothing for a cast that does not exist.

namespace frun {
namespace {

constexpr int64_t kMicrosPerMilli = 1000;

/// The stored units of a TIMESTAMP or an interval of one field that make the number 1.
std::optional<int64_t> numeric_unit(const DataType& type) {
  if (type.is_timestamp()) return kMicrosPerMilli;
  if (!type.is_interval() || type.first_unit != type.last_unit) return std::nullopt;
  return interval_unit_size(type.first_unit);
}

ExprPtr cast_through(const CallBuilder& call, const DataType& middle, const DataType& to) {
  return make_cast(make_cast(call.args[0], middle, call.span), to, call.span);
}

ExprPtr cast_exact_to_exact(const CallBuilder& call, const DataType& from, const DataType& to) {
  const int shift = to.scale - from.scale;
  const ExactRange range = exact_range(to);
  const auto fits = [&](int128 value) {
    const std::optional<int128> scaled = rescale({value, from.scale}, to.scale);
    return scaled && range.contains(*scaled);
  };
  const bool can_fail = !fits(exact_range(from).min) || !fits(exact_range(from).max);
  if (!can_fail && shift == 0 && from.physical() == to.physical()) return cast_unchanged(call, to);
  if (from.physical() == Physical::Int64 && std::abs(shift) <= kMaxInt64DecimalPrecision) {
    const auto factor = static_cast<int64_t>(power_of_ten(std::abs(shift)));
    if (shift < 0) {
      return call.strict(
          to, [by = ConstantDivisor(factor)](int64_t x) { return by.quotient(x); }, can_fail);
    }
    if (to.physical() == Physical::Int64 && (shift == 0 || !can_fail)) {
      return call.strict(
          to, [factor](int64_t x) { return x * factor; }, can_fail);
    }
    return call.strict(
        to, [factor](int64_t x) { return int128{x} * factor; }, can_fail);
  }
  return call.strict(
      to,
      [from = from.scale, to = to.scale](int128 x) {
        return value_or_fault(rescale({x, from}, to));
      },
      can_fail);
}

/// A DECIMAL gets the digits with which the number is written, so that 0.29 stays 0.29.
ExprPtr cast_float_to_exact(const CallBuilder& call, const DataType& from, const DataType& to) {
  if (to.id == TypeId::UBigInt) {
    return call.strict(to, [](double x) {
      return x > -1 && x < 0x1p64 ? Checked<int128>(static_cast<int128>(x)) : Fault::Overflow;
    });
  }
  if (to.is_integer()) return call.strict(to, [](double x) { return truncate_to_int64(x); });
  return call.strict(to, [to, is_real = from.id == TypeId::Real](double x) {
    std::array<char, kMaxScalarTextSize> text;
    const char* end = is_real ? write_real(text.data(), x) : write_double(text.data(), x);
    return value_or_fault(
        parse_decimal({text.data(), end}, to.precision, to.scale, Rounding::TowardZero));
  });
}

ExprPtr cast_to_exact(const CallBuilder& call, const DataType& from, const DataType& to) {
  if (is_exact(from)) return cast_exact_to_exact(call, from, to);
  if (from.is_float()) return cast_float_to_exact(call, from, to);
  if (from.id == TypeId::Boolean) {
    return call.strict(
        to, [one = power_of_ten(to.scale)](bool x) { return x ? one : 0; }, whole_digits(to) == 0);
  }
  const std::optional<int64_t> unit = numeric_unit(from);
  if (!unit) return nullptr;
  const bool can_fail = to.is_unsigned() || whole_digits(to) < whole_digits(kBigIntType);
  if (to.scale == 0 && *unit > 1) {
    return call.strict(
        to, [by = ConstantDivisor(*unit)](int64_t x) { return by.quotient(x); }, can_fail);
  }
  return call.strict(
      to,
      [unit = *unit, scale = to.scale](int128 x) {
        return value_or_fault(divide_decimals({x, 0}, {unit, 0}, scale));
      },
      can_fail);
}

ExprPtr cast_to_float(const CallBuilder& call, const DataType& from, const DataType& to) {
  if (from.id == TypeId::Real) return cast_unchanged(call, to);
  if (from.id == TypeId::Double) return call.strict(to, [](double x) { return x; });
  if (from.id == TypeId::Boolean) return call.strict(to, [](bool x) { return x ? 1.0 : 0.0; });
  if (from.is_timestamp()) return cast_through(call, kBigIntType, to);
  if (from.physical() == Physical::Int128 ||
      from.precision > std::numeric_limits<double>::digits10) {
    return call.strict(to, [scale = from.scale](int128 x) {
      return decimal_to_double({x, scale});
    });
  }
  if (from.is_integer()) return call.strict(to, [](int64_t x) { return static_cast<double>(x); });
  const std::optional<int64_t> unit =
      is_exact(from) ? static_cast<int64_t>(power_of_ten(from.scale)) : numeric_unit(from);
  if (!unit) return nullptr;
  return call.strict(
      to, [unit = static_cast<double>(*unit)](int64_t x) { return static_cast<double>(x) / unit; });
}

ExprPtr cast_number_to_time(const CallBuilder& call, const DataType& from, const DataType& to) {
  const std::optional<int64_t> unit = numeric_unit(to);
  if (!unit) return nullptr;
  if (to.id != TypeId::ShortInterval && !from.is_integer())
    return cast_through(call, kBigIntType, to);
  if (from.is_float()) {
    return call.strict(
        to, [unit = static_cast<double>(*unit)](double x) { return truncate_to_int64(x * unit); });
  }
  return call.strict(to, [unit = *unit, scale = from.scale](int128 x) {
    return value_or_fault(multiply_decimals({x, scale}, {unit, 0}, 0));
  });
}

ExprPtr cast_between_times(const CallBuilder& call, const DataType& from, const DataType& to) {
  if (from.is_interval() && from.id == to.id) return cast_unchanged(call, to);
  if (from.is_timestamp() && to.is_timestamp()) return cast_unchanged(call, to);
  if (from.is_timestamp() && to == kDateType) {
    return call.strict(to, [](int64_t x) { return floor_div(x, kMicrosPerDay); });
  }
  if (from.is_timestamp() && to == kTimeType) {
    return call.strict(to, [](int64_t x) { return floor_mod(x, kMicrosPerDay) * kNanosPerMicro; });
  }
  if (from == kDateType && to.is_timestamp()) {
    return call.strict(to, [](int64_t x) { return x * kMicrosPerDay; });
  }
  if (from == kTimeType && to.is_timestamp()) {
    return call.strict(to, [](int64_t x) { return x / kNanosPerMicro; });
  }
  return nullptr;
}

template <class Parse>
ExprPtr cast_by_parsing(const CallBuilder& call, const DataType& to, Parse parse) {
  return call.strict(to, [parse](std::string_view text) {
    return value_or_fault(parse(text), Fault::InvalidCast);
  });
}

template <auto kParse>
ExprPtr cast_by_parsing(const CallBuilder& call, const DataType& to) {
  return cast_by_parsing(call, to, [](std::string_view text) { return kParse(text); });
}

ExprPtr cast_from_text(const CallBuilder& call, const DataType& to) {
  if (to.id == TypeId::UBigInt) return cast_by_parsing<parse_unsigned>(call, to);
  if (to.is_integer()) return cast_by_parsing<parse_integer>(call, to);
  switch (to.id) {
    case TypeId::Boolean: return cast_by_parsing<parse_boolean>(call, to);
    case TypeId::Real: return cast_by_parsing<parse_real>(call, to);
    case TypeId::Double: return cast_by_parsing<parse_double>(call, to);
    case TypeId::Date: return cast_by_parsing<parse_date>(call, to);
    case TypeId::Time: return cast_by_parsing<parse_time>(call, to);
    case TypeId::Timestamp: return cast_by_parsing<parse_timestamp>(call, to);
    case TypeId::TimestampTz: return cast_by_parsing<parse_zoned_timestamp>(call, to);
    case TypeId::Uuid: return cast_by_parsing<parse_uuid>(call, to);
    case TypeId::Decimal:
      return cast_by_parsing(call, to, [to](std::string_view text) {
        return parse_decimal(text, to.precision, to.scale);
      });
    default:
      return cast_by_parsing(call, to,
                             [to](std::string_view text) { return parse_interval(text, to); });
  }
}

ExprPtr cast_between_strings(const CallBuilder& call, const DataType& from, const DataType& to) {
  if (from.is_binary() && to.is_text()) {
    return call.strict(to, [to](StringBuffer& buffer, std::string_view bytes) {
      buffer.commit(write_hex(buffer.reserve(2 * bytes.size()), bytes));
      return fit_length(buffer, to);
    });
  }
  const bool trims = from.id == TypeId::Char && to.id == TypeId::Varchar;
  const bool is_wider = from.is_text() == to.is_text() && from.precision != 0 &&
                        from.precision <= to.precision && to.id != TypeId::Char &&
                        to.id != TypeId::Binary;
  if (!trims && (to.precision == 0 || is_wider)) return cast_unchanged(call, to);
  return call.strict(to, [to, trims](StringBuffer& buffer, std::string_view text) {
    buffer.append(trims ? text.substr(0, text.find_last_not_of(' ') + 1) : text);
    return fit_length(buffer, to);
  });
}

template <class T, class Write>
ExprPtr cast_by_writing(const CallBuilder& call, const DataType& to, Write write) {
  return call.strict(to, [to, write](StringBuffer& buffer, T x) {
    buffer.commit(write(buffer.reserve(kMaxScalarTextSize), x));
    return fit_length(buffer, to);
  });
}

/// Pads the fraction that ends the clock time before `end`, if there is one, to `digits`.
char* pad_fraction(char* begin, char* end, int digits) {
  char* point = std::find(begin, end, '.');
  if (point == end) return end;
  std::fill(end, point + 1 + digits, '0');
  return point + 1 + digits;
}

ExprPtr cast_to_text(const CallBuilder& call, const DataType& from, const DataType& to) {
  if (from.id == TypeId::Boolean) {
    return cast_by_writing<bool>(call, to, [](char* out, bool x) {
      const std::string_view word = x ? "TRUE" : "FALSE";
      return std::copy(word.begin(), word.end(), out);
    });
  }
  if (from.is_float()) {
    return cast_by_writing<double>(call, to, [id = from.id](char* out, double x) {
      return id == TypeId::Real ? write_real(out, x) : write_double(out, x);
    });
  }
  if (from.id == TypeId::Decimal || from.id == TypeId::UBigInt) {
    return cast_by_writing<int128>(call, to, [scale = from.scale](char* out, int128 x) {
      return write_decimal(out, x, scale, true);
    });
  }
  return cast_by_writing<int64_t>(call, to, [from](char* out, int64_t x) {
    switch (from.id) {
      case TypeId::Date: return write_date(out, x);
      case TypeId::Time: return pad_fraction(out, write_time(out, x), 9);
      case TypeId::Timestamp: return pad_fraction(out, write_timestamp(out, x), 6);
      case TypeId::TimestampTz:
        out = pad_fraction(out, write_timestamp(out, x), 6);
        *out++ = ' ';
        return write_utc_offset(out);
      default: return from.is_integer() ? write_integer(out, x) : write_interval(out, x, from);
    }
  });
}

/// Big-endian, and cut or padded on the left.
ExprPtr cast_integer_to_binary(const CallBuilder& call, const DataType& from, const DataType& to) {
  const int width = integer_width(from);
  const int kept = to.precision == 0 ? width : std::min(width, to.precision);
  const int padding = to.id == TypeId::Binary ? std::max(to.precision - width, 0) : 0;
  return call.strict(to, [kept, padding](StringBuffer& buffer, int128 x) {
    buffer.fill(padding, '\0');
    for (int byte = kept - 1; byte >= 0; --byte) buffer.fill(1, static_cast<char>(x >> (8 * byte)));
    return buffer.view();
  });
}

ExprPtr cast_from_uuid(const CallBuilder& call, const DataType& to) {
  if (to.is_text()) return cast_by_writing<int128>(call, to, write_uuid);
  if (!to.is_binary()) return nullptr;
  return cast_by_writing<int128>(call, to, [](char* out, int128 x) {
    for (int shift = 120; shift >= 0; shift -= 8) *out++ = static_cast<char>(uuid_bits(x) >> shift);
    return out;
  });
}

ExprPtr cast_binary_to_uuid(const CallBuilder& call) {
  return call.strict(kUuidType, [](std::string_view bytes) -> Checked<int128> {
    if (bytes.size() != sizeof(uint128)) return Fault::InvalidCast;
    uint128 bits = 0;
    for (const char byte : bytes) bits = bits << 8 | static_cast<uint8_t>(byte);
    return uuid_from_bits(bits);
  });
}

}  // namespace

ExprPtr cast_unchanged(const CallBuilder& call, const DataType& to) {
  if (call.args[0]->kind == ExprKind::Constant) {
    return make_constant(to, call.args[0]->value, call.span);
  }
  return call.custom(to, call.args[0]->nullable, false,
                     [](const KernelCall& batch) { return batch.args[0]; });
}

std::string_view fit_length(StringBuffer& buffer, const DataType& to) {
  if (to.precision == 0) return buffer.view();
  const std::string_view text = buffer.view();
  buffer.truncate(to.is_text() ? Characters::offset(text, to.precision)
                               : Bytes::offset(text, to.precision));
  if (to.id == TypeId::Char) buffer.fill(to.precision - Characters::count(buffer.view()), ' ');
  if (to.id == TypeId::Binary) buffer.fill(to.precision - buffer.view().size(), '\0');
  return buffer.view();
}

ExprPtr bind_scalar_cast(const CallBuilder& call, const DataType& from, const DataType& to) {
  if (to.id == TypeId::Null) return nullptr;
  if (from.id == TypeId::Uuid) return cast_from_uuid(call, to);
  if (from.is_binary() && to.id == TypeId::Uuid) return cast_binary_to_uuid(call);
  if (from.physical() == Physical::String) {
    if (to.physical() == Physical::String) return cast_between_strings(call, from, to);
    return from.is_text() ? cast_from_text(call, to) : nullptr;
  }
  if (to.is_text()) return cast_to_text(call, from, to);
  if (to.is_binary()) return from.is_integer() ? cast_integer_to_binary(call, from, to) : nullptr;
  if (to.is_float()) return cast_to_float(call, from, to);
  if (to.is_numeric()) return cast_to_exact(call, from, to);
  if (!from.is_numeric()) return cast_between_times(call, from, to);
  if (to.id != TypeId::Boolean) return cast_number_to_time(call, from, to);
  return from.is_float() ? call.strict(to, [](double x) { return x != 0; })
                         : call.strict(to, [](int128 x) { return x != 0; });
}

ExprPtr make_cast(ExprPtr arg, const DataType& type, Span span, bool safe) {
  const DataType from = arg->type;
  if (from == type) return arg;
  if (from.id == TypeId::Null) return make_constant(type, {}, std::move(span));
  if (safe && make_cast(make_column(0, from, true), type, span)->can_fail) {
    return CallBuilder{"safe_cast", {std::move(arg)}, span}.composed(
        [&](const std::vector<ExprPtr>& value) { return make_cast(value[0], type, span); },
        CallBuilder::OnFault::Null);
  }
  const CallBuilder call{"cast", {std::move(arg)}, std::move(span)};
  ExprPtr cast = from.is_nested() || type.is_nested() ? bind_nested_cast(call, from, type)
                                                      : bind_scalar_cast(call, from, type);
  if (!cast) call.refuse(fmt::format("cannot cast {} to {}", from.to_string(), type.to_string()));
  return cast;
}

}  // namespace frun
