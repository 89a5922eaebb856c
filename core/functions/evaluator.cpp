#include "core/functions/evaluator.hpp"

#include <algorithm>
#include <array>

#include "core/functions/kernel.hpp"

namespace frun {
namespace {

/// Assembles a column from parts of others.
class Patchwork {
 public:
  Patchwork(const DataType& type, size_t size) : builder_(type.physical(), size), size_(size) {}

  void take(const Column& from, const RowMask& rows) {
    builder_.borrow(from);
    valid_ |= rows & from.valid();
    with_physical(from.physical(), [&]<class T>() {
      rows.for_each([to = builder_.values<T>(), values = from.view<T>()](size_t row) {
        to[row] = values[row];
      });
    });
  }
  Column finish() {
    builder_.set_valid(valid_);
    return builder_.finish(size_);
  }

 private:
  ColumnBuilder builder_;
  size_t size_;
  RowMask valid_;
};

/// The last few results of calls on plain columns, which CASE and OR tend to repeat.
class RecentCalls {
 public:
  static bool keeps(const Expr& call) {
    const auto is_plain = [](const ExprPtr& arg) { return arg->args.empty(); };
    return call.type.id != TypeId::Boolean && !call.args.empty() && !call.lambda &&
           std::ranges::all_of(call.args, is_plain);
  }

  const Column* find(const Expr& call, const RowMask& rows) const {
    for (const Result& result : results_) {
      if (same_expr(*result.call, call) && (rows & ~result.rows).none()) return &result.column;
    }
    return nullptr;
  }
  void add(const Expr& call, const RowMask& rows, const Column& column) {
    if (results_.size() == kKept) results_.erase(results_.begin());
    results_.push_back({&call, rows, column});
  }

 private:
  static constexpr size_t kKept = 4;

  struct Result {
    const Expr* call;
    RowMask rows;
    Column column;
  };

  std::vector<Result> results_;
};

/// Every `active` mask here lies below the batch's size.
class BatchEvaluator {
 public:
  explicit BatchEvaluator(const Batch& input) : input_(input) {}

  Column value(const Expr& expr, const RowMask& active, RowErrors& errors) const {
    switch (expr.kind) {
      case ExprKind::Column: return input_.columns[expr.column];
      case ExprKind::Constant: return call(expr, active, errors);
      case ExprKind::Call: return recall(expr, active, errors);
      case ExprKind::And:
      case ExprKind::Or: return connective(expr, active, errors);
      case ExprKind::Case: return first_match(expr, active, errors);
      case ExprKind::Coalesce: return first_non_null(expr, active, errors);
    }
    FRUN_UNREACHABLE();
  }

  /// The `active` rows on which every one of `conjuncts` is TRUE or fails.
  RowMask all_true(std::span<const ExprPtr> conjuncts, const RowMask& active,
                   RowErrors& errors) const {
    return undecided(conjuncts, active, errors,
                     [&](const Expr& operand, const RowMask& open, RowErrors& own) {
                       return ~true_rows(operand, open, own);
                     });
  }

 private:
  /// Evaluates each operand on the rows that no earlier one has decided, and gives those that none
  /// decides. Only they keep their errors. `decide` gives the rows that an operand decides.
  template <class Decide>
  static RowMask undecided(std::span<const ExprPtr> operands, RowMask open, RowErrors& errors,
                           Decide decide) {
    std::vector<RowError> pending;
    for (const ExprPtr& operand : operands) {
      RowErrors own;
      const RowMask decided = decide(*operand, open, own);
      open &= ~decided | own.rows;
      pending.insert(pending.end(), own.list.begin(), own.list.end());
      if (open.none()) break;
    }
    for (const RowError& error : pending) {
      if (open.test(error.row)) errors.add(error.row, error.fault, error.expr);
    }
    return open;
  }

  /// The `active` rows on which `condition` is TRUE; whether a row that fails is among them is
  /// arbitrary. Here NULL is as good as FALSE, so it decides an AND.
  RowMask true_rows(const Expr& condition, const RowMask& active, RowErrors& errors) const {
    if (condition.kind == ExprKind::And) return all_true(condition.args, active, errors);
    if (condition.kind == ExprKind::Or) {
      return active & ~undecided(condition.args, active, errors,
                                 [&](const Expr& operand, const RowMask& open, RowErrors& own) {
                                   return true_rows(operand, open, own);
                                 });
    }
    return active & value(condition, active, errors).true_rows(input_.size);
  }

  Column recall(const Expr& expr, const RowMask& active, RowErrors& errors) const {
    if (!RecentCalls::keeps(expr)) return call(expr, active, errors);
    if (const Column* known = recent_.find(expr, active)) return *known;
    Column result = call(expr, active, errors);
    if (errors.list.empty()) recent_.add(expr, active, result);
    return result;
  }

  Column call(const Expr& expr, const RowMask& active, RowErrors& errors) const {
    std::array<Column, 3> few;
    std::vector<Column> many(expr.args.size() > few.size() ? expr.args.size() : 0);
    const std::span<Column> args(many.empty() ? few.data() : many.data(), expr.args.size());
    for (size_t i = 0; i < args.size(); ++i) args[i] = value(*expr.args[i], active, errors);
    return expr.kernel->apply({expr, args, input_.size, active, errors});
  }

  Column connective(const Expr& expr, const RowMask& active, RowErrors& errors) const {
    const bool is_and = expr.kind == ExprKind::And;
    RowMask unknown;
    const RowMask open = undecided(expr.args, active, errors,
                                   [&](const Expr& operand, const RowMask& rows, RowErrors& own) {
                                     const Column column = value(operand, rows, own);
                                     unknown |= ~column.valid();
                                     const RowMask is_true = column.true_rows(input_.size);
                                     return is_and ? column.valid() & ~is_true : is_true;
                                   });
    return make_boolean_column(is_and ? open & ~unknown : active & ~open, ~(open & unknown),
                               input_.size);
  }

  Column first_match(const Expr& expr, const RowMask& active, RowErrors& errors) const {
    Patchwork result(expr.type, input_.size);
    RowMask open = active;
    for (size_t i = 0; i < expr.args.size() && open.any(); i += 2) {
      const bool is_else = i + 1 == expr.args.size();
      const RowMask rows = is_else ? open : true_rows(*expr.args[i], open, errors);
      if (rows.none()) continue;
      Column branch = value(*expr.args[is_else ? i : i + 1], rows, errors);
      if (rows == active) return branch;
      result.take(branch, rows);
      open &= ~rows;
    }
    return result.finish();
  }

  Column first_non_null(const Expr& expr, const RowMask& active, RowErrors& errors) const {
    Patchwork result(expr.type, input_.size);
    RowMask open = active;
    for (size_t i = 0; i < expr.args.size() && open.any(); ++i) {
      Column candidate = value(*expr.args[i], open, errors);
      const RowMask rows = open & candidate.valid();
      if (rows == active) return candidate;
      result.take(candidate, rows);
      open &= ~rows;
    }
    return result.finish();
  }

  const Batch& input_;
  mutable RecentCalls recent_;
};

}  // namespace

Column make_boolean_column(const RowMask& true_rows, const RowMask& valid, size_t size) {
  ColumnBuilder builder(Physical::Bool, (size + 7) / 8 * 8);
  auto* bytes = builder.values<uint8_t>();
  for (size_t row = 0; row < size; row += 8) {
    // Copies eight bits into every byte, keeps a different one in each, and moves it to the bottom.
    const uint64_t bits = true_rows.word(row / 64) >> (row % 64) & 0xff;
    const uint64_t spread = bits * 0x0101'0101'0101'0101 & 0x8040'2010'0804'0201;
    const uint64_t eight = (spread + 0x7f7f'7f7f'7f7f'7f7f) >> 7 & 0x0101'0101'0101'0101;
    std::memcpy(bytes + row, &eight, sizeof eight);
  }
  builder.set_valid(valid);
  return builder.finish(size);
}

Column evaluate(const Expr& expr, const Batch& input, const RowMask& active, RowErrors& errors) {
  if (expr.kind == ExprKind::Column) return input.columns[expr.column];
  return BatchEvaluator(input).value(expr, active & RowMask::first(input.size), errors);
}

RowMask evaluate_filter(std::span<const ExprPtr> conjuncts, const Batch& input, RowErrors& errors) {
  RowErrors own;
  const RowMask rows = BatchEvaluator(input).all_true(conjuncts, RowMask::first(input.size), own);
  for (const RowError& error : own.list) errors.add(error.row, error.fault, error.expr);
  return rows & ~own.rows;
}

}  // namespace frun
