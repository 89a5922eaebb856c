#include "core/operators/aggregate.hpp"

#include "core/data/column_list.hpp"

namespace frun {
namespace {

constexpr size_t kMinRowsToCombine = 128;
constexpr int kCombineBackoffSteps = 8;

/// The states of one batch's groups, alive for as long as a column points to them.
struct PartialStates {
  Pages states;
  StateHeap heap;
};

}  // namespace

Aggregate::Aggregate(const Node& input, std::vector<size_t> keys,
                     const std::vector<AggregateCall>& calls, bool always_has_row, Expiry expiry,
                     size_t partitions)
    : keys_(std::move(keys)),
      partial_keys_(first_columns(keys_.size())),
      key_layout_(project_schema(input.schema, keys_)),
      accumulators_(calls, project_schema(input.schema, keys_), input.properties.append_only),
      expiry_(std::move(expiry)),
      rows_(partitions),
      partials_(partitions),
      needs_seed_(always_has_row) {
  for (size_t i = 0; i < partitions; ++i) {
    partitions_.emplace_back(key_layout_, RowTable::Options{accumulators_.state_size()});
  }
}

void Aggregate::push(size_t /*port*/, const Batch& batch, const Task& task) {
  if (!combine(batch, task)) rows_.send(batch, keys_, task);
}

bool Aggregate::combine(const Batch& batch, const Task& task) {
  if (partitions_.size() == 1 || batch.size < kMinRowsToCombine || accumulators_.owns_memory() ||
      combine_backoff_ > 0) {
    return false;
  }
  Batch partial = batch.project(keys_);
  RowTable local(key_layout_, {.expected_rows = batch.size, .borrow_strings = true});
  Lookup lookup;
  local.find_or_insert(partial.columns, batch.size, lookup);
  if (local.size() > batch.size * 2 / 3) return false;

  const size_t state_size = accumulators_.state_size();
  const auto owner = std::make_shared<PartialStates>();
  owner->states = Pages(local.size() * state_size, Pages::Fill::Zero);
  std::byte* states = owner->states.data();
  for (size_t row = 0; row < batch.size; ++row) {
    lookup.entries[row] = states + (lookup.ids[row] - 1) * state_size;
  }
  accumulators_.update(lookup.all(), batch, owner->heap);

  ColumnBuilder pointers(Physical::Int64, local.size());
  pointers.borrow(owner);
  for (size_t group = 0; group < local.size(); ++group) {
    pointers.set(group, reinterpret_cast<int64_t>(states + group * state_size));
  }
  partial.weights = Batch::unit_weights();
  partial = partial.select(lookup.inserted);
  partial.columns.push_back(pointers.finish(local.size()));
  partials_.send(partial, partial_keys_, task);
  return true;
}

Operator::Work Aggregate::plan_round(size_t /*round*/) {
  expiry_.plan();
  const Work rows = rows_.work();
  const Work partials = partials_.work();
  // Decided between steps, so that it does not depend on timing.
  if (combine_backoff_ > 0) {
    --combine_backoff_;
  } else if (partials.rows == 0 && rows.rows > 4 * kBatchRows) {
    combine_backoff_ = kCombineBackoffSteps;
  }
  return rows | partials | Work{needs_seed_ ? 1U : 0U};
}

void Aggregate::run(size_t /*round*/, size_t partition, const Task& task) {
  RowTable& groups = partitions_[partition];
  groups.heap().reclaim(task.step);
  const size_t changes = rows_.waiting_rows(partition) + partials_.waiting_rows(partition);
  std::vector<TouchedEntries> touched;
  Lookup lookup;
  const auto touch = [&](std::span<const Column> keys, size_t count) {
    groups.find_or_insert(keys, count, lookup);
    TouchedEntries entries = TouchedEntries::claim<GroupHeader>(lookup);
    if (entries.ids.empty()) return;
    entries.before = versions(entries, groups, -1, task);
    touched.push_back(std::move(entries));
  };

  if (partition == 0 && std::exchange(needs_seed_, false)) {
    // A row that no accumulator sees keeps the group from ever being empty.
    touch({}, 1);
    lookup.payload<GroupHeader>(0).rows = 1;
  }
  for (const auto& [order, batch] : rows_.take(partition)) {
    touch(batch.project(keys_).columns, batch.size);
    accumulators_.update(lookup.all(), batch, groups.heap());
  }
  for (const auto& [order, batch] : partials_.take(partition)) {
    touch(batch.columns, batch.size);
    accumulators_.merge(lookup.all(), {batch.columns.back().values<std::byte*>(), batch.size},
                        groups.heap());
  }

  for (const TouchedEntries& entries : touched) {
    for (const Batch& change :
         changes_between(entries.before, versions(entries, groups, 1, task), entries.ids.size(),
                         [&] { return groups.key_columns(entries.entries); })) {
      emit(change, task);
    }
    entries.release<GroupHeader>(groups, [&](size_t i) {
      accumulators_.destroy({&entries.entries[i], 1}, groups.heap());
    });
  }
  expiry_.sweep_keys(partition, changes, groups, keys_, [&](RowId id) {
    std::byte* group = groups.entry(id);
    if (accumulators_.owns_memory()) accumulators_.destroy({&group, 1}, groups.heap());
  });
}

RowVersions Aggregate::versions(const TouchedEntries& touched, const RowTable& groups,
                                int64_t weight, const Task& task) const {
  return accumulators_.versions(
      touched.entries, [&] { return groups.key_columns(touched.entries); }, weight, task);
}

void Aggregate::save(StateWriter write) const {
  for (const RowTable& table : partitions_) {
    table.for_each_batch(
        [&](Entries groups) { accumulators_.save(groups, weighted_keys(table, groups), write); });
  }
}

void Aggregate::restore(size_t /*part*/, size_t partition, const Batch& rows) {
  if (keys_.empty()) needs_seed_ = false;
  RowTable& groups = partitions_[partition];
  Lookup lookup;
  groups.find_or_insert(rows.columns, rows.size, lookup);
  accumulators_.restore(lookup.all(), rows, groups.heap());
}

}  // namespace frun
