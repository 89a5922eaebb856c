#include "core/operators/aggregate.hpp"

#include "core/data/column_list.hpp"
#include "core/operators/batch_groups.hpp"

namespace frun {
namespace {

constexpr size_t kMinRowsToCombine = 128;
constexpr int kCombineBackoffSteps = 8;
/// Making and merging a state of this size costs about what sending one row on does.
constexpr size_t kRowCostInStateBytes = 64;

size_t bytes_per_row(const Batch& batch) {
  size_t bytes = 0;
  for (const Column& column : batch.columns) {
    bytes += with_physical(column.physical(), []<class T>() { return sizeof(T); });
  }
  return bytes;
}

}  // namespace

/// The states of one batch's groups, alive for as long as a column points to them.
struct Aggregate::PartialStates {
  Pages memory;
  StateHeap heap;
  std::vector<std::byte*> states;

  PartialStates(size_t count, size_t state_size) : memory(count * state_size, Pages::Fill::Zero) {
    states.resize(count);
    for (size_t i = 0; i < count; ++i) states[i] = memory.data() + i * state_size;
  }
};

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
    partitions_.emplace_back(key_layout_, RowTable::Options{accumulators_.used_size()});
  }
}

void Aggregate::push(size_t port, const Batch& batch, const Task& task) {
  if (port == kSummaryPort) {
    const auto partial = std::make_shared<PartialStates>(batch.size, accumulators_.state_size());
    accumulators_.restore(partial->states, batch, partial->heap);
    send_partials(batch.project(partial_keys_), partial, task);
  } else if (!combine(batch, task)) {
    rows_.send(batch, keys_, task);
  }
}

bool Aggregate::combine(const Batch& batch, const Task& task) {
  if (partitions_.size() == 1 || batch.size < kMinRowsToCombine || accumulators_.owns_memory() ||
      combine_backoff_ > 0) {
    return false;
  }
  const BatchGroups groups(batch, keys_);
  const size_t count = groups.first_rows().size();
  const size_t state_size = accumulators_.state_size();
  if (count > batch.size * 2 / 3 || count * state_size > batch.size * kRowCostInStateBytes) {
    return false;
  }
  Batch keys = batch.project(keys_);
  keys.weights = Batch::unit_weights();
  send_partials(keys.gather(groups.first_rows()), fold_groups(batch, groups), task);
  return true;
}

std::optional<Batch> Aggregate::summarize(const Batch& batch) const {
  const BatchGroups groups(batch, keys_);
  const size_t count = groups.first_rows().size();
  const size_t group_bytes = bytes_per_row(batch.project(keys_)) + accumulators_.state_size();
  // States take longer to pack and to merge than rows of as many bytes.
  if (2 * count * group_bytes >= batch.size * bytes_per_row(batch)) return std::nullopt;

  const std::shared_ptr<PartialStates> partial = fold_groups(batch, groups);
  const Batch keys = batch.project(keys_).gather(groups.first_rows());
  std::optional<Batch> summary;
  // Only a state that keeps its values is saved in several pieces.
  accumulators_.save(partial->states, keys.columns, [&](size_t /*part*/, const Batch& saved) {
    FRUN_ASSERT(!summary);
    summary = saved;
  });
  return summary;
}

std::shared_ptr<Aggregate::PartialStates> Aggregate::fold_groups(const Batch& batch,
                                                                 const BatchGroups& groups) const {
  auto partial =
      std::make_shared<PartialStates>(groups.first_rows().size(), accumulators_.state_size());
  std::array<std::byte*, kBatchRows> row_states;
  for (size_t row = 0; row < batch.size; ++row) {
    row_states[row] = partial->states[groups.group_of(row)];
  }
  accumulators_.update({row_states.data(), batch.size}, batch, partial->heap);
  return partial;
}

void Aggregate::send_partials(Batch keys, const std::shared_ptr<PartialStates>& states,
                              const Task& task) {
  ColumnBuilder pointers(Physical::Int64, keys.size);
  pointers.borrow(states);
  std::ranges::copy(states->states, pointers.values<std::byte*>());
  keys.columns.push_back(pointers.finish(keys.size));
  partials_.send(keys, partial_keys_, task);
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
  return rows | partials | Work{needs_seed_ && !awaits_input_ ? 1U : 0U};
}

void Aggregate::run(size_t /*round*/, size_t partition, const Task& task) {
  RowTable& groups = partitions_[partition];
  groups.heap().reclaim(task.step);
  const size_t changes = rows_.waiting_rows(partition) + partials_.waiting_rows(partition);
  std::vector<TouchedEntries> touched;
  if (partition == 0 && std::exchange(needs_seed_, false)) {
    // A row that no accumulator sees keeps the group from ever being empty.
    fold({{0, Batch{1}}}, {}, groups, touched, task,
         [](const Batch&, Entries seed) { reinterpret_cast<GroupHeader*>(seed[0])->rows = 1; });
  }
  fold(rows_.take(partition), keys_, groups, touched, task,
       [&](const Batch& batch, Entries entries) {
         accumulators_.update(entries, batch, groups.heap());
       });
  fold(partials_.take(partition), partial_keys_, groups, touched, task,
       [&](const Batch& batch, Entries entries) {
         accumulators_.merge(entries, {batch.columns.back().values<std::byte*>(), batch.size},
                             groups.heap());
       });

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

void Aggregate::fold(const Exchange::Parcels& parcels, std::span<const size_t> keys,
                     RowTable& groups, std::vector<TouchedEntries>& touched, const Task& task,
                     absl::FunctionRef<void(const Batch&, Entries)> apply) const {
  Lookup one;
  Lookup all;
  // Small batches are taken together, or each would give a smaller one still.
  for (size_t first = 0, end = 0; first < parcels.size(); first = end) {
    for (all.size = 0; end < parcels.size() && all.size + parcels[end].item.size <= kBatchRows;
         ++end) {
      const Batch& batch = parcels[end].item;
      groups.find_or_insert(batch.project(keys).columns, batch.size, one);
      std::copy_n(one.ids.begin(), one.size, all.ids.begin() + all.size);
      std::copy_n(one.entries.begin(), one.size, all.entries.begin() + all.size);
      all.size += one.size;
    }
    if (TouchedEntries entries = TouchedEntries::claim<GroupHeader>(all); !entries.ids.empty()) {
      entries.before = versions(entries, groups, -1, task);
      touched.push_back(std::move(entries));
    }
    Entries rest = all.all();
    for (const auto& [order, batch] : std::span(parcels).subspan(first, end - first)) {
      apply(batch, rest.first(batch.size));
      rest = rest.subspan(batch.size);
    }
  }
}

RowVersions Aggregate::versions(const TouchedEntries& touched, const RowTable& groups,
                                int64_t weight, const Task& task) const {
  return accumulators_.versions(
      touched.entries, [&] { return groups.key_columns(touched.entries); }, weight, task);
}

void Aggregate::save(StateWriter write) const {
  for (const RowTable& table : partitions_) {
    table.for_each_batch(
        [&](Entries groups) { accumulators_.save(groups, table.key_columns(groups), write); });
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
