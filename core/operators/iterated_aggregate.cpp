#include "core/operators/iterated_aggregate.hpp"

#include <fmt/core.h>

#include "core/data/column_list.hpp"
#include "core/operators/recursion.hpp"

namespace frun {
namespace {

/// Replaying a group costs its whole history, so one that never settles must be stopped early.
constexpr size_t kMaxIterationsOfGroup = 4'000;

struct IteratedGroup {
  RowId head;
  bool touched;
  /// While touched: the group has no calls, and changes only after `last_iteration`. Then it has no
  /// history to retract, and the new rows lead its chain.
  bool extends;
  /// While touched: the first iteration that changes.
  int64_t first_change;
  /// No stored row has a later iteration.
  int64_t last_iteration;
  /// The total weight of its rows.
  int64_t weight;
  /// The last step that replayed it, and in how many iterations.
  uint32_t step;
  uint32_t replays;
};

IteratedGroup& iterated_group(std::byte* entry) { return *reinterpret_cast<IteratedGroup*>(entry); }

void count_replay(IteratedGroup& group, uint32_t step) {
  group.replays = std::exchange(group.step, step) == step ? group.replays + 1 : 0;
  if (group.replays == kMaxIterationsOfGroup) {
    throw NoConvergence(fmt::format("one group changed in {} iterations", group.replays));
  }
}

/// Tells each of `groups` of the stored row with the same index.
void note_rows(const Lookup& groups, const Column& iteration_column, const Column& weight_column) {
  const ColumnView<int64_t> iterations = iteration_column.view<int64_t>();
  const ColumnView<int64_t> weights = weight_column.view<int64_t>();
  for (size_t row = 0; row < groups.size; ++row) {
    auto& group = groups.payload<IteratedGroup>(row);
    group.last_iteration = std::max(group.last_iteration, iterations[row]);
    group.weight += weights[row];
  }
}

std::vector<size_t> stored_columns(const AggregateNode& aggregate, size_t input_width) {
  std::vector<size_t> read{input_width - 1};
  for (const AggregateCall& call : aggregate.calls) {
    read.insert(read.end(), call.args.begin(), call.args.end());
    if (call.filter) read.push_back(*call.filter);
  }
  return other_columns(input_width, other_columns(input_width, read));
}

}  // namespace

/// Emits the histories of up to one batch of groups, from each one's first change on.
///
/// All groups advance together, in waves: wave 0 folds what comes before a group's first change,
/// and each later wave one more of its iterations.
class IteratedAggregate::Replay {
 public:
  Replay(const IteratedAggregate& op, Partition& partition, std::span<std::byte* const> groups)
      : op_(op),
        partition_(partition),
        states_(groups.size() * op.accumulators_.state_size(), Pages::Fill::Zero) {
    partition.rows.prefetch(groups);
    for (std::byte* group : groups) add_group(group);
  }
  Replay(const Replay&) = delete;
  Replay& operator=(const Replay&) = delete;
  ~Replay() { op_.accumulators_.destroy(all_states_, partition_.results); }

  /// `sign` is -1 to retract the histories.
  void emit(int64_t sign, const Task& task) {
    fold(waves_[0]);
    for (const Wave& wave : std::span(waves_).subspan(1)) {
      const KeyColumns keys = [&] { return keys_and_iterations(wave); };
      const RowVersions before = op_.accumulators_.versions(wave.states, keys, -sign, task);
      fold(wave);
      const RowVersions after = op_.accumulators_.versions(wave.states, keys, sign, task);
      for (const Batch& change : changes_between(
               sign > 0 ? before : after, sign > 0 ? after : before, wave.states.size(), keys)) {
        if (change.size != 0) op_.emit(change.project(op_.output_columns_), task);
      }
    }
  }

 private:
  struct Wave {
    /// For each group that takes part.
    std::vector<std::byte*> groups;
    std::vector<std::byte*> states;
    std::vector<int64_t> iterations;
    /// For each row.
    std::vector<std::byte*> rows;
    std::vector<std::byte*> row_states;
  };

  void add_group(std::byte* group) {
    std::byte* state = states_.data() + all_states_.size() * op_.accumulators_.state_size();
    all_states_.push_back(state);
    const IteratedGroup& header = iterated_group(group);
    int64_t unread_weight = header.weight;
    changes_.clear();
    for (RowId id = partition_.rows.head(group); id != kNoRow;) {
      std::byte* entry = partition_.rows.entry(id);
      const int64_t iteration = partition_.rows.annotation(entry);
      if (iteration >= header.first_change) {
        changes_.emplace_back(iteration, entry);
      } else if (header.extends) {
        break;
      } else {
        waves_[0].rows.push_back(entry);
        waves_[0].row_states.push_back(state);
      }
      unread_weight -= partition_.rows.weight(entry);
      id = RowChains::next(entry);
    }
    reinterpret_cast<GroupHeader*>(state)->rows = unread_weight;

    std::sort(changes_.begin(), changes_.end());
    size_t wave = 0;
    for (const auto& [iteration, entry] : changes_) {
      if (wave == 0 || waves_[wave].iterations.back() != iteration) {
        if (++wave == waves_.size()) waves_.emplace_back();
        waves_[wave].groups.push_back(group);
        waves_[wave].states.push_back(state);
        waves_[wave].iterations.push_back(iteration);
      }
      waves_[wave].rows.push_back(entry);
      waves_[wave].row_states.push_back(state);
    }
  }

  void fold(const Wave& wave) {
    for (size_t index = 0; index < batch_count(wave.rows.size()); ++index) {
      const auto rows = batch_slice(std::span(wave.rows), index);
      Batch batch{rows.size(), std::vector<Column>(op_.input_width_),
                  partition_.rows.weights(rows)};
      for (size_t value = 0; value + 1 < op_.values_.size(); ++value) {
        batch.columns[op_.values_[value]] = partition_.rows.column(value, rows);
      }
      op_.accumulators_.update(batch_slice(std::span(wave.row_states), index), batch,
                               partition_.results);
    }
  }

  std::vector<Column> keys_and_iterations(const Wave& wave) const {
    std::vector<Column> columns = partition_.groups.key_columns(wave.groups);
    ColumnBuilder iterations(Physical::Int64, wave.iterations.size());
    std::copy(wave.iterations.begin(), wave.iterations.end(), iterations.values<int64_t>());
    columns.push_back(iterations.finish(wave.iterations.size()));
    return columns;
  }

  const IteratedAggregate& op_;
  Partition& partition_;
  Pages states_;
  std::vector<std::byte*> all_states_;
  std::vector<Wave> waves_{1};
  std::vector<std::pair<int64_t, std::byte*>> changes_;
};

IteratedAggregate::IteratedAggregate(const Node& node, size_t partitions)
    : aggregate_(std::get<AggregateNode>(node.op)),
      input_width_(node.inputs[0]->schema.size()),
      values_(stored_columns(aggregate_, input_width_)),
      key_layout_(project_schema(node.inputs[0]->schema, aggregate_.keys)),
      shape_(project_schema(node.inputs[0]->schema, values_), false, true),
      accumulators_(aggregate_.calls, project_schema(node.inputs[0]->schema, aggregate_.keys),
                    false),
      output_columns_(other_columns(node.schema.size(), std::array{aggregate_.keys.size()})),
      exchange_(partitions) {
  output_columns_.push_back(aggregate_.keys.size());
  for (size_t i = 0; i < partitions; ++i) {
    partitions_.push_back({RowTable(key_layout_, {sizeof(IteratedGroup)}), RowChains(shape_, 0)});
  }
}

void IteratedAggregate::push(size_t /*port*/, const Batch& batch, const Task& task) {
  exchange_.send(batch, aggregate_.keys, task);
}

void IteratedAggregate::run(size_t /*round*/, size_t partition, const Task& task) {
  Partition& state = partitions_[partition];
  state.groups.heap().reclaim(task.step);
  state.rows.reclaim(task.step);
  if (std::exchange(state.results_step, task.step) != task.step) state.results = {};

  const Exchange::Parcels parcels = exchange_.take(partition);
  const std::vector<RowId> ids = touch_groups(state, parcels);
  std::vector<std::byte*> touched;
  std::vector<std::byte*> rewritten;
  for (const RowId id : ids) {
    IteratedGroup& group = iterated_group(touched.emplace_back(state.groups.entry(id)));
    group.extends = aggregate_.calls.empty() &&
                    (group.head == kNoRow || group.first_change > group.last_iteration);
    if (group.extends) continue;
    count_replay(group, static_cast<uint32_t>(task.step));
    rewritten.push_back(touched.back());
  }
  const auto replay = [&](std::span<std::byte* const> groups, int64_t sign) {
    for (size_t index = 0; index < batch_count(groups.size()); ++index) {
      Replay(*this, state, batch_slice(groups, index)).emit(sign, task);
    }
  };
  replay(rewritten, -1);
  for (const auto& [order, batch] : parcels) store(state, batch);
  replay(touched, 1);

  for (const RowId id : ids) {
    IteratedGroup& group = iterated_group(state.groups.entry(id));
    group.touched = false;
    if (group.head == kNoRow) state.groups.erase(id);
  }
}

std::vector<RowId> IteratedAggregate::touch_groups(Partition& partition,
                                                   const Exchange::Parcels& parcels) const {
  std::vector<RowId> ids;
  Lookup keys;
  for (const auto& [order, batch] : parcels) {
    partition.groups.find_or_insert(batch.project(aggregate_.keys).columns, batch.size, keys);
    const ColumnView<int64_t> iterations = batch.columns[input_width_ - 1].view<int64_t>();
    for (size_t row = 0; row < batch.size; ++row) {
      auto& group = keys.payload<IteratedGroup>(row);
      if (!group.touched || iterations[row] < group.first_change)
        group.first_change = iterations[row];
      if (!std::exchange(group.touched, true)) ids.push_back(keys.ids[row]);
    }
  }
  return ids;
}

void IteratedAggregate::store(Partition& partition, const Batch& batch) const {
  Lookup keys;
  partition.groups.find(batch.project(aggregate_.keys).columns, batch.size, keys);
  const ColumnView<int64_t> iterations = batch.columns[input_width_ - 1].view<int64_t>();
  std::array<int64_t, kBatchRows> annotations;
  for (size_t row = 0; row < batch.size; ++row) annotations[row] = iterations[row];
  note_rows(keys, batch.columns[input_width_ - 1], batch.weights);
  partition.rows.apply(batch.project(values_), keys, annotations.data());
}

void IteratedAggregate::save(StateWriter write) const {
  for (const Partition& partition : partitions_) {
    partition.rows.list(partition.groups, [&](const Batch& rows) { write(0, rows); });
  }
}

void IteratedAggregate::restore(size_t /*part*/, size_t partition, const Batch& rows) {
  Lookup keys;
  partitions_[partition].rows.add_listed(rows, partitions_[partition].groups, keys);
  note_rows(keys, rows.columns.back(), rows.weights);
}

}  // namespace frun
