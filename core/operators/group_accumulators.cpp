#include "core/operators/group_accumulators.hpp"

#include "core/data/prefetch.hpp"

namespace frun {
namespace {

/// COUNT(*) needs no state of its own.
struct CountInHeader {
  using Input = void;
  using State = GroupHeader;

  void add(State&, int64_t) const {}
  void merge(State&, const State&, StateHeap&) const {}
  void finish(const State& header, FoldResult result) const { result.set<int64_t>(header.rows); }
  void save(const State& header, Packer& out) const { out.put(int64_t{header.rows}); }
  void restore(State&, Unpacker&, StateHeap&) const {}
};

}  // namespace

GroupAccumulators::GroupAccumulators(const std::vector<AggregateCall>& calls, Schema key_schema,
                                     bool append_only)
    : key_schema_(std::move(key_schema)) {
  for (const AggregateCall& call : calls) {
    FRUN_ASSERT(!call.distinct);
    // The header of a global aggregate also counts the row that keeps it from being empty.
    if (call.function.name == "count" && call.args.empty() && !call.filter &&
        !key_schema_.empty()) {
      slots_.push_back({&call, make_fold(CountInHeader(), call.function.type), 0});
      continue;
    }
    const Slot& slot =
        slots_.emplace_back(Slot{&call, call.function.make_accumulator(append_only), used_size_});
    if (!slot.accumulator->uses_one_byte()) used_size_ += slot.accumulator->state_size();
    owns_memory_ = owns_memory_ || slot.accumulator->owns_memory();
  }
  for (Slot& slot : slots_) {
    if (slot.accumulator->uses_one_byte()) slot.offset = used_size_++;
  }
}

void GroupAccumulators::prefetch(Groups groups) const {
  // A batch of larger states would push itself out of the cache.
  const size_t bytes = std::min(used_size_, 4 * kCacheLine);
  if (bytes <= kCacheLine) return;
  for (const std::byte* group : groups) prefetch_bytes(group + kCacheLine, bytes - kCacheLine);
}

void GroupAccumulators::update(Groups groups, const Batch& batch, StateHeap& heap) const {
  prefetch(groups);
  const ColumnView<int64_t> weights = batch.weights.view<int64_t>();
  const GroupStates headers{groups};
  for (size_t row = 0; row < groups.size(); ++row)
    headers.at<GroupHeader>(row).rows += weights[row];

  std::vector<Column> args;
  for (const auto& [call, accumulator, offset] : slots_) {
    RowMask rows = call->filter ? batch.columns[*call->filter].true_rows(batch.size)
                                : RowMask::first(batch.size);
    args.clear();
    for (const size_t arg : call->args) rows &= args.emplace_back(batch.columns[arg]).valid();
    accumulator->update({groups, offset}, args, rows, batch.weights, heap);
  }
}

void GroupAccumulators::merge(Groups into, Groups from, StateHeap& heap) const {
  for (size_t i = 0; i < into.size(); ++i) {
    GroupStates{into}.at<GroupHeader>(i).rows += GroupStates{from}.at<GroupHeader>(i).rows;
  }
  for (const Slot& slot : slots_) {
    slot.accumulator->merge({into, slot.offset}, {from, slot.offset}, heap);
  }
}

RowVersions GroupAccumulators::versions(Groups groups, const KeyColumns& keys, int64_t weight,
                                        const Task& task) const {
  RowVersions versions{RowMask::where(groups.size(), [groups](size_t i) {
    return GroupStates{groups}.at<GroupHeader>(i).has_row();
  })};
  if (versions.present.none()) return versions;
  prefetch(groups);
  for (const Slot& slot : slots_) {
    RowMask overflowed;
    versions.values.push_back(slot.accumulator->finish({groups, slot.offset}, overflowed));
    overflowed &= versions.present;
    if (overflowed.none()) continue;
    const Batch rows{groups.size(), keys(), Column::constant(Physical::Int64, weight)};
    overflowed.for_each([&](size_t row) {
      task.report(slot.call->function.fault, slot.call->span, rows, row, key_schema_);
    });
    versions.present &= ~overflowed;
  }
  return versions;
}

void GroupAccumulators::destroy(Groups groups, StateHeap& heap) const {
  for (const Slot& slot : slots_) slot.accumulator->destroy({groups, slot.offset}, heap);
}

void GroupAccumulators::save(Groups groups, std::vector<Column> key_columns,
                             StateWriter write) const {
  ColumnBuilder weights(Physical::Int64, groups.size());
  for (size_t i = 0; i < groups.size(); ++i) {
    weights.set<int64_t>(i, GroupStates{groups}.at<GroupHeader>(i).rows);
  }
  const Batch keys{groups.size(), std::move(key_columns), weights.finish(groups.size())};
  Batch rows = keys;
  for (const Slot& slot : slots_) {
    const auto write_piece = [&](size_t group, std::string_view piece) {
      Batch row = keys.gather(std::array{static_cast<RowIndex>(group)});
      row.weights = Column::constant(Physical::Int64, int64_t{0});
      row.columns.resize(keys.columns.size() + slots_.size(),
                         Column::constant(Physical::String, {}));
      row.columns[rows.columns.size()] = Column::constant(Physical::String, std::string(piece));
      write(0, row);
    };
    rows.columns.push_back(slot.accumulator->save({groups, slot.offset}, write_piece));
  }
  write(0, rows);
}

void GroupAccumulators::restore(Groups groups, const Batch& rows, StateHeap& heap) const {
  const ColumnView<int64_t> weights = rows.weights.view<int64_t>();
  for (size_t row = 0; row < rows.size; ++row) {
    GroupStates{groups}.at<GroupHeader>(row).rows += weights[row];
  }
  for (size_t column = key_schema_.size(); const Slot& slot : slots_) {
    slot.accumulator->restore({groups, slot.offset}, rows.columns[column++], heap);
  }
}

}  // namespace frun
