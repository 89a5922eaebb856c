#include "core/operators/time/waterlines.hpp"

#include <algorithm>
#include <utility>

#include "core/functions/evaluator.hpp"

namespace frun {

Value evaluate_at(const Expr& expr, const DataType& type, const Value& argument,
                  std::optional<Fault>& fault) {
  RowErrors errors;
  const Batch row{1, {Column::constant(type.physical(), argument)}};
  const Column result = evaluate(expr, row, RowMask::first(1), errors);
  if (errors.list.empty()) return result.value(0);
  fault = errors.list[0].fault;
  return {};
}

Waterlines::Waterlines(const TimePlan& plan)
    : plan_(plan), values_(plan.terms.size(), kFirstTick), moved_(plan.terms.size()) {
  for (size_t term = 0; term < values_.size(); ++term) {
    if (plan.terms[term].kind == WaterlineTerm::Kind::Ended) advance(term, kLastTick);
  }
}

Tick Waterlines::at(size_t term) {
  if (!stale_) return values_[term];
  for (size_t i = 0; i < values_.size(); ++i) {
    const auto has_moved = [this](size_t input) -> bool { return moved_[input]; };
    if (std::ranges::any_of(plan_.terms[i].inputs, has_moved)) advance(i, compute(plan_.terms[i]));
  }
  moved_.assign(moved_.size(), false);
  stale_ = false;
  return values_[term];
}

void Waterlines::advance(size_t source, Tick tick) {
  if (tick <= values_[source]) return;
  values_[source] = tick;
  moved_[source] = stale_ = true;
}

void Waterlines::set_now(int64_t now) {
  now_ = std::max(now_, now);
  if (plan_.clock) advance(*plan_.clock, now_);
}

Tick Waterlines::compute(const WaterlineTerm& term) const {
  const Tick first = values_[term.inputs[0]];
  if (term.kind == WaterlineTerm::Kind::Least) return std::min(first, values_[term.inputs[1]]);
  if (term.kind == WaterlineTerm::Kind::Greatest) return std::max(first, values_[term.inputs[1]]);
  if (first == kLastTick) return kLastTick;
  const DataType& type = plan_.terms[term.inputs[0]].type;
  const Value argument = first == kFirstTick ? Value() : from_tick(first, type);
  std::optional<Fault> fault;
  const Value value = is_null(argument) ? Value() : evaluate_at(*term.map, type, argument, fault);
  return is_null(value) ? kFirstTick : to_tick(value);
}

}  // namespace frun
