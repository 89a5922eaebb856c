#include "core/state/ordered_index.hpp"

#include "core/data/prefetch.hpp"
#include "core/data/prefix_sort.hpp"

namespace frun {
namespace {

/// The levels above these are small enough to stay in cache.
constexpr size_t kPrefetchedLevels = 2;
/// More changes than this below one such node would push their own nodes out of the cache.
constexpr size_t kMaxPrefetchedPaths = 256;
constexpr size_t kChangesAhead = 24;

/// The inner entry below which `row` belongs, which is known not to come before `begin`.
size_t child_for(const SortLayout& layout, const IndexEntries& entries, size_t begin,
                 const std::byte* row) {
  const auto starts_by_row = [&](const std::byte* first) {
    return layout.compare(first, row) <= 0;
  };
  return entries.search(begin + 1, starts_by_row) - 1;
}

}  // namespace

std::span<RowChange> consolidate_changes(const SortLayout& layout, std::span<RowChange> changes) {
  const RowChangeOrder order{layout};
  // Streams mostly come in the order of time, and are sorted by it one way or the other.
  if (std::is_sorted(changes.rbegin(), changes.rend(), order)) {
    std::reverse(changes.begin(), changes.end());
  } else if (!std::is_sorted(changes.begin(), changes.end(), order)) {
    const auto prefix_of = [](const RowChange& change) { return change.prefix; };
    sort_by_prefix(changes, prefix_of, order);
  }
  size_t kept = 0;
  for (size_t next = 0; next < changes.size();) {
    RowChange total = changes[next++];
    while (next < changes.size() && !order(total, changes[next])) {
      total.weight += changes[next++].weight;
    }
    if (total.weight != 0) changes[kept++] = total;
  }
  return changes.first(kept);
}

OrderedRows OrderedIndex::apply(IndexRoot& root, std::span<const RowChange> changes) {
  edits_.clear();
  if (changes.empty()) return {*format_, root.node};
  height_ = 0;
  if (root.node == nullptr) {
    rewrite_leaf({}, changes, 0);
  } else {
    if (root.node->level < kPrefetchedLevels) prefetch_paths(root.node, changes);
    rewrite(root.node, changes, 0);
  }
  root = {complete_tree(root), nullptr};
  return {*format_, root.node};
}

void OrderedIndex::forget_old_versions() {
  for (IndexNode* node : old_nodes_) nodes_.recycle(node, node_bytes(node->level, node->size));
  old_nodes_.clear();
  lone_leaves_.forget_retired();
}

void OrderedIndex::rewrite(IndexNode* node, std::span<const RowChange> changes, int64_t position) {
  node->is_lone ? lone_leaves_.retire(node) : old_nodes_.push_back(node);
  const IndexEntries entries = format_->entries(node);
  if (node->level == 0) return rewrite_leaf(entries, changes, position);
  if (node->level == kPrefetchedLevels) prefetch_paths(node, changes);

  const SortLayout& layout = format_->layout();
  for (size_t index = 0; index < entries.size;) {
    const size_t touched =
        changes.empty() ? entries.size : child_for(layout, entries, index, changes.front().row);
    if (touched > index && complete_levels_below(node->level)) {
      add_entries(node->level, entries, index, touched);
      position += entries.total_copies(index, touched);
      index = touched;
      continue;
    }
    // The child has changes, or has to fill up a node before it.
    size_t count = 0;
    while (count < changes.size() &&
           (index + 1 == entries.size ||
            layout.compare(changes[count].row, entries.row(index + 1)) < 0)) {
      // The rows of a large step lie far apart.
      if (++count + kChangesAhead < changes.size())
        prefetch_line(changes[count + kChangesAhead].row);
    }
    rewrite(format_->child(entries, index), changes.first(count), position);
    changes = changes.subspan(count);
    position += entries.copies(index++);
  }
}

void OrderedIndex::prefetch_paths(IndexNode* top, std::span<const RowChange> changes) const {
  if (top->level == 0 || changes.size() > kMaxPrefetchedPaths) return;
  std::array<IndexNode*, kMaxPrefetchedPaths> nodes;
  std::fill_n(nodes.begin(), changes.size(), top);
  for (size_t level = top->level; level-- > 0;) {
    const size_t bytes = node_bytes(level, format_->capacity(level));
    IndexNode* parent = nullptr;
    for (size_t i = 0, index = 0; i < changes.size(); ++i) {
      if (std::exchange(parent, nodes[i]) != nodes[i]) index = 0;
      const IndexEntries entries = format_->entries(parent);
      index = child_for(format_->layout(), entries, index, changes[i].row);
      nodes[i] = format_->child(entries, index);
      if (i == 0 || nodes[i] != nodes[i - 1]) prefetch_bytes(nodes[i], bytes);
    }
  }
}

void OrderedIndex::rewrite_leaf(const IndexEntries& entries, std::span<const RowChange> changes,
                                int64_t position) {
  const SortLayout& layout = format_->layout();
  size_t index = 0;
  for (const RowChange& change : changes) {
    const size_t place = entries.search(
        index, [&](const std::byte* row) { return layout.compare(row, change.row) < 0; });
    add_entries(0, entries, index, place);
    position += entries.total_copies(index, place);
    const bool found = place < entries.size && layout.compare(entries.row(place), change.row) == 0;
    index = found ? place + 1 : place;

    const int64_t before = found ? entries.copies(place) : 0;
    const int64_t after = std::max<int64_t>(before + change.weight, 0);
    if (after != before) {
      edits_.push_back({position + std::min(before, after), after - before, change.row});
    }
    position += before;
    if (after == 0) {
      if (found) layout.release_strings(entries.row(place), strings_);
      continue;
    }
    const IndexEntries entry = add_entry(0);
    entry.copies(0) = after;
    std::memcpy(entry.row(0), found ? entries.row(place) : change.row, layout.size());
    if (!found) layout.keep_strings(entry.row(0), strings_);
  }
  add_entries(0, entries, index, entries.size);
}

bool OrderedIndex::complete_levels_below(size_t level) {
  for (size_t below = 0; below < std::min(level, height_); ++below) {
    const size_t count = levels_[below].waiting.size;
    const size_t capacity = levels_[below].capacity;
    if (count == 0) continue;
    if (count < capacity / 2) return false;
    if (count > capacity) build_child(below, count / 2);
    build_child(below, levels_[below].waiting.size);
  }
  return true;
}

IndexNode* OrderedIndex::complete_tree(IndexRoot& owner) {
  if (height_ == 1) return fill(lone_leaves_.make(levels_[0].waiting.size, owner));
  for (size_t level = 0; level < height_; ++level) {
    // Full nodes first, so that rows that come in order leave no room behind them.
    if (levels_[level].waiting.size > levels_[level].capacity) {
      build_child(level, levels_[level].capacity);
    }
    const size_t count = levels_[level].waiting.size;
    if (level + 1 < height_) {
      if (count != 0) build_child(level, count);
      continue;
    }
    IndexNode* root = build_node(level, count);
    while (root->level > 0 && root->size == 1) {
      old_nodes_.push_back(root);
      root = format_->child(format_->entries(root), 0);
    }
    return root;
  }
  return nullptr;
}

OrderedIndex::Level& OrderedIndex::level_with_room(size_t level) {
  while (levels_.size() <= level) {
    const size_t stride = format_->stride(levels_.size());
    const size_t capacity = format_->capacity(levels_.size());
    Level& added = levels_.emplace_back(
        Level{std::vector<std::byte>(2 * capacity * stride), {nullptr, stride}, capacity});
    added.waiting.bytes = added.memory.data();
  }
  height_ = std::max(height_, level + 1);
  if (levels_[level].waiting.size == 2 * levels_[level].capacity) {
    build_child(level, levels_[level].capacity);
  }
  return levels_[level];
}

IndexEntries OrderedIndex::add_entry(size_t level) {
  IndexEntries& waiting = level_with_room(level).waiting;
  return {waiting.at(waiting.size++), waiting.stride, 1};
}

void OrderedIndex::add_entries(size_t level, const IndexEntries& from, size_t begin, size_t end) {
  while (begin < end) {
    Level& to = level_with_room(level);
    const size_t count = std::min(end - begin, 2 * to.capacity - to.waiting.size);
    std::memcpy(to.waiting.at(to.waiting.size), from.at(begin), count * from.stride);
    to.waiting.size += count;
    begin += count;
  }
}

IndexNode* OrderedIndex::build_node(size_t level, size_t count) {
  return fill(new (nodes_.allocate(node_bytes(level, count)))
                  IndexNode{static_cast<uint8_t>(count), static_cast<uint8_t>(level)});
}

IndexNode* OrderedIndex::fill(IndexNode* node) {
  IndexEntries& waiting = levels_[node->level].waiting;
  const size_t count = node->size;
  std::memcpy(format_->entries(node).bytes, waiting.bytes, count * waiting.stride);
  waiting.size -= count;
  if (waiting.size != 0) {
    std::memmove(waiting.bytes, waiting.at(count), waiting.size * waiting.stride);
  }
  return node;
}

void OrderedIndex::build_child(size_t level, size_t count) {
  // Reads the waiting entries, which are in cache, and not their copies in the node.
  const IndexEntries entry = add_entry(level + 1);
  const IndexEntries entries = levels_[level].waiting;
  entry.copies(0) = entries.total_copies(0, count);
  std::memcpy(entry.row(0), entries.row(0), format_->layout().size());
  for (Tally tally = 0; tally < format_->tallies(); ++tally) {
    int64_t total = 0;
    for (size_t i = 0; i < count; ++i) total += format_->count(entries, level, i, tally);
    format_->stored_count(entry, 0, tally) = total;
  }
  format_->child(entry, 0) = build_node(level, count);
}

size_t OrderedIndex::node_bytes(size_t level, size_t count) const {
  // Most nodes of a large tree are over half full, so those sizes are finer.
  const size_t capacity = format_->capacity(level);
  const size_t step = capacity / 8;
  const size_t room = count <= capacity / 2 ? std::bit_ceil(count) : (count + step - 1) & -step;
  return sizeof(IndexNode) + room * format_->stride(level);
}

}  // namespace frun
