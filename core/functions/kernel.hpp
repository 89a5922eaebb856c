#pragma once

#include <functional>
#include <span>
#include <utility>

#include "core/functions/evaluator.hpp"

namespace frun {

/// One batch's worth of a call.
struct KernelCall {
  const Expr& expr;
  std::span<const Column> args;
  size_t size;
  /// The rows whose value is wanted, all below `size`. Only they may fault.
  const RowMask& active;
  RowErrors& errors;
};

/// Computes a call from the columns of its arguments. Immutable, and shared by all workers.
class Kernel {
 public:
  using Body = std::function<Column(const KernelCall&)>;

  explicit Kernel(Body body) : body_(std::move(body)) {}
  Column apply(const KernelCall& call) const { return body_(call); }

 private:
  Body body_;
};

/// A BOOLEAN column that is NULL outside `valid`, and TRUE in `true_rows`, which are all valid.
Column make_boolean_column(const RowMask& true_rows, const RowMask& valid, size_t size);

/// Completes `expr` with what follows from its arguments, and folds it if they are all constant.
ExprPtr finish_expr(Expr expr);

/// As `substitute`, for every part that has no arguments. `replace` may give it back.
ExprPtr replace_leaves(const ExprPtr& expr, const std::function<ExprPtr(const ExprPtr&)>& replace);

}  // namespace frun
