#include <fmt/core.h>

#include <utility>

#include "core/plan/bind/expressions.hpp"
#include "core/plan/bind/refusals.hpp"

// The part of ExprBinder that binds calls with OVER.

namespace frun::binder {
namespace {

/// `window` with the clauses of the named windows that it extends. Each extends an earlier one.
ast::Window complete_window(ast::Window window, std::span<const ast::NamedWindow> named) {
  while (window.base) {
    const ast::Name& name = *window.base;
    while (!named.empty() && named.back().name.text != name.text) {
      named = named.first(named.size() - 1);
    }
    if (named.empty()) {
      throw DiagnosticError(name.span, fmt::format("there is no window \"{}\"", name.text),
                            "define it in the WINDOW clause, before the windows that extend it");
    }
    const ast::Window& base = *named.back().window;
    const auto require_once = [&](bool repeated, std::string_view clause) {
      if (!repeated) return;
      throw DiagnosticError(name.span,
                            fmt::format("window \"{}\" has {} already", name.text, clause));
    };
    require_once(!window.partition_by.empty() && !base.partition_by.empty(), "PARTITION BY");
    require_once(!window.order_by.empty() && !base.order_by.empty(), "ORDER BY");
    require_once(window.frame && base.frame, "a frame");
    if (window.partition_by.empty()) window.partition_by = base.partition_by;
    if (window.order_by.empty()) window.order_by = base.order_by;
    if (!window.frame) window.frame = base.frame;
    window.base = base.base;
    named = named.first(named.size() - 1);
  }
  return window;
}

WrittenBound bind_bound(const Context& context, const ast::FrameBound& bound) {
  using enum WrittenBound::Kind;
  if (bound.kind == ast::FrameBound::Kind::CurrentRow) return {};
  const bool precedes = bound.kind == ast::FrameBound::Kind::Preceding;
  if (!bound.offset) return {precedes ? UnboundedPreceding : UnboundedFollowing};
  return {precedes ? Preceding : Following,
          bind_constant(context, *bound.offset, "a frame's offset")};
}

Frame bind_frame(const Context& context, const ast::Frame* frame, std::span<const ExprPtr> order,
                 const Span& span) {
  if (!frame) return {};
  const WrittenBound start = bind_bound(context, frame->start);
  constexpr FrameUnit kUnits[] = {FrameUnit::Rows, FrameUnit::Range, FrameUnit::Groups};
  constexpr FrameExclusion kExclusions[] = {FrameExclusion::None, FrameExclusion::CurrentRow,
                                            FrameExclusion::Group, FrameExclusion::Ties};
  Frame bound = resolve_frame(kUnits[static_cast<size_t>(frame->unit)], start,
                              bind_bound(context, frame->end), order, span);
  bound.exclusion = kExclusions[static_cast<size_t>(frame->exclusion)];
  return bound;
}

/// Such an aggregate follows the window's order, unless it has one of its own.
bool lists_its_rows(std::string_view name) {
  return name == "array_agg" || name == "listagg" || name == "string_agg";
}

}  // namespace

ExprPtr ExprBinder::bind_window_call(ast::Call call, const Span& span, const Clause& clause) {
  if (clause.allows < Allows::Windows) refuse_window_in(clause.name, span);
  Clause inner = clause.at_most(Allows::Aggregates);
  inner.name = "another window function";
  const ast::Window window = complete_window(*std::exchange(call.over, nullptr), clause.windows);

  WindowTerm form;
  std::vector<ExprPtr> operands;
  for (const ExprPtr& key : bind_all(window.partition_by, inner)) {
    form.window.partition.push_back(intern(operands, key));
  }
  std::vector<ExprPtr> order;
  for (const ast::OrderItem& item : window.order_by) {
    order.push_back(bind(order_expr(item, span), inner));
    form.window.order.push_back(sort_key(item, intern(operands, order.back())));
  }
  const Frame frame = bind_frame(context_, window.frame, order, span);

  const std::string name = function_name(call);
  std::vector<ExprPtr> args;
  if (is_aggregate(name)) {
    if (call.order_by.empty() && !call.distinct && lists_its_rows(name)) {
      call.order_by = window.order_by;
    }
    AggregateParts parts = bind_aggregate(call, span, inner);
    args = std::move(parts.operands);
    std::optional<size_t> filter;
    if (parts.form.filtered) {
      filter = intern(operands, args.back());
      args.pop_back();
    }
    form.call = make_window_aggregate(std::move(parts.form.function), args, filter,
                                      parts.form.distinct, frame, span);
  } else {
    const bool ignore_nulls = std::exchange(call.ignore_nulls, std::nullopt).value_or(false);
    require_plain_call(call);
    args = bind_all(call.args, inner);
    form.call = resolve_window(name, args, frame, ignore_nulls, span);
  }
  for (const ExprPtr& arg : args) form.call.args.push_back(intern(operands, arg));
  const DataType type = form.call.type;
  return terms_.add({std::move(form), std::move(operands), type, span});
}

}  // namespace frun::binder
