#include <algorithm>
#include <map>
#include <tuple>

#include "core/plan/build.hpp"
#include "core/plan/rewrite/estimates.hpp"
#include "core/plan/rewrite/expressions.hpp"
#include "core/plan/rewrite/passes.hpp"
#include "core/plan/rewrite/traverse.hpp"

namespace frun {
namespace {

/// Reading an index costs a join one more probe for each row, which a small input is not worth.
constexpr double kMinIndexedRows = 10'000;

/// An input of a join, as some columns of its source: a table, or else a node.
struct IndexReader {
  const Node* join;
  size_t side;
  /// Null for a table.
  NodePtr source;
  /// For each of the input's columns: its number in the source.
  std::vector<size_t> columns;

  IndexReader(const Node& node, size_t side) : join(&node), side(side) {
    const NodePtr& input = node.inputs[side];
    const auto selected = selected_columns(*input);
    if (const auto* scan = std::get_if<ScanNode>(&input->op)) {
      columns = scan->columns;
    } else {
      source = selected ? input->inputs[0] : input;
      columns = selected.value_or(first_columns(input->schema.size()));
    }
  }

  const Node& input() const { return *join->inputs[side]; }
  size_t table() const { return source ? 0 : std::get<ScanNode>(input().op).table; }
  size_t source_column(const JoinKey& key) const {
    return columns[side == 0 ? key.left : key.right];
  }

  /// The join's keys, in the order of their columns in the source.
  std::vector<JoinKey> sorted_keys() const {
    std::vector<JoinKey> keys = std::get<JoinNode>(join->op).keys;
    std::ranges::stable_sort(keys, {}, [&](const JoinKey& key) { return source_column(key); });
    return keys;
  }

  std::vector<size_t> key_columns() const {
    std::vector<size_t> keys;
    for (const JoinKey& key : sorted_keys()) keys.push_back(source_column(key));
    return keys;
  }
};

/// Readers of one source by the same keys.
struct SharedIndex {
  std::vector<IndexReader> readers;
  /// The source's columns that any of them reads, in ascending order.
  std::vector<size_t> columns;
  /// Made for the first reader.
  NodePtr node;
};

bool can_read_index(const Node& node, size_t side, Estimates& estimates) {
  const auto* join = std::get_if<JoinNode>(&node.op);
  if (!join || join->keys.empty() || preserves(join->kind, side)) return false;
  if (std::ranges::any_of(join->keys, &JoinKey::nulls_match)) return false;
  if (node.inputs[side]->properties.in_loop) return false;
  const std::optional<Estimate>& estimate = estimates.of(node.inputs[side]);
  return !estimate || estimate->rows >= kMinIndexedRows;
}

/// Every index that a join could read, those with the most readers first.
std::vector<SharedIndex> possible_indexes(const std::vector<NodePtr>& nodes) {
  Estimates estimates;
  std::vector<SharedIndex> indexes;
  std::map<std::tuple<NodePtr, size_t, std::vector<size_t>>, size_t> numbers;
  for (const NodePtr& node : nodes) {
    for (const size_t side : {0, 1}) {
      if (!can_read_index(*node, side, estimates)) continue;
      IndexReader reader(*node, side);
      const auto [entry, is_new] = numbers.try_emplace(
          {reader.source, reader.table(), reader.key_columns()}, indexes.size());
      if (is_new) indexes.emplace_back();
      std::vector<IndexReader>& readers = indexes[entry->second].readers;
      if (readers.empty() || readers.back().join != node.get())
        readers.push_back(std::move(reader));
    }
  }
  std::ranges::stable_sort(indexes, std::greater(),
                           [](const SharedIndex& index) { return index.readers.size(); });
  return indexes;
}

/// Gives a join at most one index, and an index at least two joins.
std::vector<SharedIndex> choose_indexes(const std::vector<NodePtr>& nodes) {
  std::vector<SharedIndex> chosen;
  NodeSet served;
  for (SharedIndex& index : possible_indexes(nodes)) {
    std::erase_if(index.readers,
                  [&](const IndexReader& reader) { return served.contains(reader.join); });
    if (index.readers.size() < 2) continue;
    for (const IndexReader& reader : index.readers) {
      served.insert(reader.join);
      std::ranges::copy(reader.columns, std::back_inserter(index.columns));
    }
    index.columns = sorted_set(std::move(index.columns));
    chosen.push_back(std::move(index));
  }
  return chosen;
}

/// One scan for all the readers of a table.
NodePtr merged_scan(const SharedIndex& index) {
  const Node& first = index.readers[0].input();
  Schema schema(index.columns.back() + 1);
  NodeProperties properties{first.properties.append_only};
  for (const IndexReader& reader : index.readers) {
    for (size_t i = 0; i < reader.columns.size(); ++i) {
      schema[reader.columns[i]] = reader.input().schema[i];
    }
    for (const std::vector<size_t>& key : reader.input().properties.unique_keys) {
      properties.unique_keys.push_back(pick(reader.columns, key));
    }
  }
  const auto& scan = std::get<ScanNode>(first.op);
  return narrow_scan(*make_scan(scan.table, schema, std::move(properties), scan.expected_rows),
                     index.columns);
}

/// The reader's join over `inputs`, with the index in the place of one of them.
NodePtr join_with_index(const IndexReader& reader, const SharedIndex& index,
                        std::vector<NodePtr> inputs) {
  const size_t old_left_width = inputs[0]->schema.size();
  inputs[reader.side] = index.node;
  const auto within = [&](size_t side, size_t column) {
    return side == reader.side ? position_of(reader.columns[column], index.columns) : column;
  };
  const auto renumber = [&](size_t column) {
    return column < old_left_width ? within(0, column)
                                   : inputs[0]->schema.size() + within(1, column - old_left_width);
  };
  JoinNode join = std::get<JoinNode>(reader.join->op);
  join.keys = reader.sorted_keys();
  for (JoinKey& key : join.keys) key = {within(0, key.left), within(1, key.right)};
  for (size_t& column : join.columns) column = renumber(column);
  const Schema both = join_input_schema(*inputs[0], *inputs[1]);
  for (ExprPtr& conjunct : join.conjuncts) conjunct = renumber_columns(conjunct, both, renumber);
  return make_join(std::move(join), inputs[0], inputs[1]);
}

}  // namespace

Roots share_join_inputs(const Roots& roots, const NodeTest& eligible) {
  const std::vector<NodePtr> nodes = topological_order(roots);
  std::vector<NodePtr> candidates = nodes;
  std::erase_if(candidates, [&](const NodePtr& node) { return !eligible(*node); });
  std::vector<SharedIndex> indexes = choose_indexes(candidates);
  std::unordered_map<const Node*, std::pair<SharedIndex*, const IndexReader*>> reads;
  for (SharedIndex& index : indexes) {
    for (const IndexReader& reader : index.readers) reads[reader.join] = {&index, &reader};
  }

  Replacements done;
  for (const NodePtr& node : nodes) {
    const auto read = reads.find(node.get());
    if (read == reads.end()) {
      done[node] = with_inputs(node, done.of(node->inputs));
      continue;
    }
    const auto [index, reader] = read->second;
    if (!index->node) {
      std::vector<size_t> keys = reader->key_columns();
      for (size_t& key : keys) key = position_of(key, index->columns);
      index->node =
          make_join_index(reader->source ? select_columns(done[reader->source], index->columns)
                                         : merged_scan(*index),
                          std::move(keys));
    }
    done[node] = join_with_index(*reader, *index, done.of(node->inputs));
  }
  return done.of(roots);
}

}  // namespace frun
