#include "core/functions/coercion.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/data/text.hpp"
#include "core/data/text_scanner.hpp"
#include "core/sql/diagnostic.hpp"

namespace frun {
namespace {

/// What a common type is for. A comparison's adds no failure to numbers.
enum class CommonFor : uint8_t { Result, Comparison };

DataType common_integer_type(const DataType& a, const DataType& b, CommonFor use) {
  const auto rank = [](const DataType& type) {
    return std::pair(integer_width(type), type.is_unsigned());
  };
  const DataType& wider = rank(a) > rank(b) ? a : b;
  if (use == CommonFor::Result || !wider.is_unsigned() || a.is_unsigned() == b.is_unsigned()) {
    return wider;
  }
  return wider.id == TypeId::UBigInt ? as_decimal(wider) : kBigIntType;
}

DataType common_numeric_type(const DataType& a, const DataType& b, CommonFor use) {
  if (a.is_float() || b.is_float()) {
    // A comparison rounds a DECIMAL as the REAL was rounded, so that `r = 0.1` can hold.
    const auto yields = [&](const DataType& type) {
      return use == CommonFor::Comparison ? is_exact(type) : type.is_integer();
    };
    return yields(a) ? b : (yields(b) ? a : kDoubleType);
  }
  if (a.is_integer() && b.is_integer()) return common_integer_type(a, b, use);
  const int scale = std::max(a.scale, b.scale);
  return capped_decimal(std::max(whole_digits(a), whole_digits(b)) + scale, scale);
}

DataType common_string_type(TypeId varying, const DataType& a, const DataType& b) {
  return {varying, a.precision == 0 || b.precision == 0 ? 0 : std::max(a.precision, b.precision)};
}

std::optional<DataType> find_common_type(const DataType& a, const DataType& b, CommonFor use);

/// Rows match by position, and take the names of `a`.
std::optional<DataType> common_list_type(const DataType& a, const DataType& b, CommonFor use) {
  if (a.id != b.id || a.fields().size() != b.fields().size()) return std::nullopt;
  Schema members;
  for (const Field& field : a.fields()) {
    const auto type = find_common_type(field.type, b.fields()[members.size()].type, use);
    if (!type) return std::nullopt;
    members.push_back({field.name, *type, true, field.quoted});
  }
  if (a.id == TypeId::Array) return array_type(members[0].type);
  return a.id == TypeId::Map ? map_type(members[0].type, members[1].type) : row_type(members);
}

std::optional<DataType> find_common_type(const DataType& a, const DataType& b, CommonFor use) {
  if (a == b) return a;
  if (a.id > b.id) return find_common_type(b, a, use);
  if (a.id == TypeId::Null) return b;
  if (b.id == TypeId::Variant) {
    // No number has one: VARIANTs of two number types differ, which would surprise in silence.
    return a.is_text() || a.id == TypeId::Boolean ? std::optional(b) : std::nullopt;
  }
  if (b.is_nested()) return common_list_type(a, b, use);
  if (a.is_numeric() && b.is_numeric()) return common_numeric_type(a, b, use);
  if (b.is_text()) return a.is_text() ? common_string_type(TypeId::Varchar, a, b) : kVarcharType;
  if (a.is_text()) return b.is_binary() ? kVarbinaryType : b;
  if (a.is_binary() && b.is_binary()) return common_string_type(TypeId::Varbinary, a, b);
  if (a.is_binary() && b.id == TypeId::Uuid && use == CommonFor::Comparison) return b;
  if ((a.id == TypeId::Date || a.is_timestamp()) && b.is_timestamp()) return b;
  if (a.is_interval() && a.id == b.id) {
    return DataType{a.id, 0, 0, std::min(a.first_unit, b.first_unit),
                    std::max(a.last_unit, b.last_unit)};
  }
  return std::nullopt;
}

/// `constant` in the type of `other`, if that changes no comparison; else as it is. Then `other`
/// needs no cast.
ExprPtr adapt_constant(const ExprPtr& constant, const Expr& other) {
  if (constant->kind != ExprKind::Constant || other.kind == ExprKind::Constant) return constant;
  const DataType& from = constant->type;
  if (other.type.id == TypeId::Char || from.is_nested()) return constant;
  const bool is_like = is_exact(from) ? is_exact(other.type) : from.id == other.type.id;
  if (!is_like) return constant;
  ExprPtr adapted = make_cast(constant, other.type, constant->span);
  return same_expr(*make_cast(adapted, from), *constant) ? adapted : constant;
}

/// A string that is compared with a value of another type, converted for that.
ExprPtr read_as_operand(const ExprPtr& text, const DataType& other) {
  if (text->type.id == TypeId::Varchar && other.id == TypeId::Char) {
    // Trailing spaces do not count against a CHAR. Those of a CHAR go with its cast.
    return make_call(
        "trim", {make_constant(kVarcharType, "trailing"), make_constant(kVarcharType, " "), text},
        text->span);
  }
  if (!text->type.is_text() || other.is_text() || other.id == TypeId::Null) return text;
  if (other.is_nested()) return text;
  if (other.is_binary()) return implicit_cast(text, kVarbinaryType);
  if (is_text_literal(*text)) {
    const auto& spelling = std::get<std::string>(text->value);
    if (is_exact(other)) return implicit_cast(text, spelled_number_type(spelling).value_or(other));
    if (other.id == TypeId::Date && !parse_date(spelling) && parse_timestamp(spelling)) {
      return implicit_cast(text, kTimestampType);
    }
  }
  if (other.id != TypeId::Decimal) return implicit_cast(text, other);
  // The type of `other` would round the string, so that '1.54' = 1.5.
  const int scale = kMaxDecimalPrecision - std::max(whole_digits(other), whole_digits(kBigIntType));
  return implicit_cast(text, decimal_type(kMaxDecimalPrecision, std::max(scale, other.scale)));
}

}  // namespace

DataType as_decimal(const DataType& type) {
  switch (type.id) {
    case TypeId::TinyInt:
    case TypeId::UTinyInt: return decimal_type(3, 0);
    case TypeId::SmallInt:
    case TypeId::USmallInt: return decimal_type(5, 0);
    case TypeId::Integer:
    case TypeId::UInteger: return decimal_type(10, 0);
    case TypeId::BigInt: return decimal_type(19, 0);
    case TypeId::UBigInt: return decimal_type(20, 0);
    default: return type;
  }
}

int whole_digits(const DataType& type) { return as_decimal(type).precision - type.scale; }

DataType capped_decimal(int precision, int scale) {
  return decimal_type(std::min(precision, kMaxDecimalPrecision),
                      std::min(scale, kMaxDecimalPrecision));
}

bool exceed_one_decimal(const DataType& a, const DataType& b) {
  return is_exact(a) && is_exact(b) &&
         std::max(whole_digits(a), whole_digits(b)) + std::max(a.scale, b.scale) >
             kMaxDecimalPrecision;
}

void refuse_nesting(const Span& span) {
  throw DiagnosticError(
      span, fmt::format("this type is nested more than {} levels deep", kMaxValueNesting));
}

void check_type_size(const DataType& type, const Span& span) {
  if (type.nesting() > kMaxValueNesting) refuse_nesting(span);
  if (type.parts() > kMaxTypeParts) {
    throw DiagnosticError(span, fmt::format("this type has more than {} parts", kMaxTypeParts));
  }
}

bool is_text_literal(const Expr& expr) {
  return expr.kind == ExprKind::Constant && expr.type.is_text() && !is_null(expr.value);
}

std::optional<DataType> spelled_number_type(std::string_view text) {
  if (const std::optional<int64_t> integer = parse_integer(text)) {
    return exact_range(kIntegerType).contains(*integer) ? kIntegerType : kBigIntType;
  }
  if (!parse_double(text)) return std::nullopt;
  TextScanner scanner(trim_ascii_space(text));
  scanner.sign();
  const size_t whole = scanner.digits().size();
  const size_t scale = scanner.accept('.') ? scanner.digits().size() : 0;
  if (!scanner.at_end() || whole + scale > kMaxDecimalPrecision) return kDoubleType;
  return decimal_type(static_cast<int>(whole + scale), static_cast<int>(scale));
}

std::optional<DataType> common_type(const DataType& a, const DataType& b) {
  return find_common_type(a, b, CommonFor::Result);
}

ExprPtr implicit_cast(const ExprPtr& arg, const DataType& type) {
  if (arg->type.members != nullptr && type.is_text()) {
    throw DiagnosticError(arg->span,
                          fmt::format("expected a string, found {}", arg->type.to_string()),
                          "CAST it to VARCHAR for its JSON text");
  }
  ExprPtr converted = make_cast(arg, type, arg->span);
  if (is_text_literal(*arg) && converted->kind != ExprKind::Constant) {
    throw DiagnosticError(arg->span,
                          fmt::format("cannot read {} as {}", format_literal(arg->type, arg->value),
                                      type.to_string()));
  }
  return converted;
}

ExprPtr as_condition(const ExprPtr& arg, std::string_view role) {
  if (arg->type.id != TypeId::Boolean && arg->type.id != TypeId::Null) {
    throw DiagnosticError(arg->span,
                          fmt::format("{} must be BOOLEAN, not {}", role, arg->type.to_string()));
  }
  return implicit_cast(arg, kBooleanType);
}

DataType unify(std::span<ExprPtr> exprs, const Span& span) {
  DataType type = exprs.front()->type;
  for (const ExprPtr& expr : exprs) {
    const std::optional<DataType> common = common_type(type, expr->type);
    if (!common) {
      throw DiagnosticError(
          span,
          fmt::format("{} and {} have no common type", type.to_string(), expr->type.to_string()),
          "convert one of them with CAST");
    }
    type = *common;
  }
  for (ExprPtr& expr : exprs) expr = implicit_cast(expr, type);
  return type;
}

std::pair<ExprPtr, ExprPtr> comparable(ExprPtr a, ExprPtr b, const Span& span) {
  if (a->type == b->type) return {a, b};
  a = read_as_operand(a, b->type);
  b = read_as_operand(b, a->type);
  a = adapt_constant(a, *b);
  b = adapt_constant(b, *a);
  const std::optional<DataType> type = find_common_type(a->type, b->type, CommonFor::Comparison);
  if (!type) {
    throw DiagnosticError(
        span, fmt::format("cannot compare {} with {}", a->type.to_string(), b->type.to_string()),
        "convert one of them with CAST");
  }
  if (exceed_one_decimal(a->type, b->type)) {
    return {make_call("decimal_compare", {a, b}, span), make_constant(kIntegerType, int64_t{0})};
  }
  return {implicit_cast(a, *type), implicit_cast(b, *type)};
}

}  // namespace frun
