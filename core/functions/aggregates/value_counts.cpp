#include "core/functions/aggregates/value_counts.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include "core/data/prefetch.hpp"
#include "core/data/prefix_sort.hpp"

namespace frun {
namespace {

/// The opposite of `sql_less(value, other)`, with no branch for numbers.
template <class T>
bool is_at_least(const T& value, const T& other) {
  if constexpr (std::is_same_v<T, double>) {
    return (int{value >= other} | int{value != value}) != 0;
  } else {
    return !sql_less(value, other);
  }
}

}  // namespace

/// This header, then its entries in order.
///
/// An entry of an inner node is followed by its child. Its count is the summary of that child, and
/// its value separates that child from the one before; the first entry's value means nothing.
template <class T>
struct alignas(8) ValueCounts<T>::Node {
  static constexpr size_t kMinCapacity = 2;
  static constexpr size_t kMaxCapacity = 32;

  uint16_t size;
  uint16_t capacity;
  /// Zero for a leaf.
  uint8_t level;

  bool is_leaf() const { return level == 0; }
  size_t stride() const { return sizeof(Entry) + (is_leaf() ? 0 : sizeof(void*)); }
  size_t bytes() const { return sizeof(Node) + capacity * stride(); }
  std::byte* slot(size_t index) {
    return reinterpret_cast<std::byte*>(this + 1) + index * stride();
  }
  Entry& entry(size_t index) { return *reinterpret_cast<Entry*>(slot(index)); }
  Node*& child(size_t index) { return *reinterpret_cast<Node**>(slot(index) + sizeof(Entry)); }

  /// One past the last entry that is, or may lead to, `value` or something less.
  size_t entries_up_to(const T& value) {
    size_t begin = is_leaf() ? 0 : 1;
    if constexpr (std::is_same_v<T, StringRef>) {
      for (size_t end = size; begin < end;) {
        const size_t middle = (begin + end) / 2;
        if (sql_less(value, entry(middle).value.get())) {
          end = middle;
        } else {
          begin = middle + 1;
        }
      }
    } else {
      // Counting is quicker than halving, where each load waits for the one before.
      const size_t step = stride();
      for (const std::byte *at = slot(begin), *end = slot(size); at < end; at += step) {
        begin += size_t{is_at_least(value, reinterpret_cast<const Entry*>(at)->value.get())};
      }
    }
    return begin;
  }

  /// The same, where the answer is at least `end`, and likely near it.
  size_t entries_up_to(const T& value, size_t end) {
    while (end < size && is_at_least(value, entry(end).value.get())) ++end;
    return end;
  }

  void prefetch_child(size_t index) {
    const size_t child_stride = sizeof(Entry) + (level == 1 ? 0 : sizeof(void*));
    prefetch_bytes(child(index), sizeof(Node) + kMaxCapacity * child_stride);
  }

  /// The first entry with the greatest count.
  size_t peak() {
    size_t best = 0;
    for (size_t i = 1; i < size; ++i) best = entry(i).count > entry(best).count ? i : best;
    return best;
  }

  std::optional<T> greatest_below(const T& bound) {
    for (size_t i = entries_up_to(bound); i-- > 0;) {
      const std::optional<T> found =
          is_leaf() ? entry(i).value.get() : child(i)->greatest_below(bound);
      if (found && sql_less(*found, bound)) return found;
    }
    return std::nullopt;
  }

  /// The bytes of long strings lie elsewhere, and would be loaded one after another.
  void prefetch_strings() {
    if constexpr (std::is_same_v<T, StringRef>) {
      for (size_t i = 0; is_leaf() && i < size; ++i) prefetch_line(entry(i).value.get().data());
    }
  }

  void for_each(Visitor visit) {
    prefetch_strings();
    for (size_t i = 0; i < size; ++i) {
      is_leaf() ? visit(entry(i).value.get(), entry(i).count) : child(i)->for_each(visit);
    }
  }

  void destroy(StateHeap& heap) {
    for (size_t i = 0; i < size; ++i) {
      entry(i).value.release(heap);
      if (!is_leaf()) child(i)->destroy(heap);
    }
    heap.recycle(this, bytes());
  }
};

/// This header, then the changes, in the order in which they came.
template <class T>
struct ValueCounts<T>::Backlog {
  /// More would not be sorted within the cache.
  static constexpr uint32_t kMaxCapacity = 1 << 17;

  StateHeap* heap;
  CountSummary summary;
  uint32_t size = 0;
  uint32_t capacity = 2;

  size_t bytes() const { return sizeof(Backlog) + capacity * sizeof(Change); }
  std::span<Change> changes() { return {reinterpret_cast<Change*>(this + 1), size}; }

  /// A copy of this header in the heap, with room for its capacity.
  Backlog* allocate() const { return new (heap->allocate(bytes())) Backlog(*this); }
  void free() { heap->recycle(this, bytes()); }
  /// Replaces it by one with more room.
  Backlog* grown() {
    Backlog* copy = Backlog{heap, summary, size, 4 * capacity}.allocate();
    std::ranges::copy(changes(), copy->changes().begin());
    free();
    return copy;
  }
};

/// Changes a tree. A `Node*&` may come back moved, or null if the node became empty.
template <class T>
class ValueCounts<T>::Editor {
 public:
  Editor(StateHeap& heap, CountSummary summary) : heap_(heap), summary_(summary) {}

  Node* make_leaf(const Entry& entry) {
    Node* leaf = make_node(0, Node::kMinCapacity);
    insert(leaf, 0, entry, nullptr);
    return leaf;
  }

  /// `changes` are sorted, and none has a weight of zero.
  void apply(Node*& root, std::span<const Change> changes) {
    for (changes_ = changes; !changes_.empty();) {
      if (root == nullptr) root = make_node(0, Node::kMinCapacity);
      if (Node* sibling = apply_below(root, nullptr)) {
        Node* first = std::exchange(root, make_node(root->level + 1, Node::kMinCapacity));
        insert_child(root, 0, first);
        insert_child(root, 1, sibling);
      }
      while (root != nullptr && !root->is_leaf() && root->size == 1) {
        Node* parent = std::exchange(root, root->child(0));
        erase(parent, 0);
      }
    }
  }

 private:
  /// The entry at whose value a node's range ends, or null if it does not end.
  using Limit = const Entry*;

  static bool is_within(const Change& change, Limit limit) {
    return limit == nullptr || !is_at_least(change.value, limit->value.get());
  }

  /// Takes changes for as long as they belong below `node`, as the first does. Stops early if the
  /// node becomes empty, or is split; then it gives the new right sibling.
  Node* apply_below(Node*& node, Limit limit) {
    node->prefetch_strings();
    size_t end = node->entries_up_to(changes_[0].value);
    if (!node->is_leaf() && changes_.size() > 1) prefetch_children(*node, end, limit);
    while (true) {
      Node* sibling = node->is_leaf() ? apply_to_leaf(node, end) : apply_to_child(node, end, limit);
      if (sibling != nullptr || node == nullptr || changes_.empty() ||
          !is_within(changes_[0], limit)) {
        return sibling;
      }
      // The entry before `end` may have been erased.
      end = node->entries_up_to(changes_[0].value,
                                std::max<size_t>(end, node->is_leaf() ? 1 : 2) - 1);
    }
  }

  void prefetch_children(Node& node, size_t end, Limit limit) const {
    // Where changes are denser than this, few of them wait for memory.
    constexpr size_t kMaxChanges = 4 * Node::kMaxCapacity;
    node.prefetch_child(end - 1);
    for (const Change& change : changes_.first(std::min(changes_.size(), kMaxChanges))) {
      if (!is_within(change, limit)) break;
      const size_t previous = std::exchange(end, node.entries_up_to(change.value, end));
      if (end != previous) node.prefetch_child(end - 1);
    }
  }

  /// In these two, `end` is `entries_up_to` the first change.
  Node* apply_to_leaf(Node*& node, size_t end) {
    const auto& [value, weight] = changes_[0];
    changes_ = changes_.subspan(1);
    applied_weight_ += weight;
    if (end == 0 || sql_less(node->entry(end - 1).value.get(), value)) {
      return insert(node, end, {{value, heap_}, weight}, nullptr);
    }
    if ((node->entry(end - 1).count += weight) == 0) erase(node, end - 1);
    return nullptr;
  }

  Node* apply_to_child(Node*& node, size_t end, Limit limit) {
    const int64_t weight_before = applied_weight_;
    Node*& child = node->child(end - 1);
    Node* sibling = apply_below(child, end < node->size ? &node->entry(end) : limit);
    if (child == nullptr) {
      erase(node, end - 1);
      return nullptr;
    }
    int64_t& count = node->entry(end - 1).count;
    count = sibling == nullptr && summary_ == CountSummary::Total
                ? count + (applied_weight_ - weight_before)
                : summarize(child);
    return sibling == nullptr ? nullptr : insert_child(node, end, sibling);
  }

  int64_t summarize(Node* node) const {
    if (summary_ == CountSummary::Peak) return node->entry(node->peak()).count;
    int64_t total = 0;
    for (size_t i = 0; i < node->size; ++i) total += node->entry(i).count;
    return total;
  }

  Node* insert_child(Node*& node, size_t index, Node* child) {
    return insert(node, index, {{child->entry(0).value.get(), heap_}, summarize(child)}, child);
  }

  Node* insert(Node*& node, size_t index, const Entry& entry, Node* child) {
    if (node->size == Node::kMaxCapacity) {
      constexpr size_t kHalf = Node::kMaxCapacity / 2;
      Node* sibling = copy_from(node, kHalf, Node::kMaxCapacity);
      node->size = kHalf;
      index <= kHalf ? insert(node, index, entry, child)
                     : insert(sibling, index - kHalf, entry, child);
      return sibling;
    }
    if (node->size == node->capacity) resize(node, 2 * node->capacity);
    std::memmove(node->slot(index + 1), node->slot(index), (node->size++ - index) * node->stride());
    node->entry(index) = entry;
    if (!node->is_leaf()) node->child(index) = child;
    return nullptr;
  }

  void erase(Node*& node, size_t index) {
    node->entry(index).value.release(heap_);
    std::memmove(node->slot(index), node->slot(index + 1), (--node->size - index) * node->stride());
    if (node->size == 0) {
      heap_.recycle(node, node->bytes());
      node = nullptr;
    } else if (4 * node->size <= node->capacity) {
      resize(node, node->capacity / 2);
    }
  }

  void resize(Node*& node, size_t capacity) {
    Node* old = std::exchange(node, copy_from(node, 0, capacity));
    heap_.recycle(old, old->bytes());
  }

  /// A new node with the entries from `first` on.
  Node* copy_from(Node* node, size_t first, size_t capacity) {
    Node* copy = make_node(node->level, capacity);
    copy->size = node->size - first;
    std::memcpy(copy->slot(0), node->slot(first), copy->size * node->stride());
    return copy;
  }

  Node* make_node(uint8_t level, size_t capacity) {
    const Node header{0, static_cast<uint16_t>(capacity), level};
    return new (heap_.allocate(header.bytes())) Node(header);
  }

  StateHeap& heap_;
  CountSummary summary_;
  /// Those that are yet to be applied.
  std::span<const Change> changes_;
  int64_t applied_weight_ = 0;
};

template <class T>
void ValueCounts<T>::add_to_tree(const T& value, int64_t weight, StateHeap& heap,
                                 CountSummary summary) {
  Editor editor(heap, summary);
  if (root_ == nullptr) {
    root_ = editor.make_leaf({single_, total_});
    backlog_ = nullptr;
  }
  if (!puts_off_changes()) return editor.apply(root_, std::array{Change{value, weight}});

  if (backlog_ == nullptr) backlog_ = Backlog{&heap, summary}.allocate();
  if (backlog_->size == backlog_->capacity) backlog_ = backlog_->grown();
  ++backlog_->size;
  backlog_->changes().back() = {value, weight};
  if (backlog_->size == Backlog::kMaxCapacity) apply_backlog();
}

template <class T>
bool ValueCounts<T>::puts_off_changes() const {
  return kHasBacklog && root_->level >= 2;
}

template <class T>
void ValueCounts<T>::apply_backlog() {
  Backlog* backlog = std::exchange(backlog_, nullptr);
  if constexpr (kHasBacklog) {
    sort_by_prefix(
        backlog->changes(), [](const Change& change) { return order_prefix(change.value); },
        [](const Change& a, const Change& b) { return !is_at_least(a.value, b.value); });
    Editor(*backlog->heap, backlog->summary).apply(root_, backlog->changes());
  }
  backlog->free();
}

template <class T>
void ValueCounts<T>::destroy(StateHeap& heap) {
  if (root_ != nullptr) {
    if (backlog_ != nullptr) backlog_->free();
    root_->destroy(heap);
  } else if (total_ != 0) {
    single_.release(heap);
  }
}

template <class T>
void ValueCounts<T>::prefetch() const {
  // The total stands for the root's size, which would have to be loaded first.
  const size_t entries = std::min<size_t>(total(), Node::kMaxCapacity);
  if (root_ != nullptr) prefetch_bytes(root_, sizeof(Node) + entries * sizeof(Entry));
}

template <class T>
void ValueCounts<T>::prefetch_for(const T& value) const {
  // Long strings lie outside the nodes, so a second search would cost more than it saves.
  if (std::is_same_v<T, StringRef> || total() <= int64_t{Node::kMaxCapacity}) return prefetch();
  if (root_ == nullptr || puts_off_changes()) return;
  for (Node* node = root_; !node->is_leaf();) {
    const size_t index = node->entries_up_to(value) - 1;
    if (node->level == 1) return node->prefetch_child(index);
    node = node->child(index);
  }
}

template <class T>
template <class Choose>
T ValueCounts<T>::descend(Choose choose) const {
  if (root_ == nullptr) return single_.get();
  Node* node = root_;
  while (!node->is_leaf()) node = node->child(choose(*node));
  return node->entry(choose(*node)).value.get();
}

template <class T>
T ValueCounts<T>::least() const {
  return descend([](Node&) { return 0; });
}

template <class T>
T ValueCounts<T>::greatest() const {
  return descend([](Node& node) { return node.size - 1; });
}

template <class T>
T ValueCounts<T>::at(int64_t rank) const {
  return descend([&](Node& node) {
    size_t index = 0;
    while (index + 1 < node.size && rank >= node.entry(index).count) {
      rank -= node.entry(index++).count;
    }
    return index;
  });
}

template <class T>
T ValueCounts<T>::most_frequent() const {
  return descend([](Node& node) { return node.peak(); });
}

template <class T>
std::optional<T> ValueCounts<T>::greatest_below(const T& bound) const {
  if (root_ != nullptr) return root_->greatest_below(bound);
  if (empty() || !sql_less(single_.get(), bound)) return std::nullopt;
  return single_.get();
}

template <class T>
void ValueCounts<T>::for_each(Visitor visit) const {
  if (root_ != nullptr) {
    root_->for_each(visit);
  } else if (total_ != 0) {
    visit(single_.get(), total_);
  }
}

template class ValueCounts<bool>;
template class ValueCounts<int64_t>;
template class ValueCounts<int128>;
template class ValueCounts<double>;
template class ValueCounts<StringRef>;

}  // namespace frun
