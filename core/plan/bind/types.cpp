#include "core/plan/bind/types.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/data/text.hpp"
#include "core/functions/coercion.hpp"
#include "core/plan/bind/faults.hpp"

namespace frun::binder {
namespace {

struct TypeName {
  std::string_view name;
  TypeId id;
};

constexpr TypeName kTypeNames[] = {
    {"boolean", TypeId::Boolean},
    {"bool", TypeId::Boolean},
    {"tinyint", TypeId::TinyInt},
    {"smallint", TypeId::SmallInt},
    {"int2", TypeId::SmallInt},
    {"integer", TypeId::Integer},
    {"int", TypeId::Integer},
    {"int4", TypeId::Integer},
    {"signed", TypeId::Integer},
    {"bigint", TypeId::BigInt},
    {"int8", TypeId::BigInt},
    {"int64", TypeId::BigInt},
    {"tinyint unsigned", TypeId::UTinyInt},
    {"smallint unsigned", TypeId::USmallInt},
    {"integer unsigned", TypeId::UInteger},
    {"int unsigned", TypeId::UInteger},
    {"unsigned", TypeId::UInteger},
    {"bigint unsigned", TypeId::UBigInt},
    {"decimal", TypeId::Decimal},
    {"dec", TypeId::Decimal},
    {"numeric", TypeId::Decimal},
    {"number", TypeId::Decimal},
    {"real", TypeId::Real},
    {"float4", TypeId::Real},
    {"float32", TypeId::Real},
    {"double", TypeId::Double},
    {"double precision", TypeId::Double},
    {"float", TypeId::Double},
    {"float8", TypeId::Double},
    {"float64", TypeId::Double},
    {"char", TypeId::Char},
    {"character", TypeId::Char},
    {"varchar", TypeId::Varchar},
    {"char varying", TypeId::Varchar},
    {"character varying", TypeId::Varchar},
    {"string", TypeId::Varchar},
    {"text", TypeId::Varchar},
    {"binary", TypeId::Binary},
    {"varbinary", TypeId::Varbinary},
    {"binary varying", TypeId::Varbinary},
    {"bytea", TypeId::Varbinary},
    {"date", TypeId::Date},
    {"time", TypeId::Time},
    {"time without time zone", TypeId::Time},
    {"timestamp", TypeId::Timestamp},
    {"timestamp without time zone", TypeId::Timestamp},
    {"datetime", TypeId::Timestamp},
    {"timestamp with time zone", TypeId::TimestampTz},
    {"uuid", TypeId::Uuid},
    {"variant", TypeId::Variant},
};

constexpr std::string_view kRefusedTypes[] = {"geometry", "time with time zone"};

/// Types of other dialects, and what stands for them here.
constexpr std::pair<std::string_view, std::string_view> kForeignTypes[] = {
    {"timestamptz", "TIMESTAMP WITH TIME ZONE"},
    {"json", "VARIANT"},
    {"jsonb", "VARIANT"},
    {"blob", "VARBINARY"}};

struct UnitName {
  std::string_view name;
  IntervalUnit unit;
  int64_t multiple = 1;
};

constexpr UnitName kUnitNames[] = {
    {"year", IntervalUnit::Year},     {"quarter", IntervalUnit::Month, 3},
    {"month", IntervalUnit::Month},   {"week", IntervalUnit::Day, 7},
    {"day", IntervalUnit::Day},       {"hour", IntervalUnit::Hour},
    {"minute", IntervalUnit::Minute}, {"second", IntervalUnit::Second}};

constexpr int kMaxLength = 1 << 20;
constexpr int kMaxFractionDigits = 9;

/// The grammar lets only these names and their plurals through.
const UnitName& unit_named(const ast::Name& name) {
  return *std::ranges::find_if(
      kUnitNames, [&](const UnitName& unit) { return name.text.starts_with(unit.name); });
}

[[noreturn]] void reject_type_name(const Context& context, const ast::Type& type) {
  if (std::ranges::count(kRefusedTypes, type.name) > 0) {
    refuse(type.span, "the type " + absl::AsciiStrToUpper(type.name));
  }
  std::vector<std::string> known = context.definitions.type_names();
  for (const TypeName& entry : kTypeNames) {
    known.push_back(absl::AsciiStrToUpper(std::string(entry.name)));
  }
  std::string hint = did_you_mean(type.name, known);
  for (const auto& [foreign, own] : kForeignTypes) {
    if (foreign == type.name) hint = fmt::format("write {}", own);
  }
  throw DiagnosticError(type.span, fmt::format("there is no type \"{}\"", type.name), hint);
}

struct Bounds {
  int min;
  int max;
};

int type_parameter(const ast::Type& type, size_t index, std::string_view what, Bounds bounds,
                   int otherwise) {
  if (index >= type.parameters.size()) return otherwise;
  const auto value = parse_integer(type.parameters[index]);
  if (!value || *value < bounds.min || *value > bounds.max) {
    throw DiagnosticError(type.span,
                          fmt::format("the {} of this {} must be from {} to {}", what,
                                      absl::AsciiStrToUpper(type.name), bounds.min, bounds.max));
  }
  return static_cast<int>(*value);
}

DataType with_parameters(TypeId id, const ast::Type& type) {
  DataType result{id};
  size_t most_parameters = 1;
  if (id == TypeId::Decimal) {
    most_parameters = 2;
    result.precision =
        type_parameter(type, 0, "precision", {1, kMaxDecimalPrecision}, kMaxDecimalPrecision);
    result.scale = type_parameter(type, 1, "scale", {0, result.precision}, 0);
  } else if (id == TypeId::Char || id == TypeId::Binary) {
    result.precision = type_parameter(type, 0, "length", {1, kMaxLength}, 1);
  } else if (id == TypeId::Varchar || id == TypeId::Varbinary) {
    result.precision = type_parameter(type, 0, "length", {1, INT32_MAX}, 0);
  } else if (id == TypeId::Time || result.is_timestamp()) {
    // Checked, but every value keeps all its digits.
    type_parameter(type, 0, "precision", {0, kMaxFractionDigits}, 0);
  } else {
    most_parameters = 0;
  }
  if (type.parameters.size() > most_parameters) {
    throw DiagnosticError(type.span, fmt::format("{} takes {}", absl::AsciiStrToUpper(type.name),
                                                 most_parameters == 0 ? "no precision or length"
                                                                      : "only one number"));
  }
  return result;
}

DataType bind_named_type(const Context& context, const ast::Type& type) {
  if (const DataType* defined = context.definitions.find_type(type.name)) {
    if (!type.parameters.empty()) {
      throw DiagnosticError(type.span, fmt::format("{} takes no precision or length", type.name));
    }
    return *defined;
  }
  const auto* found = std::ranges::find(kTypeNames, type.name, &TypeName::name);
  if (found == std::end(kTypeNames)) reject_type_name(context, type);
  return with_parameters(found->id, type);
}

/// Binds a type that `depth` others enclose.
DataType bind_type_within(const Context& context, const ast::Type& type, int depth);

Schema bind_fields(const Context& context, const ast::Type& type, bool nullable, int depth) {
  Schema fields;
  std::set<std::string_view> names;
  for (const ast::Field& field : type.fields) {
    if (!names.insert(field.name.text).second) {
      throw DiagnosticError(field.name.span,
                            fmt::format("field \"{}\" is defined twice", field.name.text));
    }
    fields.push_back({field.name.text, bind_type_within(context, *field.type, depth + 1),
                      field.nullable.value_or(nullable), field.name.quoted});
  }
  return fields;
}

DataType bind_type_within(const Context& context, const ast::Type& type, int depth) {
  if (!type.units.empty()) {
    const IntervalType interval = bind_interval_type(type);
    if (interval.multiple != 1) refuse(type.span, "an interval type of weeks or quarters");
    return interval.type;
  }
  if (type.fields.empty() && type.elements.empty()) return bind_named_type(context, type);
  if (depth == kMaxValueNesting) refuse_nesting(type.span);
  if (!type.fields.empty()) return row_type(bind_fields(context, type, false, depth));
  const DataType first = bind_type_within(context, *type.elements[0], depth + 1);
  if (type.elements.size() == 1) return array_type(first);
  if (first.id == TypeId::Map) refuse(type.elements[0]->span, "a MAP as the key of a MAP");
  return map_type(first, bind_type_within(context, *type.elements[1], depth + 1));
}

}  // namespace

DataType bind_type(const Context& context, const ast::Type& type) {
  const DataType bound = bind_type_within(context, type, 0);
  check_type_size(bound, type.span);
  return bound;
}

bool is_builtin_type(std::string_view name) {
  return std::ranges::count(kTypeNames, name, &TypeName::name) > 0;
}

DataType bind_record_type(const Context& context, const ast::Type& type, std::string name) {
  const DataType bound = row_type(bind_fields(context, type, true, 0), std::move(name));
  check_type_size(bound, type.span);
  return bound;
}

IntervalType bind_interval_type(const ast::Type& type) {
  const UnitName& first = unit_named(type.units.front());
  const UnitName& last = unit_named(type.units.back());
  const bool is_long = first.unit <= IntervalUnit::Month;
  const bool valid_range = first.unit < last.unit && first.multiple * last.multiple == 1 &&
                           is_long == (last.unit <= IntervalUnit::Month);
  if (type.units.size() > 1 && !valid_range) {
    throw DiagnosticError(
        type.span, fmt::format("an interval cannot run from {} to {}", first.name, last.name),
        "use YEAR TO MONTH, or two of DAY, HOUR, MINUTE and SECOND in that order");
  }
  return {{.id = is_long ? TypeId::LongInterval : TypeId::ShortInterval,
           .first_unit = first.unit,
           .last_unit = last.unit},
          first.multiple};
}

DataType unify(const DataType& a, const DataType& b, std::string_view what, const Span& span) {
  if (const auto common = common_type(a, b)) return *common;
  throw DiagnosticError(span,
                        fmt::format("{} mixes {} and {}, which have no common type", what,
                                    a.to_string(), b.to_string()),
                        "cast one to the type of the other");
}

}  // namespace frun::binder
