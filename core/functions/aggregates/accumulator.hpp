#pragma once

#include <optional>
#include <span>

#include "core/data/column.hpp"
#include "core/data/state_heap.hpp"
#include "core/functions/aggregates/state_packer.hpp"

namespace frun {

/// For states, which are aligned to 8 bytes only.
using PackedInt128 [[gnu::aligned(8)]] = int128;

/// One accumulator's state in each of several groups.
struct GroupStates {
  std::span<std::byte* const> groups;
  size_t offset = 0;

  template <class State>
  State& at(size_t index) const {
    static_assert(alignof(State) <= 8);
    return *reinterpret_cast<State*>(groups[index] + offset);
  }
};

/// A state whose result is wanted once the rows before `after_rows` have been added.
struct Reading {
  size_t after_rows;
  std::byte* state;
};

struct FoldResult;

/// Folds weighted rows into per-group states that its caller holds. Zero bytes are the state of
/// no rows. The result depends only on the sum of the changes, not on their order, so a delete
/// may come before its row within a step.
///
/// Threads: immutable; shared by all workers.
class Accumulator {
 public:
  virtual ~Accumulator() = default;

  /// A multiple of 8.
  virtual size_t state_size() const = 0;
  /// It uses only the first of those bytes, which may lie anywhere.
  virtual bool uses_one_byte() const = 0;
  /// The state grows with its rows, and cannot be merged.
  virtual bool owns_memory() const = 0;

  /// Adds each of `rows` to the state with the same index. Their arguments are not NULL. Some of
  /// the work may wait until the state is next read, so `heap` must not move before that.
  virtual void update(GroupStates states, std::span<const Column> args, const RowMask& rows,
                      const Column& weights, StateHeap& heap) const = 0;
  /// As `update`, but stops at each of `readings`, which ascend, and ends at the last. Their
  /// results go to `first` and the rows after it.
  virtual void update_and_read(GroupStates states, std::span<const Column> args,
                               const RowMask& rows, const Column& weights,
                               std::span<const Reading> readings, FoldResult first,
                               StateHeap& heap) const = 0;
  /// Goes through the pairs in order, so one may read what an earlier one wrote.
  virtual void merge(GroupStates into, GroupStates from, StateHeap& heap) const = 0;
  /// The result of each state; `overflowed` gains those that have none, for the function's `fault`.
  virtual Column finish(GroupStates states, RowMask& overflowed) const = 0;
  virtual void destroy(GroupStates states, StateHeap& heap) const = 0;

  /// The states as strings of bytes. Of a large one, that is only the last piece.
  virtual Column save(GroupStates states, StatePacker::Spill spill) const = 0;
  /// Adds each piece that is not NULL to the state with the same index.
  virtual void restore(GroupStates states, const Column& pieces, StateHeap& heap) const = 0;
};

/// Where a fold puts one group's result. Left alone, the result is NULL.
struct FoldResult {
  ColumnBuilder& column;
  RowMask& valid;
  RowMask& overflowed;
  size_t row;

  template <class T>
  void set(T value) const {
    column.set(row, value);
    valid.set(row);
  }
  void overflow() const { overflowed.set(row); }
  /// Sets an integer or a DECIMAL. It overflows if it is missing, or outside `range`.
  void set_exact(const std::optional<int128>& digits, const ExactRange& range) const {
    if (!digits || !range.contains(*digits)) return overflow();
    column.physical() == Physical::Int128 ? set(*digits) : set(static_cast<int64_t>(*digits));
  }
};

/// The input of a fold that reads several arguments.
struct ArgumentRow {
  std::span<const Column> columns;
  size_t row;
};

/// Makes an Accumulator of a fold, which is written for one row and one group:
///
///     using Input = ...;                  // of the first argument; or void, or ArgumentRow
///     struct State;
///     void add(State&, Input, int64_t weight, StateHeap&) const;
///     void merge(State&, const State&, StateHeap&) const;     // absent if it owns memory
///     void finish(const State&, FoldResult) const;
///     void settle(State&) const;                              // optional: what `add` put off
///     void destroy(State&, StateHeap&) const;                 // optional
///     void prefetch(const State&) const;                      // optional: its part in the heap
///     void prefetch_for(const State&, Input) const;           // optional: what `add` will read
///     void save(const State&, StatePacker&) const;            // part of the stored format
///     void restore(State&, Unpacker&, StateHeap&) const;
template <class Fold>
class FoldAccumulator final : public Accumulator {
  using State = typename Fold::State;
  using Input = typename Fold::Input;
  static constexpr bool kMerges = requires { &Fold::merge; };
  static constexpr size_t kPrefetchDistance = 8;

 public:
  FoldAccumulator(Fold fold, const DataType& result)
      : fold_(std::move(fold)), physical_(result.physical()) {}

  size_t state_size() const override { return (sizeof(State) + 7) / 8 * 8; }
  bool uses_one_byte() const override { return sizeof(State) == 1; }
  bool owns_memory() const override { return !kMerges; }

  void update(GroupStates states, std::span<const Column> args, const RowMask& rows,
              const Column& weights, StateHeap& heap) const override {
    const ColumnView<int64_t> weight = weights.view<int64_t>();
    if constexpr (std::is_void_v<Input>) {
      rows.for_each([=, this](size_t row) { fold_.add(states.at<State>(row), weight[row]); });
    } else if constexpr (std::is_same_v<Input, ArgumentRow>) {
      rows.for_each([=, this, &heap](size_t row) {
        prefetch_ahead(states, row);
        fold_.add(states.at<State>(row), {args, row}, weight[row], heap);
      });
    } else {
      const ColumnView<Input> value = args[0].view<Input>();
      rows.for_each([=, this, &heap](size_t row) {
        if constexpr (requires { &Fold::prefetch_for; }) {
          const size_t ahead = row + kPrefetchDistance;
          if (ahead < states.groups.size()) {
            fold_.prefetch_for(states.at<State>(ahead), value[ahead]);
          }
        }
        fold_.add(states.at<State>(row), value[row], weight[row], heap);
      });
    }
  }

  void update_and_read(GroupStates states, std::span<const Column> args, const RowMask& rows,
                       const Column& weights, std::span<const Reading> readings, FoldResult first,
                       StateHeap& heap) const override {
    const ColumnView<int64_t> weight = weights.view<int64_t>();
    size_t row = 0;
    for (const Reading& reading : readings) {
      for (; row < reading.after_rows; ++row) {
        if (!rows.test(row)) continue;
        if constexpr (std::is_void_v<Input>) {
          fold_.add(states.at<State>(row), weight[row]);
        } else if constexpr (std::is_same_v<Input, ArgumentRow>) {
          fold_.add(states.at<State>(row), {args, row}, weight[row], heap);
        } else {
          fold_.add(states.at<State>(row), args[0].view<Input>()[row], weight[row], heap);
        }
      }
      fold_.finish(settled(*reinterpret_cast<State*>(reading.state)), first);
      ++first.row;
    }
  }

  void merge(GroupStates into, GroupStates from, StateHeap& heap) const override {
    if constexpr (kMerges) {
      for (size_t i = 0; i < into.groups.size(); ++i) {
        fold_.merge(into.at<State>(i), from.at<State>(i), heap);
      }
    }
  }

  Column finish(GroupStates states, RowMask& overflowed) const override {
    ColumnBuilder column(physical_, states.groups.size());
    RowMask valid;
    for (size_t i = 0; i < states.groups.size(); ++i) {
      prefetch_ahead(states, i);
      fold_.finish(settled(states.at<State>(i)), FoldResult{column, valid, overflowed, i});
    }
    column.set_valid(valid);
    return column.finish(states.groups.size());
  }

  void destroy(GroupStates states, StateHeap& heap) const override {
    if constexpr (requires { &Fold::destroy; }) {
      for (size_t i = 0; i < states.groups.size(); ++i) fold_.destroy(states.at<State>(i), heap);
    }
  }

  Column save(GroupStates states, StatePacker::Spill spill) const override {
    return StatePacker::pack(states.groups.size(), spill, [&](size_t i, StatePacker& out) {
      fold_.save(settled(states.at<State>(i)), out);
    });
  }

  void restore(GroupStates states, const Column& pieces, StateHeap& heap) const override {
    const ColumnView<StringRef> bytes = pieces.view<StringRef>();
    for (size_t i = 0; i < states.groups.size(); ++i) {
      if (pieces.is_null(i)) continue;
      Unpacker in(bytes[i].view());
      fold_.restore(states.at<State>(i), in, heap);
    }
  }

 private:
  const State& settled(State& state) const {
    if constexpr (requires { &Fold::settle; }) fold_.settle(state);
    return state;
  }

  void prefetch_ahead([[maybe_unused]] GroupStates states, [[maybe_unused]] size_t index) const {
    if constexpr (requires { &Fold::prefetch; }) {
      const size_t ahead = index + kPrefetchDistance;
      if (ahead < states.groups.size()) fold_.prefetch(states.at<State>(ahead));
    }
  }

  Fold fold_;
  Physical physical_;
};

template <class Fold>
std::unique_ptr<Accumulator> make_fold(Fold fold, const DataType& result) {
  return std::make_unique<FoldAccumulator<Fold>>(std::move(fold), result);
}

}  // namespace frun
