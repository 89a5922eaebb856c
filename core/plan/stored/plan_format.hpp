#pragma once

#include "core/plan/plan.hpp"
#include "core/plan/stored/statements.hpp"

// A stored plan is a JSON object with a "version", "ordered", and lists of "statements", "tables",
// "views" and "nodes", and of the "types" and "exprs"
// that the others refer to by position. This file names every member and every enumerator that it
// has. A later release may add names, since a missing member keeps its default, but must still read
// these.

namespace frun::stored {

inline constexpr uint64_t kPlanVersion = 1;

struct TableEntry {
  std::string name;
  TablePlan plan;
};

struct ViewEntry {
  std::string name;
  /// A place among the nodes.
  size_t root = 0;
  std::vector<size_t> key;
  bool is_stored = false;
};

/// A scan's table is a place among the stored tables.
struct NodeEntry {
  size_t id = 0;
  /// Places among the nodes, all earlier.
  std::vector<size_t> inputs;
  Node node;
};

struct TypeEntry {
  DataType scalar;
  Schema fields;
  std::string name;
};

/// What decides which aggregate function a call is. Its expressions are constants, or stand-ins.
struct AggregateEntry {
  std::string name;
  AggregateRequest request;
};

template <class T>
struct Named {
  T value;
  std::string_view name;
};

#define FRUN_NAMES(Enum, ...)                                 \
  inline std::span<const Named<Enum>> names_of(const Enum&) { \
    using enum Enum;                                          \
    static constexpr Named<Enum> kNames[] = {__VA_ARGS__};    \
    return kNames;                                            \
  }

// clang-format off
FRUN_NAMES(TypeId, {Null, "null"}, {Boolean, "boolean"}, {TinyInt, "tinyint"},
           {SmallInt, "smallint"}, {Integer, "integer"}, {BigInt, "bigint"}, {UTinyInt, "utinyint"},
           {USmallInt, "usmallint"}, {UInteger, "uinteger"}, {UBigInt, "ubigint"},
           {Decimal, "decimal"}, {Real, "real"}, {Double, "double"}, {Char, "char"},
           {Varchar, "varchar"}, {Binary, "binary"}, {Varbinary, "varbinary"}, {Date, "date"},
           {Time, "time"}, {Timestamp, "timestamp"}, {ShortInterval, "short_interval"},
           {LongInterval, "long_interval"}, {TimestampTz, "timestamptz"}, {Uuid, "uuid"},
           {Array, "array"}, {Map, "map"}, {Row, "row"}, {Variant, "variant"})
FRUN_NAMES(IntervalUnit, {Year, "year"}, {Month, "month"}, {Day, "day"}, {Hour, "hour"},
           {Minute, "minute"}, {Second, "second"})
FRUN_NAMES(ExprKind, {Column, "column"}, {Constant, "constant"}, {Call, "call"}, {And, "and"},
           {Or, "or"}, {Case, "case"}, {Coalesce, "coalesce"})
FRUN_NAMES(JoinKind, {Inner, "inner"}, {Left, "left"}, {Right, "right"}, {Full, "full"})
FRUN_NAMES(SetKind, {Distinct, "distinct"}, {Intersect, "intersect"},
           {IntersectAll, "intersect_all"}, {Except, "except"}, {ExceptAll, "except_all"})
FRUN_NAMES(WindowKind, {RowNumber, "row_number"}, {Rank, "rank"}, {DenseRank, "dense_rank"},
           {Ntile, "ntile"}, {PercentRank, "percent_rank"}, {CumeDist, "cume_dist"}, {Lag, "lag"},
           {Lead, "lead"}, {FirstValue, "first_value"}, {LastValue, "last_value"},
           {NthValue, "nth_value"}, {Aggregate, "aggregate"})
FRUN_NAMES(FrameUnit, {Rows, "rows"}, {Range, "range"}, {Groups, "groups"})
FRUN_NAMES(FrameExclusion, {None, "none"}, {CurrentRow, "current_row"}, {Group, "group"},
           {Ties, "ties"})
FRUN_NAMES(TableState, {None, "none"}, {Keyed, "keyed"}, {DeleteCounts, "delete_counts"})
FRUN_NAMES(RepartitionNode::Route, {ByKey, "by_key"}, {ToAll, "to_all"}, {Stay, "stay"},
           {FirstOnly, "first_only"})
FRUN_NAMES(TableSpread, {AsRead, "as_read"}, {Repartitioned, "repartitioned"}, {Global, "global"})
FRUN_NAMES(Definition::Kind, {Table, "table"}, {View, "view"}, {Type, "type"},
           {Function, "function"}, {Lateness, "lateness"}, {Declaration, "declaration"})

#undef FRUN_NAMES

// `members(x, each)` calls `each(name, member, name, member, ...)`. An alternative of a variant
// also has a `tag_of`.
#define FRUN_MEMBERS(Type, ...) \
  void members([[maybe_unused]] Type& x, auto&& each) { each(__VA_ARGS__); }
#define FRUN_ALTERNATIVE(Type, tag, ...)                     \
  inline std::string_view tag_of(const Type&) { return tag; } \
  FRUN_MEMBERS(Type, __VA_ARGS__)

FRUN_MEMBERS(StoredStatement, "kind", x.kind, "name", x.name, "tokens", x.tokens,
             "settings", x.settings)
FRUN_MEMBERS(StoredSpan, "statement", x.statement, "first", x.first_token, "last", x.last_token)
FRUN_MEMBERS(TableEntry, "name", x.name, "append_only", x.plan.append_only, "state", x.plan.state,
             "columns", x.plan.columns, "read", x.plan.is_read, "lanes", x.plan.has_lanes,
             "stored", x.plan.is_stored, "spread", x.plan.spread)
FRUN_MEMBERS(ViewEntry, "name", x.name, "root", x.root, "key", x.key, "stored", x.is_stored)
FRUN_MEMBERS(NodeEntry, "id", x.id, "inputs", x.inputs, "op", x.node.op, "schema", x.node.schema,
             "append_only", x.node.properties.append_only,
             "unique_keys", x.node.properties.unique_keys, "in_loop", x.node.properties.in_loop)
FRUN_MEMBERS(TypeEntry, "id", x.scalar.id, "precision", x.scalar.precision, "scale", x.scalar.scale,
             "first_unit", x.scalar.first_unit, "last_unit", x.scalar.last_unit, "fields", x.fields,
             "name", x.name)
FRUN_MEMBERS(Field, "name", x.name, "type", x.type, "nullable", x.nullable, "quoted", x.quoted)
FRUN_MEMBERS(Expr, "kind", x.kind, "type", x.type, "nullable", x.nullable, "args", x.args,
             "column", x.column, "value", x.value, "name", x.name, "lambda", x.lambda,
             "standalone", x.standalone, "subject", x.subject, "span", x.span)
FRUN_MEMBERS(WeightedRow, "values", x.values, "weight", x.weight)
FRUN_MEMBERS(AggregateEntry, "name", x.name, "args", x.request.args, "order", x.request.order_by,
             "distinct", x.request.distinct, "ignore_nulls", x.request.ignore_nulls)
FRUN_MEMBERS(AggregateRequest::Order, "key", x.key, "descending", x.descending,
             "nulls_first", x.nulls_first)
FRUN_MEMBERS(AggregateCall, "function", x.function, "args", x.args, "filter", x.filter,
             "span", x.span)
FRUN_MEMBERS(JoinKey, "left", x.left, "right", x.right, "nulls_match", x.nulls_match)
FRUN_MEMBERS(SortKey, "column", x.column, "descending", x.descending, "nulls_first", x.nulls_first)
FRUN_MEMBERS(WindowOrder, "partition", x.partition, "order", x.order)
FRUN_MEMBERS(FrameBound, "unbounded", x.unbounded, "offset", x.offset,
             "float_offset", x.float_offset)
FRUN_MEMBERS(Frame, "unit", x.unit, "start", x.start, "end", x.end, "exclusion", x.exclusion)
FRUN_MEMBERS(WindowCall, "kind", x.kind, "name", x.name, "type", x.type, "nullable", x.nullable,
             "args", x.args, "number", x.number, "ignore_nulls", x.ignore_nulls, "frame", x.frame,
             "aggregate", x.aggregate, "filter", x.filter, "distinct", x.distinct, "span", x.span)

FRUN_ALTERNATIVE(ScanNode, "scan", "table", x.table, "columns", x.columns)
FRUN_ALTERNATIVE(ValuesNode, "values", "rows", x.rows)
FRUN_ALTERNATIVE(FilterNode, "filter", "conjuncts", x.conjuncts)
FRUN_ALTERNATIVE(ProjectNode, "project", "exprs", x.exprs)
FRUN_ALTERNATIVE(JoinNode, "join", "kind", x.kind, "keys", x.keys, "conjuncts", x.conjuncts,
                 "columns", x.columns)
FRUN_ALTERNATIVE(JoinIndexNode, "join_index", "keys", x.keys)
FRUN_ALTERNATIVE(RepartitionNode, "repartition", "route", x.route, "keys", x.keys,
                 "from", x.from_stage, "to", x.to_stage, "combines", x.combines)
FRUN_ALTERNATIVE(AggregateNode, "aggregate", "keys", x.keys, "calls", x.calls,
                 "iterated", x.iterated)
FRUN_ALTERNATIVE(UnionNode, "union", )
FRUN_ALTERNATIVE(SetNode, "set", "kind", x.kind)
FRUN_ALTERNATIVE(WindowNode, "window", "window", x.window, "calls", x.calls)
FRUN_ALTERNATIVE(TopNNode, "top_n", "window", x.window, "limit", x.limit, "offset", x.offset,
                 "ranking", x.ranking, "with_rank", x.with_rank)
FRUN_ALTERNATIVE(UnnestNode, "unnest", "column", x.column, "element", x.element,
                 "with_ordinality", x.with_ordinality, "keeps_empty", x.keeps_empty)
FRUN_ALTERNATIVE(OuterRowNode, "outer_row", )
FRUN_ALTERNATIVE(FeedbackNode, "feedback", "recursion", x.recursion)
FRUN_ALTERNATIVE(RecursionNode, "recursion", "id", x.id, "name", x.name, "distinct", x.distinct,
                 "iterated", x.iterated)
FRUN_ALTERNATIVE(TimeNode, "time", "op", x.op, "column", x.column, "keys", x.keys)
FRUN_ALTERNATIVE(TimeNode::Hop, "hop", "slide", x.slide, "size", x.size, "offset", x.offset)
FRUN_ALTERNATIVE(TimeNode::Session, "session", "gap", x.gap, "of_slices", x.of_slices)
FRUN_ALTERNATIVE(TimeNode::DropLate, "drop_late", "amount", x.lateness.amount,
                 "text", x.lateness.text, "view", x.view, "names", x.names)
FRUN_ALTERNATIVE(TimeNode::Final, "final", "view", x.view, "span", x.span)
FRUN_ALTERNATIVE(TimeNode::BeforeClock, "before_clock", "bound", x.bound, "inclusive", x.inclusive)
FRUN_ALTERNATIVE(TimeNode::Clock, "clock", )
// clang-format on

#undef FRUN_ALTERNATIVE
#undef FRUN_MEMBERS

}  // namespace frun::stored
