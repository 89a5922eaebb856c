#include "core/plan/bind/table_functions.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/data/calendar.hpp"
#include "core/plan/bind/expressions.hpp"
#include "core/plan/bind/faults.hpp"
#include "core/plan/bind/literals.hpp"
#include "core/plan/bind/query.hpp"
#include "core/plan/build.hpp"
#include "core/plan/time/windows.hpp"

namespace frun::binder {
namespace {

constexpr int64_t kMaxWindowsOfRow = 100'000;

struct WindowFunction {
  std::string_view name;
  std::vector<std::string_view> parameters;
  std::string_view usage;
};

const WindowFunction& find_window_function(const ast::Name& name) {
  static const std::vector<WindowFunction> functions{
      {"tumble",
       {"data", "timecol", "size", "offset"},
       "TUMBLE(TABLE t, DESCRIPTOR(time), size [, offset])"},
      {"hop",
       {"data", "timecol", "slide", "size", "offset"},
       "HOP(TABLE t, DESCRIPTOR(time), slide, size [, offset])"},
      {"session",
       {"data", "timecol", "key", "size"},
       "SESSION(TABLE t, DESCRIPTOR(time) [, DESCRIPTOR(key, ...)], gap)"}};
  const auto found =
      std::ranges::find(functions, absl::AsciiStrToLower(name.text), &WindowFunction::name);
  if (found != functions.end()) return *found;
  throw DiagnosticError(name.span, fmt::format("there is no table function \"{}\"", name.text),
                        "the table functions are TUMBLE, HOP and SESSION");
}

const ast::Call* as_descriptor(const ast::Expr& expr) {
  const auto* call = std::get_if<ast::Call>(&expr.node);
  return call && function_name(*call) == "descriptor" ? call : nullptr;
}

/// The arguments of one call, by the names of their parameters.
class WindowArguments {
 public:
  WindowArguments(const Context& context, const WindowFunction& function, const ast::Exprs& args,
                  const Span& span)
      : context_(context), function_(function), span_(span) {
    auto next = function.parameters.begin();
    for (const ast::Expr* arg : args) {
      if (const auto* named = std::get_if<ast::NamedArgument>(&arg->node)) {
        next = std::ranges::find(function.parameters, absl::AsciiStrToLower(named->name.text));
        arg = named->value;
      } else if (next != function.parameters.end() && *next == "key" && !as_descriptor(*arg)) {
        ++next;
      }
      if (next == function.parameters.end() || !by_name_.emplace(*next++, arg).second) {
        fail(arg->span, "this argument is not expected here");
      }
    }
  }

  bool has(std::string_view parameter) const { return by_name_.contains(parameter); }

  Relation table() const {
    const ast::Expr& arg = get("data");
    const auto* query = std::get_if<ast::Subquery>(&arg.node);
    if (!query ||
        (query->kind != ast::Subquery::Kind::Table && query->kind != ast::Subquery::Kind::Scalar)) {
      fail(arg.span, "this must be a table or a query");
    }
    return bind_query(context_, *query->query).relation;
  }

  std::vector<size_t> columns(std::string_view parameter, const Relation& table) const {
    const ast::Expr& arg = get(parameter);
    const ast::Call* descriptor = as_descriptor(arg);
    if (!descriptor) fail(arg.span, "this must be a DESCRIPTOR of columns");
    const Scope scope(nullptr, table.names);
    std::vector<size_t> columns;
    for (const ast::Expr* item : descriptor->args) {
      const auto* name = std::get_if<ast::Name>(&item->node);
      if (!name) fail(item->span, "this must be the name of a column");
      columns.push_back(scope.get(nullptr, *name).index);
    }
    return sorted_set(std::move(columns));
  }

  size_t time_column(const Relation& table) const {
    const std::vector<size_t> named = columns("timecol", table);
    if (named.size() != 1 || !table.node->schema[named[0]].type.is_timestamp()) {
      fail(get("timecol").span, "this must name one column of type TIMESTAMP");
    }
    return named[0];
  }

  /// In microseconds. Only the offset may be left out, zero or negative.
  int64_t length(std::string_view parameter) const {
    const bool is_offset = parameter == "offset";
    if (is_offset && !has(parameter)) return 0;
    const ast::Expr& arg = get(parameter);
    const ExprPtr bound = bind_constant(context_, arg, "a window's length");
    if (bound->type.id != TypeId::ShortInterval)
      fail(arg.span, "this must be an interval of days or smaller units");
    const Value value = constant_value(*bound, arg.span);
    if (is_null(value) || (!is_offset && std::get<int64_t>(value) <= 0)) {
      fail(arg.span, "this interval must be more than zero");
    }
    if (std::get<int64_t>(value) > kMaxWindowLength ||
        std::get<int64_t>(value) < -kMaxWindowLength) {
      throw DiagnosticError(arg.span, "this interval is over the limit of 10,000 years");
    }
    return std::get<int64_t>(value);
  }

 private:
  const ast::Expr& get(std::string_view parameter) const {
    if (!has(parameter))
      fail(span_, fmt::format("the argument {} is missing",
                              absl::AsciiStrToUpper(std::string(parameter))));
    return *by_name_.at(parameter);
  }

  [[noreturn]] void fail(const Span& span, std::string message) const {
    throw DiagnosticError(span, std::move(message), fmt::format("write {}", function_.usage));
  }

  const Context& context_;
  const WindowFunction& function_;
  const Span& span_;
  std::map<std::string_view, const ast::Expr*> by_name_;
};

}  // namespace

Relation bind_table_function(const Context& context, const ast::TableFunction& function,
                             const Span& span) {
  const WindowFunction& kind = find_window_function(function.name);
  const WindowArguments args(context, kind, function.args, span);
  Relation relation = args.table();
  const size_t column = args.time_column(relation);
  const NodePtr rows =
      make_filter(relation.node, {make_is_not_null(column_of(relation.node->schema, column))});
  const ExprPtr time = column_of(rows->schema, column, span);
  const int64_t size = args.length("size");
  if (kind.name == "tumble") {
    const ExprPtr start = tumble(time, size, args.length("offset"), span);
    relation.node = append_columns(rows, {start, later_by(start, size, span)});
  } else if (!rows->properties.outer_queries.empty()) {
    refuse(span, "HOP or SESSION over rows that depend on an enclosing query");
  } else if (kind.name == "hop") {
    const TimeNode::Hop hop{args.length("slide"), size, args.length("offset")};
    if (hop.size / hop.slide > kMaxWindowsOfRow) {
      throw DiagnosticError(span,
                            "a row would be in more than 100,000 windows, which is the limit");
    }
    relation.node = make_time({hop, column}, rows);
  } else {
    const auto keys = args.has("key") ? args.columns("key", relation) : std::vector<size_t>();
    relation.node = make_time({TimeNode::Session{size}, column, keys}, rows);
  }
  relation.names.push_back({"window_start", false, span});
  relation.names.push_back({"window_end", false, span});
  context.limits.check(relation.node, span);
  return relation;
}

}  // namespace frun::binder
