#include "core/functions/windows/window_function.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "core/functions/coercion.hpp"
#include "core/sql/diagnostic.hpp"

namespace frun {
namespace {

struct WindowDefinition {
  std::string_view name;
  WindowKind kind;
  size_t min_args;
  size_t max_args;
  std::string_view parameters;

  std::string signature() const { return fmt::format("{}({})", name, parameters); }
};

constexpr std::array<WindowDefinition, 11> kWindowDefinitions{{
    {"row_number", WindowKind::RowNumber, 0, 0, ""},
    {"rank", WindowKind::Rank, 0, 0, ""},
    {"dense_rank", WindowKind::DenseRank, 0, 0, ""},
    {"ntile", WindowKind::Ntile, 1, 1, "n"},
    {"percent_rank", WindowKind::PercentRank, 0, 0, ""},
    {"cume_dist", WindowKind::CumeDist, 0, 0, ""},
    {"lag", WindowKind::Lag, 1, 3, "value [, offset [, default]]"},
    {"lead", WindowKind::Lead, 1, 3, "value [, offset [, default]]"},
    {"first_value", WindowKind::FirstValue, 1, 1, "value"},
    {"last_value", WindowKind::LastValue, 1, 1, "value"},
    {"nth_value", WindowKind::NthValue, 2, 2, "value, n"},
}};

const WindowDefinition* find_window_function(std::string_view name) {
  const auto* found = std::ranges::find(kWindowDefinitions, name, &WindowDefinition::name);
  return found == kWindowDefinitions.end() ? nullptr : found;
}

/// Removes argument number `index`, and gives its value, cut to more than any partition's size.
int64_t take_integer(std::vector<ExprPtr>& args, size_t index, std::string_view role) {
  constexpr int64_t kLargest = int64_t{1} << 61;
  const ExprPtr arg = args[index];
  args.erase(args.begin() + index);
  if (is_exact(arg->type) && arg->type.scale == 0) {
    const ExprPtr number = make_cast(arg, kBigIntType, arg->span);
    if (number->kind == ExprKind::Constant && !is_null(number->value)) {
      return std::clamp(std::get<int64_t>(number->value), -kLargest, kLargest);
    }
  }
  throw DiagnosticError(arg->span, fmt::format("{} must be a constant integer", role));
}

int64_t take_positive(std::vector<ExprPtr>& args, size_t index, std::string_view name) {
  const Span span = args[index]->span;
  const std::string role = fmt::format("the n of {}", name);
  const int64_t number = take_integer(args, index, role);
  if (number < 1) throw DiagnosticError(span, role + " must be at least 1");
  return number;
}

void resolve_neighbour(WindowCall& call, std::vector<ExprPtr>& args) {
  call.number = args.size() > 1 ? take_integer(args, 1, "the offset of " + call.name) : 1;
  if (call.number < 0) {
    call.number = -call.number;
    call.name = call.kind == WindowKind::Lag ? "lead" : "lag";
    call.kind = find_window_function(call.name)->kind;
  }
  if (call.number == 0) call.ignore_nulls = false;
  if (args.size() == 2) {
    if (args[0]->type.id == TypeId::Null) args[0] = implicit_cast(args[0], args[1]->type);
    if (!common_type(args[0]->type, args[1]->type)) {
      throw DiagnosticError(args[1]->span,
                            fmt::format("the default has type {}, but the value has type {}",
                                        args[1]->type.to_string(), args[0]->type.to_string()));
    }
    args[1] = implicit_cast(args[1], args[0]->type);
  }
  call.type = args[0]->type;
  call.nullable = args.size() == 1 || args[0]->nullable || args[1]->nullable;
}

void resolve_frame_value(WindowCall& call, std::vector<ExprPtr>& args, const Frame& frame) {
  call.number = call.kind == WindowKind::NthValue ? take_positive(args, 1, call.name) : 1;
  call.frame = frame;
  call.type = args[0]->type;
  call.nullable = args[0]->nullable || call.number > 1 || !frame.holds_current_row();
}

}  // namespace

bool WindowCall::operator==(const WindowCall& other) const {
  const auto identity = [](const WindowCall& call) {
    return std::tie(call.kind, call.name, call.type, call.args, call.number, call.ignore_nulls,
                    call.frame, call.filter, call.distinct);
  };
  return identity(*this) == identity(other);
}

bool is_window_function(std::string_view name) { return find_window_function(name) != nullptr; }

WindowCall resolve_window(std::string_view name, std::vector<ExprPtr>& args, const Frame& frame,
                          bool ignore_nulls, const Span& span) {
  const WindowDefinition* definition = find_window_function(name);
  if (definition == nullptr) {
    throw DiagnosticError(span, fmt::format("there is no window function \"{}\"", name));
  }
  if (args.size() < definition->min_args || args.size() > definition->max_args) {
    throw DiagnosticError(span, fmt::format("wrong number of arguments for {}", name),
                          "write " + definition->signature());
  }
  WindowCall call{.kind = definition->kind,
                  .name = std::string(name),
                  .type = kBigIntType,
                  .nullable = false,
                  .ignore_nulls = ignore_nulls,
                  .span = span};
  switch (call.kind) {
    case WindowKind::Lag:
    case WindowKind::Lead: resolve_neighbour(call, args); return call;
    case WindowKind::FirstValue:
    case WindowKind::LastValue:
    case WindowKind::NthValue: resolve_frame_value(call, args, frame); return call;
    case WindowKind::Ntile: call.number = take_positive(args, 0, name); break;
    case WindowKind::PercentRank:
    case WindowKind::CumeDist: call.type = kDoubleType; break;
    default: break;
  }
  if (ignore_nulls) throw DiagnosticError(span, fmt::format("{} does not take IGNORE NULLS", name));
  return call;
}

WindowCall make_window_aggregate(AggregateFunction function, std::span<const ExprPtr> args,
                                 std::optional<size_t> filter, bool distinct, const Frame& frame,
                                 const Span& span) {
  const bool may_be_empty =
      filter || !frame.holds_current_row() ||
      std::ranges::any_of(args, [](const ExprPtr& arg) { return arg->nullable; });
  WindowCall call{.kind = WindowKind::Aggregate,
                  .name = function.name,
                  .type = function.type,
                  .nullable = function.nullable(may_be_empty),
                  .frame = frame,
                  .filter = filter,
                  .distinct = distinct && !function.ignores_duplicates,
                  .span = span};
  call.aggregate = std::move(function);
  return call;
}

std::string window_call_to_string(const WindowCall& call, const Schema& input) {
  std::vector<std::string> args;
  for (const size_t arg : call.args) args.push_back(input[arg].name);
  if (call.kind == WindowKind::Ntile) {
    args.push_back(std::to_string(call.number));
  } else if (call.kind == WindowKind::Lag || call.kind == WindowKind::Lead ||
             call.kind == WindowKind::NthValue) {
    args.insert(args.begin() + 1, std::to_string(call.number));
  } else if (call.kind == WindowKind::Aggregate && args.empty()) {
    args.emplace_back("*");
  }
  std::string text = call.name + (call.distinct ? "(DISTINCT " : "(");
  for (size_t i = 0; i < args.size(); ++i) text += (i == 0 ? "" : ", ") + args[i];
  text += ")";
  if (call.ignore_nulls) text += " IGNORE NULLS";
  if (call.filter) text += fmt::format(" FILTER (WHERE {})", input[*call.filter].name);
  if (call.frame != Frame()) text += " " + call.frame.to_string();
  return text;
}

}  // namespace frun
