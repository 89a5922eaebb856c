#include "core/functions/aggregates/value_counts.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include "core/data/prefetch.hpp"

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

  void add_to_root(Node*& root, const T& value, int64_t weight) {
    if (Node* sibling = add(root, value, weight)) {
      Node* first = std::exchange(root, make_node(root->level + 1, Node::kMinCapacity));
      insert_child(root, 0, first);
      insert_child(root, 1, sibling);
    }
    while (root != nullptr && !root->is_leaf() && root->size == 1) {
      Node* parent = std::exchange(root, root->child(0));
      erase(parent, 0);
    }
  }

 private:
  /// Gives the node's new right sibling, if it was split.
  Node* add(Node*& node, const T& value, int64_t weight) {
    node->prefetch_strings();
    const size_t end = node->entries_up_to(value);
    if (node->is_leaf()) {
      if (end == 0 || sql_less(node->entry(end - 1).value.get(), value)) {
        return insert(node, end, {{value, heap_}, weight}, nullptr);
      }
      if ((node->entry(end - 1).count += weight) == 0) erase(node, end - 1);
      return nullptr;
    }
    Node*& child = node->child(end - 1);
    Node* sibling = add(child, value, weight);
    if (child == nullptr) {
      erase(node, end - 1);
      return nullptr;
    }
    int64_t& count = node->entry(end - 1).count;
    count =
        sibling == nullptr && summary_ == CountSummary::Total ? count + weight : summarize(child);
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
};

template <class T>
void ValueCounts<T>::add_to_tree(const T& value, int64_t weight, StateHeap& heap,
                                 CountSummary summary) {
  Editor editor(heap, summary);
  if (root_ == nullptr) root_ = editor.make_leaf(inline_);
  editor.add_to_root(root_, value, weight);
}

template <class T>
void ValueCounts<T>::destroy(StateHeap& heap) {
  if (root_ != nullptr) {
    root_->destroy(heap);
  } else if (inline_.count != 0) {
    inline_.value.release(heap);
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
  for (Node* node = root_; node != nullptr && !node->is_leaf();) {
    Node* child = node->child(node->entries_up_to(value) - 1);
    if (node->level == 1) {
      return prefetch_bytes(child, sizeof(Node) + Node::kMaxCapacity * sizeof(Entry));
    }
    node = child;
  }
}

template <class T>
template <class Choose>
T ValueCounts<T>::descend(Choose choose) const {
  if (root_ == nullptr) return inline_.value.get();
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
  if (empty() || !sql_less(inline_.value.get(), bound)) return std::nullopt;
  return inline_.value.get();
}

template <class T>
void ValueCounts<T>::for_each(Visitor visit) const {
  if (root_ != nullptr) {
    root_->for_each(visit);
  } else if (inline_.count != 0) {
    visit(inline_.value.get(), inline_.count);
  }
}

template class ValueCounts<bool>;
template class ValueCounts<int64_t>;
template class ValueCounts<int128>;
template class ValueCounts<double>;
template class ValueCounts<StringRef>;

}  // namespace frun
