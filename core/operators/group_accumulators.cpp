#include "core/operators/group_accumulators.hpp"

namespace frun {

GroupAccumulators::GroupAccumulators(const std::vector<AggregateCall>& calls, bool append_only) {
  for (const AggregateCall& call : calls) {
    FRUN_ASSERT(!call.distinct);
    const Slot& slot =
        slots_.emplace_back(Slot{&call, call.function.make_accumulator(append_only), state_size_});
    state_size_ += slot.accumulator->state_size();
    owns_memory_ = owns_memory_ || slot.accumulator->owns_memory();
  }
}

void GroupAccumulators::update(Groups groups, const Batch& batch, StateHeap& heap) const {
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

Column GroupAccumulators::finish(size_t call, Groups groups, RowMask& overflowed) const {
  return slots_[call].accumulator->finish({groups, slots_[call].offset}, overflowed);
}

void GroupAccumulators::destroy(Groups groups, StateHeap& heap) const {
  for (const Slot& slot : slots_) slot.accumulator->destroy({groups, slot.offset}, heap);
}

}  // namespace frun
