#include "core/functions/families/families.hpp"

namespace frun {
namespace {

/// A test that is never NULL, and TRUE in the rows that `select` gives.
FunctionRegistry::Binder truth_test(RowMask (*select)(const Column&, size_t size)) {
  return [select](CallBuilder& call) {
    return call.custom(kBooleanType, false, false, [select](const KernelCall& batch) {
      return make_boolean_column(select(batch.args[0], batch.size), RowMask::all(), batch.size);
    });
  };
}

ExprPtr bind_coalesce(CallBuilder& call) {
  Expr expr{.kind = ExprKind::Coalesce, .type = unify(call.args, call.span), .span = call.span};
  for (const ExprPtr& arg : call.args) {
    const bool is_constant = arg->kind == ExprKind::Constant;
    if (is_constant && arg->nullable) continue;
    expr.args.push_back(arg);
    expr.nullable &= arg->nullable;
    if (is_constant) break;
  }
  return expr.args.size() == 1 ? expr.args.front() : finish_expr(std::move(expr));
}

ExprPtr bind_nullif(CallBuilder& call) {
  return call.composed([&](const std::vector<ExprPtr>& args) {
    return make_case({make_call("=", args, call.span), make_constant({}, {}), args[0]}, call.span);
  });
}

template <class T>
void keep_extremes(const KernelCall& batch, bool greatest, RowOutput& out) {
  T* best = out.column.values<T>();
  RowMask filled;
  for (const Column& arg : batch.args) {
    out.column.borrow(arg);
    const ColumnView<T> values = arg.view<T>();
    const RowMask rows = out.live & arg.valid();
    (rows & ~filled).for_each([=](size_t row) { best[row] = values[row]; });
    (rows & filled).for_each([=](size_t row) {
      best[row] = sql_less(best[row], values[row]) == greatest ? values[row] : best[row];
    });
    filled |= rows;
  }
  out.live = filled;
}

FunctionRegistry::Binder extreme_of_arguments(bool greatest, bool ignore_nulls) {
  return [=](CallBuilder& call) {
    const DataType type = unify(call.args, call.span);
    const auto nullable = static_cast<size_t>(std::count_if(
        call.args.begin(), call.args.end(), [](const ExprPtr& arg) { return arg->nullable; }));
    auto body = [=](const KernelCall& batch) {
      RowOutput out(batch, type.physical(), batch.active);
      for (const Column& arg : batch.args) {
        if (!ignore_nulls) out.live &= arg.valid();
      }
      with_physical(type.physical(), [&]<class T>() { keep_extremes<T>(batch, greatest, out); });
      return out.finish(false);
    };
    return call.custom(type, ignore_nulls ? nullable == call.args.size() : nullable > 0, false,
                       body);
  };
}

void register_truth_tests(FunctionRegistry& registry) {
  using enum Takes;
  registry.add({{"not"}, "NOT x", "The opposite; NULL for NULL.", {"NOT FALSE", "true"}})
      .strict({Boolean}, kBooleanType, [](bool x) { return !x; });
  registry.add({{"is_null"}, "x IS [NOT] NULL", "Whether `x` is NULL.", {"NULL IS NULL", "true"}})
      .overload({Any}, truth_test([](const Column& x, size_t) { return ~x.valid(); }));
  registry
      .add({{"is_true"},
            "x IS [NOT] TRUE",
            "Whether `x` is TRUE; never NULL.",
            {"NULL IS TRUE", "false"}})
      .overload({Boolean},
                truth_test([](const Column& x, size_t size) { return x.true_rows(size); }));
  registry
      .add({{"is_false"},
            "x IS [NOT] FALSE",
            "Whether `x` is FALSE; never NULL.",
            {"(1 = 2) IS FALSE", "true"}})
      .overload({Boolean}, truth_test([](const Column& x, size_t size) {
                  return x.valid() & ~x.true_rows(size);
                }));
}

}  // namespace

void register_conditional_functions(FunctionRegistry& registry) {
  using enum Takes;
  registry.begin_family("Conditions and NULL");
  register_truth_tests(registry);
  registry
      .add({{"coalesce"},
            "COALESCE(x, ...)",
            "The first argument that is not NULL. Later ones are not evaluated.",
            {"COALESCE(NULL, 5, 1 / 0)", "5"}})
      .overload({Any, More}, bind_coalesce);
  registry.add({{"ifnull"}, "IFNULL(a, b)", "COALESCE(a, b).", {"IFNULL(NULL, 'none')", "none"}})
      .overload({Any, Any}, bind_coalesce);
  registry
      .add({{"nullif"},
            "NULLIF(a, b)",
            "NULL if `a` equals `b`, else `a`.",
            {"NULLIF(5, 5)", "NULL"}})
      .overload({Any, Any}, bind_nullif);
  registry
      .add({{"if"},
            "IF(condition, a, b)",
            "`a` if the condition is TRUE, else `b`.",
            {"IF(1 > 2, 'yes', 'no')", "no"}})
      .overload({Boolean, Any, Any},
                [](CallBuilder& call) { return make_case(call.args, call.span); });
  registry
      .add({{"greatest"},
            "GREATEST(x, ...)",
            "The greatest argument; NULL if any is.",
            {"GREATEST(1, 2.5, 2)", "2.5"}})
      .overload({Any, More}, extreme_of_arguments(true, false));
  registry
      .add({{"least"},
            "LEAST(x, ...)",
            "The least argument; NULL if any is.",
            {"LEAST(1, NULL)", "NULL"}})
      .overload({Any, More}, extreme_of_arguments(false, false));
  registry
      .add({{"greatest_ignore_nulls"},
            "GREATEST_IGNORE_NULLS(x, ...)",
            "The greatest argument that is not NULL.",
            {"GREATEST_IGNORE_NULLS(NULL, -1)", "-1"}})
      .overload({Any, More}, extreme_of_arguments(true, true));
  registry
      .add({{"least_ignore_nulls"},
            "LEAST_IGNORE_NULLS(x, ...)",
            "The least argument that is not NULL.",
            {"LEAST_IGNORE_NULLS('b', NULL, 'a')", "a"}})
      .overload({Any, More}, extreme_of_arguments(false, true));
  registry
      .add({{"at_most_one_row"},
            "AT_MOST_ONE_ROW(count)",
            "TRUE, but fails above 1. Plans use it for a subquery that gives a value.",
            {"AT_MOST_ONE_ROW(1)", "true"}})
      .strict({Integer}, kBooleanType, [](int64_t count) -> Checked<bool> {
        if (count > 1) return Fault::TooManyRows;
        return true;
      });
}

}  // namespace frun
