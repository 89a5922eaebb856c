#include "core/functions/registry.hpp"

#include <fmt/core.h>

#include <array>

#include "core/data/text.hpp"
#include "core/sql/diagnostic.hpp"

namespace frun {
namespace {

struct ParameterKind {
  std::string_view name;
  /// What other arguments are converted to.
  DataType type;
};

const ParameterKind& parameter_kind(Takes takes) {
  static const auto kKinds = std::to_array<ParameterKind>({
      {"any", {}},
      {"BOOLEAN", kBooleanType},
      {"integer", kBigIntType},
      {"integer or DECIMAL", kIntegerType},
      {"REAL or DOUBLE", kDoubleType},
      {"DOUBLE", kDoubleType},
      {"string", kVarcharType},
      {"binary", kVarbinaryType},
      {"DATE", kDateType},
      {"TIME", kTimeType},
      {"TIMESTAMP", kTimestampType},
      {"INTERVAL DAY TO SECOND", kDayToSecondType},
      {"INTERVAL YEAR TO MONTH", kYearToMonthType},
      {"ARRAY", array_type({})},
      {"MAP", map_type({}, {})},
      {"ROW", row_type({})},
      {"VARIANT", kVariantType},
      {"keyword", kVarcharType},
      {"...", {}},
  });
  return kKinds[static_cast<size_t>(takes)];
}

bool accepts_as_it_is(Takes takes, const DataType& type) {
  switch (takes) {
    case Takes::Any: return true;
    case Takes::Integer: return type.is_integer() && type.physical() == Physical::Int64;
    case Takes::Exact: return is_exact(type);
    case Takes::Float: return type.is_float();
    case Takes::Text:
    case Takes::Keyword: return type.is_text();
    case Takes::Binary: return type.is_binary();
    case Takes::Timestamp: return type.is_timestamp();
    default: return type.id == parameter_kind(takes).type.id;
  }
}

/// An argument's conversion, and how much it counts against an overload.
struct Conversion {
  static constexpr int kWidening = 1;
  static constexpr int kFromText = 3;
  static constexpr int kNarrowing = 5;
  static constexpr int kToText = 8;
  /// Bound to be refused, but with a better message than "cannot call".
  static constexpr int kUnreadable = 100;

  int cost = 0;
  DataType type;
};

std::optional<Conversion> conversion_from_text(Takes takes, const Expr& arg) {
  const DataType& type = parameter_kind(takes).type;
  if (type.is_interval() || type.is_nested()) return std::nullopt;
  if (takes == Takes::Binary) return Conversion{Conversion::kNarrowing, type};
  if (!is_text_literal(arg)) {
    // Of an unknown number or time, assume the type that holds the most.
    if (takes == Takes::Exact) return std::nullopt;
    const bool narrow = takes == Takes::Integer || takes == Takes::Date || takes == Takes::Time;
    return Conversion{narrow ? Conversion::kNarrowing : Conversion::kFromText, type};
  }
  const auto& text = std::get<std::string>(arg.value);
  const std::optional<DataType> number = spelled_number_type(text);
  if (number && accepts_as_it_is(takes, *number)) return Conversion{Conversion::kFromText, *number};
  const int cost = Conversion::kFromText + (type.is_numeric() ? Conversion::kWidening : 0);
  return Conversion{parse_value(type, text) ? cost : Conversion::kUnreadable, type};
}

std::optional<Conversion> find_conversion(Takes takes, const Expr& arg) {
  const DataType& from = arg.type;
  const DataType& to = parameter_kind(takes).type;
  if (takes == Takes::Keyword && !is_text_literal(arg)) return std::nullopt;
  if (accepts_as_it_is(takes, from)) return Conversion{0, from};
  if (from.id == TypeId::Null) {
    return Conversion{Conversion::kWidening, to.is_integer() ? kIntegerType : to};
  }
  if (from.is_text()) return conversion_from_text(takes, arg);
  if ((from.is_numeric() && to.is_float()) || (from.id == TypeId::Date && to == kTimestampType)) {
    return Conversion{Conversion::kWidening, to};
  }
  if ((from.is_numeric() && takes == Takes::Integer) || (from.is_timestamp() && to == kDateType)) {
    return Conversion{Conversion::kNarrowing, to};
  }
  if (takes == Takes::Text && !from.is_binary() && !from.is_nested()) {
    return Conversion{Conversion::kToText, to};
  }
  return std::nullopt;
}

/// Functions of other dialects, and what stands for them here.
constexpr auto kForeignFunctions = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"json_extract", "PARSE_JSON(s)['key']"},
    {"json_value", "PARSE_JSON(s)['key']"},
    {"ltrim", "TRIM(LEADING FROM s)"},
    {"nvl", "COALESCE(a, b)"},
    {"rtrim", "TRIM(TRAILING FROM s)"},
    {"strftime", "FORMAT_TIMESTAMP('%Y-%m-%d', t)"},
    {"strpos", "POSITION(part IN s)"},
    {"strptime", "PARSE_TIMESTAMP('%Y-%m-%d %H:%M', s)"},
    {"to_char", "FORMAT_TIMESTAMP('%Y-%m-%d', t)"},
    {"to_date", "PARSE_DATE('%Y-%m-%d', s)"},
    {"to_timestamp", "PARSE_TIMESTAMP('%Y-%m-%d %H:%M', s)"},
});

struct Candidate {
  const FunctionRegistry::Entry* entry;
  const FunctionRegistry::Overload* overload;
  int cost = 0;
  std::vector<DataType> types;
};

/// Fills in the cost and the types; false if `args` do not fit.
bool match_arguments(Candidate& candidate, std::span<const ExprPtr> args) {
  std::span<const Takes> parameters = candidate.overload->parameters;
  const bool variadic = !parameters.empty() && parameters.back() == Takes::More;
  if (variadic) parameters = parameters.first(parameters.size() - 1);
  if (variadic ? args.size() < parameters.size() : args.size() != parameters.size()) return false;
  for (size_t i = 0; i < args.size(); ++i) {
    const std::optional<Conversion> conversion =
        find_conversion(parameters[std::min(i, parameters.size() - 1)], *args[i]);
    if (!conversion) return false;
    candidate.cost += conversion->cost;
    candidate.types.push_back(conversion->type);
  }
  return true;
}

template <class Items, class Name>
std::string in_parentheses(const Items& items, Name name) {
  std::string list;
  for (const auto& item : items) list.append(list.empty() ? "" : ", ").append(name(item));
  return "(" + list + ")";
}

[[noreturn]] void refuse_arguments(std::string_view name,
                                   std::span<const FunctionRegistry::Entry* const> entries,
                                   std::span<const ExprPtr> args, const Span& span) {
  std::string signatures;
  for (const FunctionRegistry::Entry* entry : entries) {
    if (entry->lambda) {
      signatures += fmt::format("({}, lambda)", parameter_kind(entry->lambda->subject).name);
    }
    for (const FunctionRegistry::Overload& overload : entry->overloads) {
      signatures += signatures.empty() ? "" : "; ";
      signatures += in_parentheses(overload.parameters,
                                   [](Takes takes) { return parameter_kind(takes).name; });
    }
  }
  const std::string given =
      in_parentheses(args, [](const ExprPtr& arg) { return arg->type.to_string(); });
  throw DiagnosticError(span, fmt::format("cannot apply \"{}\" to {}", name, given),
                        fmt::format("\"{}\" takes {}", name, signatures));
}

}  // namespace

FunctionRegistry::Entry& FunctionRegistry::Entry::overload(std::initializer_list<Takes> parameters,
                                                           Binder bind) {
  overloads.push_back({parameters, std::move(bind)});
  return *this;
}

FunctionRegistry::Entry& FunctionRegistry::add(FunctionInfo info) {
  Entry& entry = entries_.emplace_back(Entry{family_, std::move(info), {}});
  for (const std::string_view name : entry.info.names) by_name_[name].push_back(&entry);
  return entry;
}

ExprPtr FunctionRegistry::bind(std::string_view name, std::vector<ExprPtr> args, Span span) const {
  const auto found = by_name_.find(name);
  if (found == by_name_.end()) refuse_name(name, span);
  std::optional<Candidate> best;
  for (const Entry* entry : found->second) {
    for (const Overload& overload : entry->overloads) {
      Candidate candidate{entry, &overload};
      if (match_arguments(candidate, args) && (!best || candidate.cost < best->cost)) {
        best = std::move(candidate);
      }
    }
  }
  if (!best) refuse_arguments(name, found->second, args, span);
  for (size_t i = 0; i < args.size(); ++i) args[i] = implicit_cast(args[i], best->types[i]);
  CallBuilder call{best->entry->info.names.front(), std::move(args), std::move(span)};
  return best->overload->bind(call);
}

const FunctionRegistry::LambdaOverload& FunctionRegistry::match_lambda(std::string_view name,
                                                                       ExprPtr& subject,
                                                                       const Span& span) const {
  const auto found = by_name_.find(name);
  if (found == by_name_.end()) refuse_name(name, span);
  const std::optional<LambdaOverload>& overload = found->second.front()->lambda;
  if (!overload) throw DiagnosticError(span, fmt::format("\"{}\" takes no lambda", name));
  const std::optional<Conversion> conversion = find_conversion(overload->subject, *subject);
  if (!conversion) refuse_arguments(name, found->second, {&subject, 1}, span);
  subject = implicit_cast(subject, conversion->type);
  return *overload;
}

void FunctionRegistry::refuse_name(std::string_view name, const Span& span) const {
  std::vector<std::string> names;
  names.reserve(by_name_.size());
  for (const auto& [known, entries] : by_name_) names.emplace_back(known);
  std::string hint = did_you_mean(name, names);
  for (const auto& [foreign, own] : kForeignFunctions) {
    if (foreign == name) hint = fmt::format("write it like {}", own);
  }
  throw DiagnosticError(span, fmt::format("function \"{}\" is unknown or not supported", name),
                        hint);
}

}  // namespace frun
