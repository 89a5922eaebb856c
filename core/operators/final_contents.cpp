#include "core/operators/final_contents.hpp"

namespace frun {

FinalContents::FinalContents(const Schema& schema, size_t width, std::vector<ColumnOrder> order,
                             size_t partitions)
    : StoredRows(schema, partitions), width_(width), order_(std::move(order)) {}

Operator::Work FinalContents::plan_round(size_t round) {
  if (listed_) return {};
  if (round == 0)
    return closed_ ? Work{partitions().size(), kBatchRows} : StoredRows::plan_round(0);
  if (!closed_) return {};
  listed_ = true;
  for (auto& [order, batch] : listing_.take()) contents_.push_back(std::move(batch));
  sorted_ = sort_rows(contents_, order_);
  return {batch_count(sorted_.size()), sorted_.size()};
}

void FinalContents::run(size_t round, size_t index, const Task& task) {
  if (round == 0) {
    StoredRows::run(0, index, task);
    if (closed_) list_rows(index, task);
  } else {
    Batch batch = gather_rows(contents_, batch_slice(std::span<const RowRef>(sorted_), index));
    batch.columns.resize(width_);
    emit(batch, task);
  }
}

void FinalContents::list_rows(size_t partition, const Task& task) {
  const auto count_of = [](const std::byte* entry) {
    return *reinterpret_cast<const int64_t*>(entry);
  };
  std::vector<std::byte*> entries = partitions()[partition].entries();
  // A count is negative only under 'check_deletes' = 'false'.
  std::erase_if(entries, [&](const std::byte* entry) { return count_of(entry) < 0; });
  for (size_t index = 0; index < batch_count(entries.size()); ++index) {
    listing_.post(task.order,
                  weighted_keys(partitions()[partition], batch_slice(std::span(entries), index)));
  }
}

}  // namespace frun
