#include "core/plan/time/monotone.hpp"

#include <algorithm>

#include "core/data/ticks.hpp"
#include "core/sql/diagnostic.hpp"

namespace frun {
namespace {

bool is_fixed(const ExprPtr& expr) { return expr->kind == ExprKind::Constant; }

bool is_any_word(const Expr& keyword, std::initializer_list<std::string_view> words) {
  const auto* text = std::get_if<std::string>(&keyword.value);
  return text && std::ranges::find(words, *text) != words.end();
}

bool is_named(const Expr& call, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, call.name) != names.end();
}

bool is_instant(const DataType& type) { return type.is_timestamp() || type.id == TypeId::Date; }

/// The only argument of a call that is not a constant.
std::optional<size_t> varying_argument(const Expr& expr) {
  if (expr.kind != ExprKind::Call) return std::nullopt;
  const auto found = std::ranges::find_if_not(expr.args, is_fixed);
  if (found == expr.args.end() || !std::all_of(found + 1, expr.args.end(), is_fixed)) {
    return std::nullopt;
  }
  return found - expr.args.begin();
}

bool call_grows(const Expr& call, size_t varying) {
  const DataType& from = call.args[varying]->type;
  if (!has_ticks(call.type) || !has_ticks(from)) return false;
  // Times of day wrap around.
  if (call.type.id == TypeId::Time && !is_named(call, {"floor", "time_trunc"})) return false;
  if (call.name == "cast") {
    // NaN follows every number, and only floats have it.
    return (from.is_numeric() && call.type.is_numeric() &&
            (!from.is_float() || call.type.is_float())) ||
           (is_instant(from) && (is_instant(call.type) || call.type.is_numeric())) ||
           (from.is_integer() && call.type.is_timestamp());
  }
  if (is_named(call, {"*", "/"})) {
    const Value& factor = call.args[1 - varying]->value;
    return (call.name == "*" || varying == 0) && !is_null(factor) && to_tick(factor) > 0;
  }
  if (call.name == "extract") return is_any_word(*call.args[0], {"year", "epoch"});
  if (call.name == "timestampadd") return varying == 2;
  if (call.name == "+") return true;
  if (call.name == "-") return varying == 0 && call.args.size() == 2;
  return varying == 0 && is_named(call, {"floor", "ceil", "round", "truncate", "tumble",
                                         "date_trunc", "timestamp_trunc", "time_trunc"});
}

bool adds_months(const Expr& call) {
  const auto is_months = [](const ExprPtr& arg) { return arg->type.id == TypeId::LongInterval; };
  return std::ranges::any_of(call.args, is_months) ||
         (call.name == "timestampadd" &&
          !is_any_word(*call.args[0],
                       {"microsecond", "millisecond", "second", "minute", "hour", "day", "week"}));
}

ExprPtr with_argument(const Expr& call, size_t index, ExprPtr arg) {
  Expr copy = call;
  copy.args[index] = std::move(arg);
  return std::make_shared<const Expr>(std::move(copy));
}

}  // namespace

std::optional<Growth> growth_of(const ExprPtr& expr) {
  if (expr->kind == ExprKind::Column) {
    if (!has_ticks(expr->type)) return std::nullopt;
    return Growth{expr->column, make_column(0, expr->type, false)};
  }
  const std::optional<size_t> varying = varying_argument(*expr);
  if (!varying || !call_grows(*expr, *varying)) return std::nullopt;
  std::optional<Growth> growth = growth_of(expr->args[*varying]);
  if (!growth) return std::nullopt;
  ExprPtr arg = growth->floor;
  if (arg->type.is_timestamp() && adds_months(*expr)) {
    arg = make_cast(make_cast(arg, {TypeId::Date}), arg->type);
  }
  growth->floor = with_argument(*expr, *varying, std::move(arg));
  return growth;
}

std::optional<ShiftedColumn> as_shifted_column(const ExprPtr& expr) {
  if (!has_ticks(expr->type)) return std::nullopt;
  ExprPtr unshift = make_column(0, expr->type, false);
  const Expr* inner = expr.get();
  while (const std::optional<size_t> varying = varying_argument(*inner)) {
    const Expr& arg = *inner->args[*varying];
    const bool exact = !inner->type.is_float() && !arg.type.is_float();
    if (!exact || !call_grows(*inner, *varying) || adds_months(*inner)) return std::nullopt;
    if (is_named(*inner, {"+", "-"}) && is_instant(inner->type) == is_instant(arg.type)) {
      unshift = make_call(inner->name == "+" ? "-" : "+", {unshift, inner->args[1 - *varying]});
    } else if (inner->name == "timestampadd") {
      const ExprPtr count = make_call("-", {make_cast(inner->args[1], {TypeId::BigInt})});
      unshift = make_call("timestampadd", {inner->args[0], count, unshift});
    } else if (inner->name != "cast" || common_type(arg.type, inner->type) != inner->type) {
      return std::nullopt;
    }
    // However it rounds, this gives no more than the next value of the column.
    unshift = make_cast(unshift, arg.type);
    inner = &arg;
  }
  if (inner->kind != ExprKind::Column) return std::nullopt;
  return ShiftedColumn{inner->column, std::move(unshift)};
}

}  // namespace frun
