#include "core/operators/time/timed_rows.hpp"

namespace frun {

bool TimedRows::has_rows_in(Tick begin, Tick end) const {
  return begin < end && first_from(begin) != first_from(end);
}

void TimedRows::apply(const Batch& batch) {
  Lookup lookup;
  rows_.find_or_insert(batch.columns, batch.size, lookup);
  const Column& times = batch.columns[column_];
  const ColumnView<Weight> weights = batch.weights.view<Weight>();
  with_ticks(times, [&](const auto values) {
    const auto place = [&](size_t row) {
      return Place(times.is_null(row) ? kLastTick : to_tick(values[row]), lookup.ids[row]);
    };
    lookup.inserted.for_each([&](size_t row) { order_.insert(order_.end(), place(row)); });
    for (size_t row = 0; row < batch.size; ++row) lookup.payload<Weight>(row) += weights[row];
    for (size_t row = 0; row < batch.size; ++row) {
      if (lookup.payload<Weight>(row) == 0 && rows_.erase(lookup.ids[row]))
        order_.erase(place(row));
    }
  });
}

void TimedRows::read(Tick begin, Tick end, const std::function<void(Batch)>& visit) const {
  if (begin >= end) return;
  std::vector<std::byte*> entries;
  for (auto at = first_from(begin), last = first_from(end); at != last;) {
    entries.push_back(rows_.entry((at++)->second));
    if (entries.size() < kBatchRows && at != last) continue;
    visit(weighted_keys(rows_, entries));
    entries.clear();
  }
}

void TimedRows::drop_before(Tick end) {
  const auto last = first_from(end);
  for (auto at = order_.cbegin(); at != last; ++at) rows_.erase(at->second);
  order_.erase(order_.cbegin(), last);
}

absl::btree_set<TimedRows::Place>::const_iterator TimedRows::first_from(Tick tick) const {
  return tick == kLastTick ? order_.end() : order_.lower_bound({tick, kNoRow});
}

}  // namespace frun
