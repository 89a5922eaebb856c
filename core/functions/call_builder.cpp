#include "core/functions/call_builder.hpp"

#include "core/sql/diagnostic.hpp"

namespace frun {
namespace {

/// `column` with NULL in the rows outside `rows`.
Column keep_only(const Column& column, const RowMask& rows, const KernelCall& call) {
  RowOutput out(call, column.physical(), rows & column.valid());
  out.column.borrow(column);
  with_physical(column.physical(), [&]<class T>() {
    out.live.for_each([&, from = column.view<T>()](size_t row) { out.column.set(row, from[row]); });
  });
  return out.finish(false);
}

}  // namespace

std::optional<std::string_view> CallBuilder::text_constant(size_t index) const {
  const auto* text = std::get_if<std::string>(&args[index]->value);
  return text == nullptr ? std::nullopt : std::optional<std::string_view>(*text);
}

std::optional<int128> CallBuilder::exact_constant(size_t index) const {
  if (const auto* narrow = std::get_if<int64_t>(&args[index]->value)) return *narrow;
  if (const auto* wide = std::get_if<int128>(&args[index]->value)) return *wide;
  return std::nullopt;
}

void CallBuilder::refuse(std::string message, std::string hint) const {
  throw DiagnosticError(span, std::move(message), std::move(hint));
}

ExprPtr CallBuilder::custom(const DataType& result, bool nullable, bool can_fail,
                            Kernel::Body body) const {
  return finish_expr({.kind = ExprKind::Call,
                      .type = result,
                      .nullable = nullable,
                      .can_fail = can_fail,
                      .args = args,
                      .name = std::string(name),
                      .kernel = std::make_shared<Kernel>(std::move(body)),
                      .span = span});
}

ExprPtr CallBuilder::composed(const Composition& compose, OnFault on_fault) const {
  std::vector<ExprPtr> parameters = args;
  for (size_t i = 0; i < args.size(); ++i) {
    if (args[i]->kind == ExprKind::Constant) continue;
    parameters[i] = make_column(i, type(i), args[i]->nullable, args[i]->span);
  }
  const ExprPtr body = compose(parameters);
  const bool reports = on_fault == OnFault::Fail;
  return custom(body->type, body->nullable || !reports, body->can_fail && reports,
                [body, reports](const KernelCall& call) {
                  const Batch input{call.size, {call.args.begin(), call.args.end()}};
                  RowErrors errors;
                  Column result = evaluate(*body, input, call.active, errors);
                  if (errors.list.empty()) return result;
                  if (!reports) return keep_only(result, call.active & ~errors.rows, call);
                  for (const RowError& error : errors.list) {
                    call.errors.add(error.row, error.fault, &call.expr);
                  }
                  return result;
                });
}

ExprPtr CallBuilder::make_strict(const DataType& result, const LoopShape& shape,
                                 LoopBody body) const {
  bool nullable = shape.nullable;
  for (const ExprPtr& arg : args) {
    if (arg->kind == ExprKind::Constant && is_null(arg->value)) {
      return make_constant(result, {}, span);
    }
    nullable |= arg->nullable;
  }
  const size_t skipped = args.size() - shape.takes.size();
  bool widens = false;
  for (size_t i = 0; i < shape.takes.size(); ++i) {
    if (type(skipped + i).physical() == shape.takes[i]) continue;
    FRUN_ASSERT(shape.takes[i] == Physical::Int128);
    widens = true;
  }
  auto kernel = [shape, skipped, widens, body = std::move(body)](const KernelCall& call) {
    std::span<const Column> columns = call.args.subspan(skipped);
    RowOutput out(call, shape.gives, call.active);
    std::vector<Column> widened;
    for (size_t i = 0; i < columns.size(); ++i) {
      const Column& column = columns[i];
      if (column.may_have_nulls()) out.live &= column.valid();
      if (shape.borrows) out.column.borrow(column);
      if (!widens) continue;
      widened.push_back(column.physical() == shape.takes[i] ? column : widen(column, call.size));
    }
    body(widens ? widened : columns, out);
    return out.finish(shape.can_fail);
  };
  return custom(result, nullable, shape.can_fail, std::move(kernel));
}

}  // namespace frun
