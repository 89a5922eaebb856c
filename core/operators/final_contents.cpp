#include "core/operators/final_contents.hpp"

#include "core/data/column_list.hpp"

namespace frun {

FinalContents::FinalContents(const Schema& schema, size_t width, std::vector<ColumnOrder> order,
                             size_t partitions)
    : columns_(first_columns(schema.size())),
      width_(width),
      order_(std::move(order)),
      layout_(schema),
      exchange_(partitions) {
  for (size_t i = 0; i < partitions; ++i) {
    partitions_.emplace_back(layout_, RowTable::Options{sizeof(int64_t)});
  }
}

void FinalContents::push(size_t /*port*/, const Batch& batch, const Task& task) {
  exchange_.send(batch, columns_, task);
}

Operator::Work FinalContents::plan_round(size_t round) {
  if (listed_) return {};
  if (round == 0) return closed_ ? Work{partitions_.size(), kBatchRows} : exchange_.work();
  if (!closed_) return {};
  listed_ = true;
  for (auto& [order, batch] : listing_.take()) contents_.push_back(std::move(batch));
  sorted_ = sort_rows(contents_, order_);
  return {batch_count(sorted_.size()), sorted_.size()};
}

void FinalContents::run(size_t round, size_t index, const Task& task) {
  if (round == 0) {
    count_rows(index, task);
    if (closed_) list_rows(index, task);
  } else {
    Batch batch = gather_rows(contents_, batch_slice(std::span<const RowRef>(sorted_), index));
    batch.columns.resize(width_);
    emit(batch, task);
  }
}

void FinalContents::count_rows(size_t partition, const Task& task) {
  RowTable& counts = partitions_[partition];
  counts.heap().reclaim(task.step);
  Lookup lookup;
  for (const auto& [order, batch] : exchange_.take(partition)) {
    counts.find_or_insert(batch.columns, batch.size, lookup);
    const ColumnView<int64_t> weights = batch.weights.view<int64_t>();
    for (size_t row = 0; row < batch.size; ++row) lookup.payload<int64_t>(row) += weights[row];
    counts.erase_zeroed<int64_t>(lookup);
  }
}

void FinalContents::list_rows(size_t partition, const Task& task) {
  const auto count_of = [](const std::byte* entry) {
    return *reinterpret_cast<const int64_t*>(entry);
  };
  std::vector<std::byte*> entries = partitions_[partition].entries();
  // A count is negative only under 'check_deletes' = 'false'.
  std::erase_if(entries, [&](const std::byte* entry) { return count_of(entry) < 0; });
  for (size_t index = 0; index < batch_count(entries.size()); ++index) {
    listing_.post(task.order,
                  weighted_keys(partitions_[partition], batch_slice(std::span(entries), index)));
  }
}

}  // namespace frun
