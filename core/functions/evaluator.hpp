#pragma once

#include <span>
#include <vector>

#include "core/data/batch.hpp"
#include "core/functions/expr.hpp"
#include "core/functions/fault.hpp"

// Evaluates expressions a batch at a time. Keeps no state, so any thread may call it.

namespace frun {

struct RowError {
  RowIndex row;
  Fault fault;
  /// The innermost expression that failed.
  const Expr* expr;
};

/// The rows of a batch on which evaluation failed, each with its first fault.
struct RowErrors {
  RowMask rows;
  std::vector<RowError> list;

  void add(size_t row, Fault fault, const Expr* expr) {
    if (rows.test(row)) return;
    rows.set(row);
    list.push_back({static_cast<RowIndex>(row), fault, expr});
  }
};

/// The value of `expr` for the `active` rows. Other rows cannot fault. They, and rows that
/// faulted, hold NULL or an arbitrary value.
Column evaluate(const Expr& expr, const Batch& input, const RowMask& active, RowErrors& errors);

/// The rows on which every conjunct is TRUE. A row that any conjunct excludes, as FALSE or NULL,
/// has no error, whatever the order of the conjuncts.
RowMask evaluate_filter(std::span<const ExprPtr> conjuncts, const Batch& input, RowErrors& errors);

}  // namespace frun
