#include "core/operators/windows/sliding_states.hpp"

#include "core/data/column_list.hpp"

namespace frun {
namespace {

/// The call's arguments, then the address of a state.
Schema counted_value_schema(const WindowCall& call, const SortedShape& shape) {
  Schema schema = project_schema(shape.schema(), call.args);
  schema.push_back({"state", {TypeId::BigInt}, false});
  return schema;
}

}  // namespace

SlidingStates::SlidingStates(const WindowCall& call, const SortedShape& shape)
    : physical_(call.type.physical()),
      accumulator_(call.aggregate.make_accumulator(false)),
      arguments_(call, shape),
      value_layout_(counted_value_schema(call, shape)) {
  if (call.distinct) copies_.emplace(value_layout_, RowTable::Options{sizeof(int64_t)});
}

std::byte* SlidingStates::create() {
  std::byte* state = heap_.allocate(accumulator_->state_size());
  std::memset(state, 0, accumulator_->state_size());
  return state;
}

void SlidingStates::begin_results(size_t count) {
  results_.emplace(physical_, count);
  result_count_ = 0;
  valid_ = failed_ = RowMask();
}

Column SlidingStates::end_results(RowMask& failed) {
  flush();
  failed |= failed_;
  results_->set_valid(valid_);
  return results_->finish(result_count_);
}

void SlidingStates::destroy_retired() {
  accumulator_->destroy({retired_}, heap_);
  for (std::byte* state : retired_) heap_.release(state, accumulator_->state_size());
  retired_.clear();
}

void SlidingStates::settle() {
  flush();
  destroy_retired();
  heap_.reclaim(++generation_);
  if (copies_) copies_->heap().reclaim(generation_);
}

void SlidingStates::flush() {
  if (arguments_.size() == 0 && readings_.empty()) return;
  ArgumentQueue::Update update = arguments_.decode();
  if (copies_ && update.rows.any()) keep_distinct_changes(update);
  if (!readings_.empty()) {
    accumulator_->update_and_read(update.states, update.args, update.rows, update.weights,
                                  readings_, {*results_, valid_, failed_, result_count_}, heap_);
    result_count_ += readings_.size();
    update.rows &= ~RowMask::first(readings_.back().after_rows);
    readings_.clear();
  }
  accumulator_->update(update.states, update.args, update.rows, update.weights, heap_);
  arguments_.clear();
}

void SlidingStates::keep_distinct_changes(ArgumentQueue::Update& update) {
  const size_t size = arguments_.size();
  ColumnBuilder states(Physical::Int64, size);
  std::ranges::copy(update.states.groups, states.values<std::byte*>());
  std::vector<Column> keys = update.args;
  keys.push_back(states.finish(size));
  Lookup lookup;
  copies_->find_or_insert(keys, size, lookup);

  const ColumnView<int64_t> weights = update.weights.view<int64_t>();
  ColumnBuilder builder(Physical::Int64, size);
  auto* changes = builder.values<int64_t>();
  update.rows.for_each([&](size_t row) {
    auto& copies = lookup.payload<int64_t>(row);
    changes[row] = int{copies + weights[row] > 0} - int{copies > 0};
    copies += weights[row];
  });
  copies_->erase_zeroed<int64_t>(lookup);
  update.rows = RowMask::where(size, [=](size_t row) { return changes[row] != 0; });
  update.weights = builder.finish(size);
}

}  // namespace frun
