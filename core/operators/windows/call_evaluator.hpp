#pragma once

#include <memory>

#include "core/operators/windows/group_change.hpp"
#include "core/operators/windows/sorted_shape.hpp"

namespace frun {

/// Up to a batch of stored rows, of any number of groups, for which results are wanted.
struct WindowRows {
  /// Rows of one group that have no other between them.
  struct Run {
    const std::byte* group;
    /// Of all the group's rows. It stands at the first of these, or nowhere.
    RowCursor start;
    /// Which of `rows`.
    size_t begin;
    size_t end;
  };

  Version version;
  std::span<const Run> runs;
  std::span<const std::byte* const> rows;
  /// Where a row stands for several copies, that of the first.
  std::span<const int64_t> positions;

  size_t size() const { return rows.size(); }
};

/// The rows of a group that are sure to have the same result.
enum class Sharing : uint8_t { None, Peers, All };

/// Fewer rows than this are quicker to compute again than to prove unchanged.
inline constexpr int64_t kWorthProving = 32;

/// Computes one window function for the groups of one partition.
///
/// Threads: owned by that partition.
class CallEvaluator {
 public:
  virtual ~CallEvaluator() = default;

  virtual Sharing sharing() const = 0;

  /// Called first for each group that a step changes.
  virtual void begin_change(const GroupChange& /*change*/) {}
  /// Appends parts of `stretch` outside which no row's result changes.
  virtual void find_affected(const GroupChange& change, const Stretch& stretch,
                             std::vector<PositionRange>& affected) = 0;
  /// `failed` gains the rows that have no result. The column is valid until the step ends.
  virtual Column evaluate(const WindowRows& rows, RowMask& failed) = 0;
  /// No more is asked about the changes begun so far, and `old_nodes` are about to be freed.
  virtual void settle(std::span<IndexNode* const> /*old_nodes*/) {}
};

// The arguments of these must outlive their results.

/// ROW_NUMBER, RANK, DENSE_RANK, PERCENT_RANK or CUME_DIST.
std::unique_ptr<CallEvaluator> make_rank_evaluator(const WindowCall& call);
std::unique_ptr<CallEvaluator> make_tile_evaluator(const WindowCall& call);
/// LAG, LEAD, FIRST_VALUE, LAST_VALUE or NTH_VALUE.
std::unique_ptr<CallEvaluator> make_value_evaluator(const WindowCall& call,
                                                    const SortedShape& shape);
/// For an aggregate whose states can be merged, without DISTINCT.
std::unique_ptr<CallEvaluator> make_merging_evaluator(const WindowCall& call,
                                                      const SortedShape& shape);
/// For any aggregate.
std::unique_ptr<CallEvaluator> make_sliding_evaluator(const WindowCall& call,
                                                      const SortedShape& shape);

}  // namespace frun
