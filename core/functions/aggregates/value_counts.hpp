#pragma once

#include <absl/functional/function_ref.h>

#include <optional>

#include "core/data/column.hpp"
#include "core/functions/aggregates/kept_value.hpp"
#include "core/functions/aggregates/state_packer.hpp"

namespace frun {

/// What a ValueCounts knows of the counts in each of its subtrees.
enum class CountSummary : uint8_t {
  Total,  ///< Their sum, for `at`.
  Peak,   ///< The greatest, for `most_frequent`.
};

/// A group's distinct values in SQL's order, each with a count that is not zero, and that is
/// negative while a delete waits for its row. Zero bytes are the empty set.
///
/// One value is held inline, as in most groups of a large view. More make a B+ tree in the heap,
/// whose nodes grow and shrink with their entries and are never merged.
///
/// A tall tree of numbers does not take its changes one by one. They wait in a backlog until
/// `settle`, which sorts them, and goes through each node once for all of its changes.
///
/// Cost: O(log n) for a change or a search, where n counts the values that were ever added.
template <class T>
class ValueCounts {
 public:
  /// `summary` is the same in every call.
  void add(const T& value, int64_t weight, StateHeap& heap,
           CountSummary summary = CountSummary::Total) {
    if (root_ != nullptr || (total_ != 0 && single_.get() != value)) {
      if (weight != 0) add_to_tree(value, weight, heap, summary);
    } else if (total_ + weight == 0) {
      if (weight != 0) single_.release(heap);
    } else if (total_ == 0) {
      single_ = {value, heap};
    }
    total_ += weight;
  }
  /// Must come between `add` and any reading. It uses the heap that `add` got.
  void settle() {
    if (kHasBacklog && root_ != nullptr && backlog_ != nullptr) apply_backlog();
  }
  void destroy(StateHeap& heap);

  /// These start to load the root, and the leaf in which `value` belongs.
  void prefetch() const;
  void prefetch_for(const T& value) const;

  bool empty() const { return root_ == nullptr && total_ == 0; }
  /// The sum of the counts.
  int64_t total() const { return total_; }

  // These four are for a set that is not empty.
  T least() const;
  T greatest() const;
  /// The value that `rank` copies come before.
  T at(int64_t rank) const;
  /// Of equally frequent values, the least.
  T most_frequent() const;

  std::optional<T> greatest_below(const T& bound) const;
  using Visitor = absl::FunctionRef<void(const T& value, int64_t count)>;
  /// In order.
  void for_each(Visitor visit) const;

 private:
  static constexpr bool kHasBacklog = sizeof(T) == sizeof(uint64_t);

  struct Entry {
    KeptValue<T> value;
    int64_t count;
  };
  struct Change {
    T value;
    int64_t weight;
  };
  struct Node;
  struct Backlog;
  class Editor;

  void add_to_tree(const T& value, int64_t weight, StateHeap& heap, CountSummary summary);
  bool puts_off_changes() const;
  void apply_backlog();
  /// The value that is reached by taking entry `choose(node)` of each node.
  template <class Choose>
  T descend(Choose choose) const;

  // NOLINTBEGIN(readability-identifier-naming): they are private, though the union's are not.
  union {
    /// Without a tree.
    KeptValue<T> single_;
    /// With one; or null.
    Backlog* backlog_;
  };
  // NOLINTEND(readability-identifier-naming)
  int64_t total_;
  Node* root_;
};

/// The part of a fold that keeps every value. What derives from it adds `finish`.
template <class T, CountSummary kSummary = CountSummary::Total>
struct KeepsValues {
  using Input = T;
  using State = ValueCounts<T>;

  void add(State& values, const T& value, int64_t weight, StateHeap& heap) const {
    values.add(value, weight, heap, kSummary);
  }
  void settle(State& values) const { values.settle(); }
  void prefetch(const State& values) const { values.prefetch(); }
  void prefetch_for(const State& values, const T& value) const { values.prefetch_for(value); }
  void destroy(State& values, StateHeap& heap) const { values.destroy(heap); }
  void save(const State& values, StatePacker& out) const {
    values.for_each([&](const T& value, int64_t count) {
      out.allow_cut();
      out.put(value, count);
    });
  }
  void restore(State& values, Unpacker& in, StateHeap& heap) const {
    while (!in.at_end()) {
      const T value = in.take<T>();
      add(values, value, in.take<int64_t>(), heap);
    }
    values.settle();
  }
};

}  // namespace frun
