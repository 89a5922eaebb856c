#include "core/operators/windows/range_folder.hpp"

namespace frun {

RangeFolder::RangeFolder(const WindowCall& call, const SortedShape& shape)
    : format_(shape.format()),
      accumulator_(call.aggregate.make_accumulator(true)),
      arguments_(call, shape) {}

void RangeFolder::add(std::byte* state, PositionRange range, RowCursor& cursor) {
  const auto add_copies = [&](const std::byte* row, int64_t copies) {
    add_row(state, row, copies);
  };
  if (std::cmp_less_equal(range.size(), 2 * format_.capacity(0))) {
    cursor.for_each(range, add_copies);
  } else {
    cursor.rows().cover(
        range, [&](IndexNode* node) { merge(state, state_of(node)); }, add_copies);
  }
}

void RangeFolder::flush() {
  // A state has got all its rows by the time that it is merged, so rows can go first.
  if (arguments_.size() != 0) {
    const ArgumentQueue::Update update = arguments_.decode();
    accumulator_->update(update.states, update.args, update.rows, update.weights, heap_);
    arguments_.clear();
  }
  accumulator_->merge({into_}, {from_}, heap_);
  into_.clear();
  from_.clear();
}

Column RangeFolder::finish(std::span<std::byte* const> states, RowMask& failed) {
  flush();
  return accumulator_->finish({states}, failed);
}

void RangeFolder::destroy(std::span<std::byte* const> states) {
  accumulator_->destroy({states}, heap_);
  heap_.reclaim(++generation_);
}

void RangeFolder::forget(std::span<IndexNode* const> nodes) {
  std::vector<std::byte*> states;
  for (IndexNode* node : nodes) {
    NodeSummary*& link = summary_link(node);
    if (link == nullptr) continue;
    NodeSummary* summary = std::exchange(link, link->next);
    states.push_back(summary->state());
    heap_.release(summary, sizeof(NodeSummary) + state_size());
  }
  destroy(states);
}

NodeSummary*& RangeFolder::summary_link(IndexNode* node) const {
  NodeSummary** link = &node->summaries;
  while (*link != nullptr && (*link)->owner != this) link = &(*link)->next;
  return *link;
}

std::byte* RangeFolder::state_of(IndexNode* node) {
  NodeSummary*& link = summary_link(node);
  if (link != nullptr) return link->state();
  link = new (heap_.allocate(sizeof(NodeSummary) + state_size())) NodeSummary{nullptr, this};
  std::byte* state = link->state();
  std::memset(state, 0, state_size());
  const IndexEntries entries = format_.entries(node);
  for (size_t index = 0; index < entries.size; ++index) {
    if (node->level == 0) {
      add_row(state, entries.row(index), entries.copies(index));
    } else {
      merge(state, state_of(format_.child(entries, index)));
    }
  }
  return state;
}

}  // namespace frun
