#pragma once

#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "core/data/batch.hpp"
#include "core/functions/aggregates/aggregate_function.hpp"
#include "core/functions/expr.hpp"
#include "core/functions/windows/window_function.hpp"
#include "core/plan/time/time_node.hpp"

// The relational algebra. Columns are numbered by position in a node's input.

namespace frun {

struct Node;
using NodePtr = std::shared_ptr<const Node>;

/// The given columns of `Program::tables[table]`. No input.
struct ScanNode {
  size_t table = 0;
  std::vector<size_t> columns;
  /// A guess at how many rows the table will hold, or 0 for none. It only steers the optimizer.
  double expected_rows = 0;
};

/// Constant rows, inserted by the first step. No input.
struct ValuesNode {
  std::vector<WeightedRow> rows;
};

/// The rows on which every conjunct is TRUE.
struct FilterNode {
  std::vector<ExprPtr> conjuncts;
};

struct ProjectNode {
  std::vector<ExprPtr> exprs;
};

enum class JoinKind : uint8_t { Inner, Left, Right, Full };

/// Whether the join puts out unmatched rows of its left (0) or right (1) input, padded with NULLs.
constexpr bool preserves(JoinKind kind, size_t side) {
  return kind == JoinKind::Full || kind == (side == 0 ? JoinKind::Left : JoinKind::Right);
}

/// A pair of columns, one of each input, that must be equal. Equal values of the two have the
/// same physical form.
struct JoinKey {
  size_t left = 0;
  size_t right = 0;
  bool nulls_match = false;

  bool operator==(const JoinKey&) const = default;
};

/// Two inputs. `conjuncts` and `columns` number the left input's columns, then the right's.
struct JoinNode {
  JoinKind kind = JoinKind::Inner;
  /// Empty as bound; the optimizer moves equalities here.
  std::vector<JoinKey> keys;
  /// The rest of the join condition.
  std::vector<ExprPtr> conjuncts;
  /// What the join puts out. All columns, as bound.
  std::vector<size_t> columns;
};

/// Puts out its input, and stores it once for the joins that read it, whose keys are `keys` in that
/// order. None of them preserves it, matches NULLs, or reads another. Made by the last pass.
struct JoinIndexNode {
  std::vector<size_t> keys;
};

struct AggregateCall {
  AggregateFunction function;
  std::vector<size_t> args;
  /// A BOOLEAN column; only rows where it is TRUE count.
  std::optional<size_t> filter;
  /// The optimizer rewrites these away.
  bool distinct = false;
  Span span;
};

/// Puts out the keys, then the calls. With no keys it always holds exactly one row.
struct AggregateNode {
  std::vector<size_t> keys;
  std::vector<AggregateCall> calls;
  /// Within an `iterated` recursion: the last column, in and out, is the iteration.
  bool iterated = false;
};

/// UNION ALL of any number of inputs, whose columns have the same types.
struct UnionNode {};

enum class SetKind : uint8_t { Distinct, Intersect, IntersectAll, Except, ExceptAll };

/// Counts whole rows. Distinct has one input, and the others two with the same column types.
struct SetNode {
  SetKind kind = SetKind::Distinct;
  /// See `make_domain`.
  bool is_domain = false;
};

struct SortKey {
  size_t column = 0;
  bool descending = false;
  bool nulls_first = false;

  bool operator==(const SortKey&) const = default;
};

/// PARTITION BY and ORDER BY. NULLs are equal in both. Rows that agree in both are peers; where
/// their order matters, it is decided by their other columns, so never by when they arrived.
struct WindowOrder {
  std::vector<size_t> partition;
  std::vector<SortKey> order;

  bool operator==(const WindowOrder&) const = default;
};

/// Puts out each input row, followed by the calls.
struct WindowNode {
  WindowOrder window;
  std::vector<WindowCall> calls;
};

/// The rows whose rank r in their partition has `offset` < r <= `offset` + `limit`.
struct TopNNode {
  WindowOrder window;
  /// None for all rows after the offset.
  std::optional<uint64_t> limit;
  uint64_t offset = 0;
  /// RowNumber, Rank or DenseRank.
  WindowKind ranking = WindowKind::RowNumber;
  /// Puts out r, a BIGINT, after the input's columns.
  bool with_rank = false;
};

/// Puts out an input row once for each element of its ARRAY or MAP in `column`, followed by the
/// element (for a map, the key and the value), and perhaps by its position. Stores nothing.
struct UnnestNode {
  size_t column = 0;
  /// One field for an array, two for a map.
  Schema element;
  /// The position is an INTEGER that counts from 1.
  bool with_ordinality = false;
  /// A row whose collection is empty or NULL is put out once, padded with NULLs.
  bool keeps_empty = false;
};

/// Exactly one row: the given columns of the current row of an enclosing query. No input. It exists
/// only within the binder, until `make_dependent_join` (decorrelate/dependent_join.hpp) removes it.
struct OuterRowNode {
  size_t query = 0;
  std::vector<size_t> columns;
};

/// The rows that the RecursionNode with this id has so far. No input.
struct FeedbackNode {
  size_t recursion = 0;
};

/// The limit of X(i + 1) = input(X(i)), where X(0) is empty and the input reads X through
/// FeedbackNodes. Nodes that depend on those form its loop, and nothing else reads them. Loops do
/// not nest.
struct RecursionNode {
  size_t id = 0;
  Span name;
  /// The input has no duplicates.
  bool distinct = false;
  /// Set late in the optimizer: each node of the loop has one more column, the iteration
  /// from which a row counts.
  bool iterated = false;
};

/// Moves rows between replicas, and from one stage of the plan to a later one. See
/// replicas/distribute.hpp.
struct RepartitionNode {
  enum class Route : uint8_t {
    ByKey,      ///< To the replica that owns their `keys`; with none, to the first.
    ToAll,      ///< To every replica.
    Stay,       ///< They only wait for the later stage.
    FirstOnly,  ///< They stay in their stage, and all replicas but the first drop them.
  };

  Route route = Route::ByKey;
  std::vector<size_t> keys;
  size_t from_stage = 0;
  size_t to_stage = 0;
  /// Its only reader groups by `keys`, and also takes partial states of groups in place of rows.
  bool combines = false;
};

/// What is known of a node's rows, whatever the input.
struct NodeProperties {
  /// No row is ever deleted, not even in passing within a step.
  bool append_only = false;
  /// Sets of columns in which no two rows agree; an empty set means at most one row.
  std::vector<std::vector<size_t>> unique_keys;
  /// It is in the loop of a recursion.
  bool in_loop = false;
  /// The `query` of each OuterRowNode below it, in ascending order. The other properties then hold
  /// for each choice of those rows.
  std::vector<size_t> outer_queries;
};

/// An immutable step of a query. Nodes form a graph without cycles, and may be shared.
struct Node {
  using Op = std::variant<ScanNode, ValuesNode, FilterNode, ProjectNode, JoinNode, AggregateNode,
                          UnionNode, SetNode, WindowNode, TopNNode, UnnestNode, OuterRowNode,
                          FeedbackNode, RecursionNode, TimeNode, JoinIndexNode, RepartitionNode>;

  Op op;
  std::vector<NodePtr> inputs;
  /// A column that is not `nullable` never holds NULL; state relies on that.
  Schema schema;
  /// Those of tables are known only to the optimizer.
  NodeProperties properties;
};

}  // namespace frun
