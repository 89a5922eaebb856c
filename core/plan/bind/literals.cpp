#include "core/plan/bind/literals.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/data/error.hpp"
#include "core/data/text.hpp"
#include "core/data/text_scanner.hpp"
#include "core/functions/clock.hpp"
#include "core/functions/evaluator.hpp"
#include "core/sql/diagnostic.hpp"

namespace frun::binder {
namespace {

std::string example_of(const DataType& type) {
  constexpr int64_t kSomeInterval = 93'784'000'000;
  switch (type.id) {
    case TypeId::Date: return "2024-01-31";
    case TypeId::Time: return "23:59:30.5";
    case TypeId::Timestamp: return "2024-01-31 23:59:30.5";
    case TypeId::TimestampTz: return "2024-01-31 23:59:30.5 Europe/Oslo";
    case TypeId::Uuid: return "123e4567-e89b-12d3-a456-426655440000";
    case TypeId::LongInterval: return format_value(type, int64_t{14});
    case TypeId::ShortInterval: return format_value(type, kSomeInterval);
    case TypeId::Varbinary: return "00ff";
    default: return {};
  }
}

}  // namespace

ExprPtr bind_literal(const ast::Literal& literal, const Span& span) {
  using Kind = ast::Literal::Kind;
  switch (literal.kind) {
    case Kind::Null: return make_constant({TypeId::Null}, {}, span);
    case Kind::Boolean: return make_constant({TypeId::Boolean}, literal.text == "true", span);
    case Kind::Number: return bind_number(literal.text, span);
    case Kind::String: return make_constant({TypeId::Varchar}, literal.text, span);
    case Kind::Binary: return bind_typed_text({TypeId::Varbinary}, literal.text, span);
  }
  FRUN_UNREACHABLE();
}

ExprPtr bind_number(std::string_view text, const Span& span) {
  if (text.find_first_of("eE") != std::string_view::npos) {
    const auto value = parse_double(text);
    if (!value || std::isinf(*value)) {
      throw DiagnosticError(span, "this number is too large for DOUBLE");
    }
    return make_constant({TypeId::Double}, *value, span);
  }
  const auto value = text.find('.') == std::string_view::npos ? parse_integer(text) : std::nullopt;
  if (!value) return bind_decimal(text, span);
  const bool fits_integer = exact_range({TypeId::Integer}).contains(*value);
  return make_constant({fits_integer ? TypeId::Integer : TypeId::BigInt}, *value, span);
}

ExprPtr bind_decimal(std::string_view text, const Span& span) {
  if (text.find_first_not_of("+-.0123456789") != std::string_view::npos) {
    throw DiagnosticError(span, "this is not a valid DECIMAL");
  }
  const size_t point = std::min(text.find('.'), text.size());
  const size_t whole_digits = point - std::min(text.find_first_not_of("+-0"), point);
  const size_t scale = text.size() - std::min(point + 1, text.size());
  if (whole_digits + scale > kMaxDecimalPrecision) {
    throw DiagnosticError(span,
                          fmt::format("this number has more than {} digits", kMaxDecimalPrecision),
                          "end it with e0 to make it a DOUBLE");
  }
  const int precision = std::max(static_cast<int>(whole_digits + scale), 1);
  return bind_typed_text(decimal_type(precision, static_cast<int>(scale)), text, span);
}

ExprPtr bind_typed_text(const DataType& type, std::string_view text, const Span& span) {
  // As in a cast, a UUID takes no white space.
  const bool padded = type.id == TypeId::Uuid && trim_ascii_space(text) != text;
  if (auto value = padded ? std::nullopt : parse_value(type, text))
    return make_constant(type, std::move(*value), span);
  const std::string example = example_of(type);
  throw DiagnosticError(span, fmt::format("this is not a valid {}", type.to_string()),
                        example.empty() ? "" : fmt::format("write it like '{}'", example));
}

Value constant_value(const Expr& expr, const Span& span) {
  if (expr.kind == ExprKind::Constant) return expr.value;
  if (reads_clock(expr))
    throw DiagnosticError(span, "this must be a constant, so cannot use NOW()");
  Batch row{.size = 1};
  RowMask active;
  active.set(0);
  RowErrors errors;
  row.columns = {evaluate(expr, row, active, errors)};
  if (errors.list.empty()) return row_at(row, 0).values.front();
  throw DiagnosticError(span, fmt::format("this {} cannot be computed: {}", expr.type.to_string(),
                                          describe(errors.list.front().fault)));
}

}  // namespace frun::binder
