#include "core/state/ordered_rows.hpp"

#include <limits>

namespace frun {

OrderedRows::OrderedRows(const IndexFormat& format, IndexNode* root)
    : format_(&format), root_(root) {
  if (root != nullptr) size_ = format.entries(root).total_copies(0, root->size);
}

const std::byte* OrderedRows::row_at(int64_t position) const {
  return RowCursor(*this).seek(position);
}

PositionRange OrderedRows::peers(const std::byte* row) const {
  const auto order = [&](const std::byte* other) { return layout().compare_keys(other, row); };
  return {count_while([&](const std::byte* other) { return order(other) < 0; }),
          count_while([&](const std::byte* other) { return order(other) <= 0; })};
}

int64_t OrderedRows::peer_groups_before(int64_t position) const {
  return find_peer_place(position, std::numeric_limits<int64_t>::max()).groups_before;
}

int64_t OrderedRows::rows_in_peer_groups(int64_t groups) const {
  if (groups <= 0 || groups >= size_) return std::clamp<int64_t>(groups, 0, size_);
  return find_peer_place(size_, groups - 1).end_position;
}

OrderedRows::PeerPlace OrderedRows::find_peer_place(int64_t position, int64_t groups) const {
  int64_t rows_before = 0;
  int64_t groups_before = 0;
  for (IndexNode* node = root_;;) {
    const IndexEntries entries = format_->entries(node);
    size_t index = 0;
    for (; index + 1 < entries.size && rows_before + entries.copies(index) <= position; ++index) {
      const int64_t across = peer_groups_across(node, index);
      if (groups_before + across > groups) break;
      rows_before += entries.copies(index);
      groups_before += across;
    }
    if (node->level == 0) return {rows_before + entries.copies(index), groups_before};
    node = format_->child(entries, index);
  }
}

int64_t OrderedRows::peer_groups_across(IndexNode* node, size_t index) const {
  const IndexEntries entries = format_->entries(node);
  IndexNode* child = node->level == 0 ? nullptr : format_->child(entries, index);
  const int64_t inside = child == nullptr ? 0 : peer_groups(child) - 1;
  if (index + 1 == entries.size) return inside;
  const std::byte* last = child == nullptr ? entries.row(index) : last_row(child);
  return inside + (layout().compare_keys(last, entries.row(index + 1)) != 0 ? 1 : 0);
}

const std::byte* OrderedRows::last_row(IndexNode* node) const {
  while (node->level > 0) node = format_->child(format_->entries(node), node->size - 1);
  return format_->entries(node).row(node->size - 1);
}

int64_t OrderedRows::peer_groups(IndexNode* node) const {
  if (node->peer_groups == 0) {
    int64_t groups = 1;
    for (size_t index = 0; index < node->size; ++index) groups += peer_groups_across(node, index);
    node->peer_groups = groups;
  }
  return node->peer_groups;
}

int64_t RowCursor::count_before(int64_t position) {
  if (tally_ == kAllRows || position == 0) return position;
  seek(position - 1);
  return counted_before_ + (counted(index_) != 0 ? position - rows_before_ : 0);
}

void RowCursor::descend(int64_t target, Tally by) {
  const IndexFormat& format = rows_.format();
  descend_past([&](const IndexEntries& entries, size_t level, size_t index) {
    const int64_t count = format.count(entries, level, index, by);
    if (target < count) return false;
    target -= count;
    return true;
  });
}

}  // namespace frun
