#include "core/functions/lambda.hpp"

#include <fmt/core.h>

#include <atomic>

#include "core/functions/registry.hpp"
#include "core/sql/diagnostic.hpp"

namespace frun {
namespace {

/// A stand-in is a call without arguments or a kernel, told from others by its `column`.
constexpr std::string_view kStandInName = "lambda_parameter";

Column column_of_list(const DataType& type, const ItemWriter& list, size_t size) {
  ColumnBuilder column(type.physical(), size);
  ItemReader items(list.item());
  for (size_t row = 0; row < size; ++row) store_item(column, row, type, items.next());
  return column.finish(size);
}

}  // namespace

Item Lambda::apply(std::initializer_list<Item> arguments, bool wanted) {
  if (replay_) {
    if (wanted && !fault_) fault_ = faults_[replayed_];
    ++replayed_;
    return replay_->next();
  }
  ItemWriter* list = arguments_.data();
  for (const Item argument : arguments) {
    if (waiting_.empty()) list->begin_list();
    (list++)->add(argument);
  }
  waiting_.push_back(row_);
  if (waiting_.size() == kBatchRows) evaluate_waiting();
  return {};
}

void Lambda::evaluate_waiting() {
  Batch input{.size = waiting_.size()};
  for (size_t i = 0; i < parameters_.size(); ++i) {
    arguments_[i].end_list();
    input.columns.push_back(column_of_list(parameters_[i], arguments_[i], input.size));
    arguments_[i].clear();
  }
  for (const Column& captured : call_.args.subspan(1)) {
    input.columns.push_back(captured.gather(waiting_));
  }
  waiting_.clear();

  const Expr& body = *call_.expr.lambda;
  RowErrors errors;
  const Column values = evaluate(body, input, RowMask::all(), errors);
  const size_t first = faults_.size();
  if (first == 0) results_.begin_list();
  for (size_t row = 0; row < input.size; ++row) results_.add(body.type, values, row);
  faults_.resize(first + input.size);
  for (const RowError& error : errors.list) faults_[first + error.row] = error.fault;
}

void Lambda::start_replay() {
  if (!waiting_.empty()) evaluate_waiting();
  if (!faults_.empty()) replay_.emplace(finish_list(results_));
}

ExprPtr LambdaCall::finish(const DataType& result, bool gives_null, bool can_fail,
                           Kernel::Body kernel) const {
  return finish_expr({.kind = ExprKind::Call,
                      .type = result,
                      .nullable = gives_null || args[0]->nullable,
                      .can_fail = can_fail || body->can_fail,
                      .args = args,
                      .column = parameters.size(),
                      .name = std::string(name),
                      .kernel = std::make_shared<Kernel>(std::move(kernel)),
                      .lambda = body,
                      .span = span});
}

ExprPtr bind_lambda_body(std::string_view name, std::vector<ExprPtr> args, ExprPtr body,
                         Span span) {
  const auto& overload = builtin_functions().match_lambda(name, args[0], span);
  std::vector<DataType> parameters = overload.parameters(args[0]->type);
  LambdaCall call{{name, std::move(args), std::move(span)}, std::move(parameters), std::move(body)};
  return overload.bind(call);
}

std::vector<ExprPtr> make_lambda_parameters(std::string_view name, const ExprPtr& subject,
                                            size_t count, const Span& span) {
  static std::atomic<size_t> stand_ins;
  ExprPtr converted = subject;
  const auto& overload = builtin_functions().match_lambda(name, converted, span);
  const std::vector<DataType> types = overload.parameters(converted->type);
  if (count != types.size()) {
    throw DiagnosticError(span,
                          fmt::format("the lambda of \"{}\" must have {}", name,
                                      types.size() == 1 ? "one parameter" : "two parameters"));
  }
  std::vector<ExprPtr> parameters;
  parameters.reserve(count);
  for (const DataType& type : types) {
    parameters.push_back(std::make_shared<const Expr>(Expr{.kind = ExprKind::Call,
                                                           .type = type,
                                                           .column = stand_ins++,
                                                           .name = std::string(kStandInName),
                                                           .span = span}));
  }
  return parameters;
}

ExprPtr make_lambda_call(std::string_view name, ExprPtr subject,
                         std::span<const ExprPtr> parameters, const ExprPtr& body, Span span) {
  std::vector<ExprPtr> inputs(parameters.begin(), parameters.end());
  ExprPtr closed = replace_leaves(body, [&](const ExprPtr& leaf) {
    if (leaf->kind == ExprKind::Constant) return leaf;
    size_t index = 0;
    while (index < inputs.size() && !same_expr(*inputs[index], *leaf)) ++index;
    if (index == inputs.size()) inputs.push_back(leaf);
    // Nullable, so that the body holds whatever is later put in a capture's place.
    return make_column(index, leaf->type, true, leaf->span);
  });
  std::vector<ExprPtr> args{std::move(subject)};
  args.insert(args.end(), inputs.begin() + std::ssize(parameters), inputs.end());
  return bind_lambda_body(name, std::move(args), std::move(closed), std::move(span));
}

bool reads_lambda_parameter(const Expr& expr) {
  return (expr.name == kStandInName && !expr.kernel) ||
         std::any_of(expr.args.begin(), expr.args.end(),
                     [](const ExprPtr& arg) { return reads_lambda_parameter(*arg); });
}

}  // namespace frun
