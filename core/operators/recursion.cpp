#include "core/operators/recursion.hpp"

#include <fmt/core.h>

#include "core/data/column_list.hpp"

namespace frun {

Recursion::Recursion(const Node& node, Operator& feedback, size_t partitions)
    : columns_(first_columns(node.schema.size())),
      iterated_(std::get<RecursionNode>(node.op).iterated),
      layout_(node.inputs[0]->schema),
      feedback_(feedback),
      exchange_(partitions) {
  for (size_t i = 0; i < partitions; ++i) {
    partitions_.push_back({RowTable(layout_, {sizeof(int64_t)})});
  }
}

void Recursion::push(size_t /*port*/, const Batch& batch, const Task& task) {
  exchange_.send(batch, columns_, task);
}

Operator::Work Recursion::plan_round(size_t round) {
  if (round == 0) return exchange_.work();
  Work work;
  releasing_ = -1;
  for (const Partition& partition : partitions_) {
    if (partition.by_iteration.empty()) continue;
    const auto& [iteration, rows] = *partition.by_iteration.begin();
    if (work.tasks == 0 || iteration < releasing_) {
      releasing_ = iteration;
      work = {partitions_.size(), 0};
    }
    if (iteration == releasing_) work.rows += rows.size();
  }
  if (releasing_ > kMaxIterations) {
    throw NoConvergence(fmt::format("it still changes after {} iterations", kMaxIterations));
  }
  return work;
}

void Recursion::run(size_t round, size_t partition, const Task& task) {
  Partition& state = partitions_[partition];
  state.weights.heap().reclaim(task.step);
  if (round == 1) return release(state, task);
  for (const auto& [order, batch] : exchange_.take(partition)) collect(state, batch);
}

void Recursion::collect(Partition& partition, const Batch& batch) const {
  Lookup lookup;
  partition.weights.find_or_insert(batch.columns, batch.size, lookup);
  const ColumnView<int64_t> weights = batch.weights.view<int64_t>();
  for (size_t row = 0; row < batch.size; ++row) {
    auto& total = lookup.payload<int64_t>(row);
    if (__builtin_add_overflow(total, weights[row], &total)) {
      throw NoConvergence("it yields one row more than 2^63 times");
    }
  }
  const Column column = iterated_ ? batch.columns[columns_.size()] : next_iteration();
  const ColumnView<int64_t> iterations = column.view<int64_t>();
  lookup.inserted.for_each(
      [&](size_t row) { partition.by_iteration[iterations[row]].push_back(lookup.ids[row]); });
}

void Recursion::release(Partition& partition, const Task& task) {
  const auto released = partition.by_iteration.extract(releasing_);
  if (released.empty()) return;
  const std::span<const RowId> ids = released.mapped();
  std::vector<std::byte*> entries;
  for (size_t index = 0; index < batch_count(ids.size()); ++index) {
    const std::span<const RowId> slice = batch_slice(ids, index);
    ColumnBuilder weights(Physical::Int64, slice.size());
    entries.clear();
    for (const RowId id : slice) {
      std::byte* entry = partition.weights.entry(id);
      partition.weights.erase(id);
      const int64_t weight = *reinterpret_cast<const int64_t*>(entry);
      if (weight == 0) continue;
      weights.set(entries.size(), weight);
      entries.push_back(entry);
    }
    if (entries.empty()) continue;
    Batch batch{entries.size(), partition.weights.key_columns(entries),
                weights.finish(entries.size())};
    emit(batch.project(columns_), task);
    if (iterated_) batch.columns.back() = next_iteration();
    feedback_.push(0, batch, task);
  }
}

}  // namespace frun
