#include "core/functions/user_calls.hpp"

#include "core/data/json_reader.hpp"
#include "core/functions/item_function.hpp"

namespace frun {
namespace {

ExprPtr written_at(const ExprPtr& expr, const Span& span) {
  if (expr->args.empty()) return expr;
  auto moved = std::make_shared<Expr>(*expr);
  moved->span = span;
  for (ExprPtr& arg : moved->args) arg = written_at(arg, span);
  if (moved->lambda) moved->lambda = written_at(moved->lambda, span);
  return moved;
}

Column decode_json_rows(const KernelCall& call) {
  thread_local JsonReader reader;
  const RowMask rows = call.active & call.args[0].valid();
  const ColumnView<StringRef> texts = call.args[0].view<StringRef>();
  ItemOutput out(call, rows);
  rows.for_each([&](size_t row) {
    out.store(row, reader.read(call.expr.type, texts[row].view()).value_or(Item()));
  });
  return out.finish(false);
}

}  // namespace

ExprPtr make_standalone_call(Expr call, Kernel::Body body) {
  call.kind = ExprKind::Call;
  call.standalone = true;
  call.kernel = std::make_shared<Kernel>(std::move(body));
  return finish_expr(std::move(call));
}

ExprPtr require_not_null(ExprPtr value, std::string_view subject, const Span& span) {
  if (!value->nullable) return value;
  const Fault fault = named_fault("NULL as " + std::string(subject));
  return make_standalone_call({.type = value->type,
                               .nullable = false,
                               .can_fail = true,
                               .args = {value},
                               .name = "not_null",
                               .span = span,
                               .subject = std::string(subject)},
                              [fault](const KernelCall& call) {
                                (call.active & ~call.args[0].valid()).for_each([&](size_t row) {
                                  call.errors.add(row, fault, &call.expr);
                                });
                                return call.args[0];
                              });
}

ExprPtr inline_call(const ExprPtr& body, std::span<const ExprPtr> args, const Span& span) {
  return substitute(written_at(body, span),
                    [&](const Expr& parameter) { return args[parameter.column]; });
}

ExprPtr make_json_decoding(ExprPtr text, const DataType& type, const Span& span) {
  return make_standalone_call(
      {.type = type, .args = {std::move(text)}, .name = "from_json", .span = span},
      decode_json_rows);
}

}  // namespace frun
