#pragma once

#include <utility>

#include "core/functions/expr.hpp"

// Implicit conversions.

namespace frun {

inline constexpr DataType kBooleanType{TypeId::Boolean};
inline constexpr DataType kIntegerType{TypeId::Integer};
inline constexpr DataType kBigIntType{TypeId::BigInt};
inline constexpr DataType kDoubleType{TypeId::Double};
inline constexpr DataType kVarcharType{TypeId::Varchar};
inline constexpr DataType kVarbinaryType{TypeId::Varbinary};
inline constexpr DataType kDateType{TypeId::Date};
inline constexpr DataType kTimeType{TypeId::Time};
inline constexpr DataType kTimestampType{TypeId::Timestamp};
inline constexpr DataType kDayToSecondType{TypeId::ShortInterval, 0, 0, IntervalUnit::Day,
                                           IntervalUnit::Second};
inline constexpr DataType kYearToMonthType{TypeId::LongInterval, 0, 0, IntervalUnit::Year,
                                           IntervalUnit::Month};

inline bool is_exact(const DataType& type) { return type.is_numeric() && !type.is_float(); }
/// An integer type as the narrowest DECIMAL that holds it; a DECIMAL as it is.
DataType as_decimal(const DataType& type);
/// The digits before the point, in an integer or DECIMAL type.
int whole_digits(const DataType& type);
/// At most 38 digits.
DataType capped_decimal(int precision, int scale);

/// Whether both are exact, and 38 digits cannot hold the values of both.
bool exceed_one_decimal(const DataType& a, const DataType& b);

/// Throws a DiagnosticError for a type past kMaxValueNesting or kMaxTypeParts.
void check_type_size(const DataType& type, const Span& span);
[[noreturn]] void refuse_nesting(const Span& span);

/// Whether `expr` is a string constant.
bool is_text_literal(const Expr& expr);
/// The type of the number that `text` spells, as for a literal, or nothing.
std::optional<DataType> spelled_number_type(std::string_view text);

/// Like `make_cast`, but refuses a string constant that does not convert, and makes no string of an
/// ARRAY, MAP or ROW.
ExprPtr implicit_cast(const ExprPtr& arg, const DataType& type);
/// Refuses what is not BOOLEAN or NULL. `role` names it in the message, such as "a condition".
ExprPtr as_condition(const ExprPtr& arg, std::string_view role);
/// Converts `exprs`, of which there is at least one, to their common type, and gives that.
DataType unify(std::span<ExprPtr> exprs, const Span& span);

/// Two expressions of one type that compare as `a` and `b` do. Adds no failure to numbers.
std::pair<ExprPtr, ExprPtr> comparable(ExprPtr a, ExprPtr b, const Span& span);

}  // namespace frun
