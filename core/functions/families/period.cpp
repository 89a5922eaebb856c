// Predicates on periods, each a pair of times.

#include "core/functions/families/families.hpp"

namespace frun {
namespace {

struct Period {
  ExprPtr start;
  ExprPtr end;
};

void check_period_end(const CallBuilder& call, size_t index) {
  const DataType& type = call.type(index);
  const bool is_time = type.is_timestamp() || type == kDateType || type == kTimeType;
  if (is_time || type.id == TypeId::Null || (type.is_interval() && index % 2 == 1)) return;
  call.refuse("a period is made of dates, times or timestamps, not " + type.to_string(),
              "only its second end may be an interval");
}

/// The ends may come in either order.
Period period_between(const ExprPtr& first, ExprPtr second, const Span& span) {
  if (second->type.is_interval()) second = make_call("+", {first, second}, span);
  const ExprPtr in_order = make_call("<=", {first, second}, span);
  return {make_case({in_order, first, second}, span), make_case({in_order, second, first}, span)};
}

/// One end of the first period against one of the second.
struct PeriodCondition {
  ExprPtr Period::*left;
  std::string_view comparison;
  ExprPtr Period::*right;
};

/// With three arguments, the second period is a point.
FunctionRegistry::Binder period_predicate(const std::vector<PeriodCondition>& conditions) {
  return [conditions](CallBuilder& call) {
    for (size_t i = 0; i < call.args.size(); ++i) check_period_end(call, i);
    return call.composed([&](const std::vector<ExprPtr>& ends) {
      const Period a = period_between(ends[0], ends[1], call.span);
      const Period b =
          ends.size() == 3 ? Period{ends[2], ends[2]} : period_between(ends[2], ends[3], call.span);
      std::vector<ExprPtr> conjuncts;
      conjuncts.reserve(conditions.size());
      for (const auto& [left, comparison, right] : conditions) {
        conjuncts.push_back(make_call(comparison, {a.*left, b.*right}, call.span));
      }
      return make_and(std::move(conjuncts), call.span);
    });
  };
}

}  // namespace

void register_period_functions(FunctionRegistry& registry) {
  using enum Takes;
  constexpr auto kStart = &Period::start;
  constexpr auto kEnd = &Period::end;
  const auto add = [&](FunctionInfo info, const std::vector<PeriodCondition>& conditions) -> auto& {
    return registry.add(std::move(info))
        .overload({Any, Any, Any, Any}, period_predicate(conditions));
  };
  registry.begin_family("Periods");
  add({{"overlaps"},
       "(a, b) OVERLAPS (c, d)",
       "Whether two periods share a time. A period includes its ends, which may come in either "
       "order; the second may be an interval from the first.",
       {"(TIME '09:00:00', INTERVAL '1' HOUR) OVERLAPS (TIME '11:00:00', TIME '10:00:00')",
        "true"}},
      {{kStart, "<=", kEnd}, {kEnd, ">=", kStart}});
  const std::vector<PeriodCondition> contains{{kStart, "<=", kStart}, {kEnd, ">=", kEnd}};
  add({{"contains"},
       "(a, b) CONTAINS (c, d), (a, b) CONTAINS t",
       "Whether a period, or a time, lies within the first.",
       {"(DATE '2024-05-01', INTERVAL '1' MONTH) CONTAINS DATE '2024-05-04'", "true"}},
      contains)
      .overload({Any, Any, Any}, period_predicate(contains));
  add({{"equals"},
       "(a, b) EQUALS (c, d)",
       "Whether both have the same ends.",
       {"(TIME '09:00:00', INTERVAL '1' HOUR) EQUALS (TIME '09:00:00', TIME '10:00:00')", "true"}},
      {{kStart, "=", kStart}, {kEnd, "=", kEnd}});
  add({{"precedes"},
       "(a, b) PRECEDES (c, d)",
       "Whether the first has ended when the second starts.",
       {"(TIME '09:00:00', TIME '10:00:00') PRECEDES (TIME '11:00:00', TIME '12:00:00')", "true"}},
      {{kEnd, "<=", kStart}});
  add({{"immediately_precedes"},
       "(a, b) IMMEDIATELY PRECEDES (c, d)",
       "Whether the first ends just as the second starts.",
       {"(TIME '09:00:00', TIME '10:00:00') IMMEDIATELY PRECEDES (TIME '11:00:00', TIME "
        "'12:00:00')",
        "false"}},
      {{kEnd, "=", kStart}});
  add({{"succeeds"},
       "(a, b) SUCCEEDS (c, d)",
       "Whether the second has ended when the first starts.",
       {"(TIME '11:00:00', TIME '12:00:00') SUCCEEDS (TIME '09:00:00', TIME '10:00:00')", "true"}},
      {{kStart, ">=", kEnd}});
  add({{"immediately_succeeds"},
       "(a, b) IMMEDIATELY SUCCEEDS (c, d)",
       "Whether the first starts just as the second ends.",
       {"(TIME '10:00:00', TIME '12:00:00') IMMEDIATELY SUCCEEDS (TIME '09:00:00', TIME "
        "'10:00:00')",
        "true"}},
      {{kStart, "=", kEnd}});
}

}  // namespace frun
