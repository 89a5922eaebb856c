#include "core/data/decimal.hpp"
#include "core/functions/families/families.hpp"
#include "core/functions/families/value_set.hpp"

namespace frun {
namespace {

/// Every comparison is one of these, perhaps negated.
enum class Relation : uint8_t { Equal, Less, Greater };

ExprPtr bind_relation(const CallBuilder& call, Relation relation, bool negated) {
  return with_physical(call.type(0).physical(), [&]<class T>() {
    if (relation == Relation::Equal) {
      return call.strict(kBooleanType,
                         [negated](const T& a, const T& b) { return same_value(a, b) != negated; });
    }
    if (relation == Relation::Less) {
      return call.strict(kBooleanType,
                         [negated](const T& a, const T& b) { return sql_less(a, b) != negated; });
    }
    return call.strict(kBooleanType,
                       [negated](const T& a, const T& b) { return sql_less(b, a) != negated; });
  });
}

/// By the standard, a row with a NULL field would not equal itself.
void refuse_row_equality(const CallBuilder& call) {
  if (call.type(0).id != TypeId::Row && call.type(1).id != TypeId::Row) return;
  call.refuse("ROW values cannot be tested for equality",
              "use IS [NOT] DISTINCT FROM, which takes two NULL fields as equal, or compare the "
              "fields");
}

template <Relation kRelation, bool kNegated>
ExprPtr bind_comparison(CallBuilder& call) {
  if (kRelation == Relation::Equal) refuse_row_equality(call);
  std::tie(call.args[0], call.args[1]) = comparable(call.args[0], call.args[1], call.span);
  return bind_relation(call, kRelation, kNegated);
}

ExprPtr bind_not_distinct(CallBuilder& call) {
  const ExprPtr a = call.args[0];
  const ExprPtr b = call.args[1];
  if (exceed_one_decimal(a->type, b->type)) {
    const auto both_null = make_and({make_call("is_null", {a}), make_call("is_null", {b})});
    return make_or({make_call("is_true", {make_call("=", {a, b})}), both_null}, call.span);
  }
  std::tie(call.args[0], call.args[1]) = comparable(a, b, call.span);
  return call.custom(kBooleanType, false, false, [](const KernelCall& batch) {
    const Column& left = batch.args[0];
    const Column& right = batch.args[1];
    // The slot of a NULL is zero, so two NULLs have equal slots.
    RowOutput out(batch, Physical::Bool, batch.active);
    with_physical(left.physical(), [&]<class T>() {
      (batch.active & ((left.valid() & right.valid()) | ~(left.valid() | right.valid())))
          .for_each([&, x = left.view<T>(), y = right.view<T>()](size_t row) {
            out.column.set(row, same_value(x[row], y[row]));
          });
    });
    return out.finish(false);
  });
}

/// `call` has a value, and then constants of its type that are not NULL.
template <class T>
ExprPtr bind_lookup_of(const CallBuilder& call) {
  std::vector<T> members;
  for (const ExprPtr& item : std::span(call.args).subspan(1)) {
    if constexpr (std::is_same_v<T, StringRef>) {
      members.emplace_back(std::get<std::string>(item->value));
    } else {
      members.push_back(std::get<T>(item->value));
    }
  }
  // The set's strings point into the constants, which the expression holds.
  auto body = [set = ValueSet<T>(std::move(members))](const KernelCall& batch) {
    const auto contains = [&set](const T& value) { return set.contains(value); };
    RowOutput out(batch, Physical::Bool, batch.active & batch.args[0].valid());
    Vectorized<decltype(contains)>::run(contains, batch.args, out);
    return out.finish(false);
  };
  return call.custom(kBooleanType, call.args[0]->nullable, false, std::move(body));
}

ExprPtr bind_set_lookup(const CallBuilder& call) {
  switch (call.type(0).physical()) {
    case Physical::Int128: return bind_lookup_of<int128>(call);
    case Physical::Double: return bind_lookup_of<double>(call);
    case Physical::String: return bind_lookup_of<StringRef>(call);
    default: return bind_lookup_of<int64_t>(call);
  }
}

/// The constants that compare with the same conversion of the value go into one set lookup, and
/// each other item into an equality.
std::pair<CallBuilder, std::vector<ExprPtr>> split_items(const CallBuilder& call) {
  CallBuilder lookup{call.name, {}, call.span};
  std::vector<ExprPtr> equalities;
  for (const ExprPtr& item : std::span(call.args).subspan(1)) {
    auto [value, member] = comparable(call.args[0], item, call.span);
    const bool is_member = item->kind == ExprKind::Constant && !is_null(item->value) &&
                           member->kind == ExprKind::Constant &&
                           value->type.physical() != Physical::Bool;
    if (is_member && lookup.args.empty()) lookup.args.push_back(value);
    if (is_member && same_expr(*value, *lookup.args[0])) {
      lookup.args.push_back(member);
    } else {
      equalities.push_back(make_call("=", {value, member}, call.span));
    }
  }
  return {std::move(lookup), std::move(equalities)};
}

ExprPtr bind_in(CallBuilder& call) {
  refuse_row_equality(call);
  if (call.args.size() == 2) return make_call("=", call.args, call.span);
  auto [lookup, alternatives] = split_items(call);
  if (!alternatives.empty() && !call.args[0]->args.empty()) {
    return call.composed([&](const auto& args) { return make_call("in", args, call.span); });
  }
  if (!lookup.args.empty()) alternatives.insert(alternatives.begin(), bind_set_lookup(lookup));
  return make_or(std::move(alternatives), call.span);
}

ExprPtr bind_decimal_compare(CallBuilder& call) {
  return call.strict(kIntegerType,
                     [x = call.type(0).scale, y = call.type(1).scale](int128 a, int128 b) {
                       return int64_t{compare_decimals({a, x}, {b, y})};
                     });
}

}  // namespace

void register_comparison_functions(FunctionRegistry& registry) {
  using enum Takes;
  using enum Relation;
  registry.begin_family("Comparisons");
  registry
      .add({{"="},
            "a = b",
            "Equal. NaN equals itself, and so does a NULL inside an array or map. Not for rows.",
            {"1 = 1.00", "true"}})
      .overload({Any, Any}, bind_comparison<Equal, false>);
  registry.add({{"<>", "!="}, "a <> b", "Not equal; also `!=`.", {"'a' <> 'A'", "true"}})
      .overload({Any, Any}, bind_comparison<Equal, true>);
  registry
      .add({{"<"},
            "a < b",
            "Less. Strings compare by code point; arrays, maps and rows part by part, with NULL "
            "first.",
            {"'Z' < 'a'", "true"}})
      .overload({Any, Any}, bind_comparison<Less, false>);
  registry.add({{"<="}, "a <= b", "Less or equal.", {"DATE '2024-02-29' <= '2024-03-01'", "true"}})
      .overload({Any, Any}, bind_comparison<Greater, true>);
  registry
      .add({{">"},
            "a > b",
            "Greater. NaN follows every number.",
            {"CAST('NaN' AS DOUBLE) > 1e308", "true"}})
      .overload({Any, Any}, bind_comparison<Greater, false>);
  registry.add({{">="}, "a >= b", "Greater or equal.", {"FALSE >= TRUE", "false"}})
      .overload({Any, Any}, bind_comparison<Less, true>);
  registry
      .add({{"is_not_distinct_from"},
            "a IS [NOT] DISTINCT FROM b",
            "Compares with NULL as a value; `<=>` is IS NOT DISTINCT FROM.",
            {"NULL IS NOT DISTINCT FROM 1", "false"}})
      .overload({Any, Any}, bind_not_distinct);
  registry
      .add({{"in"},
            "x [NOT] IN (item, ...)",
            "Whether `x` equals an item; NULL if it equals none and one is NULL.",
            {"2 IN (1, 2, NULL)", "true"}})
      .overload({Any, Any, More}, bind_in);
  registry
      .add({{"decimal_compare"},
            "DECIMAL_COMPARE(a, b)",
            "-1, 0 or 1. Plans use it for numbers that no one DECIMAL type holds.",
            {"DECIMAL_COMPARE(1.5, 2)", "-1"}})
      .overload({Exact, Exact}, bind_decimal_compare);
}

}  // namespace frun
