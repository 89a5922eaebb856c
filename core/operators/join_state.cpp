#include "core/operators/join_state.hpp"

#include <algorithm>
#include <utility>

#include "core/data/column_list.hpp"

namespace frun {
namespace {

/// The payload of a key: the first of each side's rows that have it.
using ChainHeads = std::array<RowId, 2>;

std::vector<size_t> key_columns_of(const Node& join, size_t port) {
  std::vector<size_t> columns;
  for (const JoinKey& key : std::get<JoinNode>(join.op).keys) {
    columns.push_back(port == 0 ? key.left : key.right);
  }
  return columns;
}

}  // namespace

JoinSide::JoinSide(const Node& join, size_t port)
    : JoinSide(*join.inputs[port], key_columns_of(join, port),
               preserves(std::get<JoinNode>(join.op).kind, port)) {}

JoinSide::JoinSide(const Node& input, std::vector<size_t> key_columns, bool is_preserved)
    : keys(std::move(key_columns)),
      values(other_columns(input.schema.size(), keys)),
      preserved(is_preserved),
      shape(project_schema(input.schema, values), input.properties.append_only, preserved) {}

size_t JoinSide::listed_position(size_t column) const {
  return std::ranges::count(keys, column) != 0 ? position_of(column, keys)
                                               : keys.size() + position_of(column, values);
}

JoinState::JoinState(const RowLayout& key_layout, const std::array<JoinSide, 2>& sides)
    : sides_(&sides),
      keys_(key_layout, {sizeof(ChainHeads), alignof(ChainHeads)}),
      rows_{empty_rows(0), empty_rows(1)} {}

RowChains JoinState::empty_rows(size_t port) const {
  return {(*sides_)[port].shape, port * sizeof(RowId)};
}

void JoinState::reclaim(uint64_t step) {
  keys_.heap().reclaim(step);
  for (RowChains& rows : rows_) rows.reclaim(step);
}

void JoinState::store(size_t port, const Batch& batch, const Lookup& keys, const int64_t* matches) {
  const JoinSide& side = (*sides_)[port];
  rows_[port].apply(batch.project(side.values), keys, matches);
  if (!side.shape.append_only) keys_.erase_zeroed<ChainHeads>(keys);
}

void JoinState::forget(size_t port) {
  if (!std::exchange(forgotten_[port], true)) rows_[port] = empty_rows(port);
}

size_t JoinState::sweep(size_t port, size_t column, Tick bound) {
  if (forgotten_[port]) return 0;
  const JoinSide& side = (*sides_)[port];
  const size_t listed = side.listed_position(column);
  const bool is_key = listed < side.keys.size();
  const size_t field = is_key ? listed : listed - side.keys.size();
  RowChains& rows = rows_[port];
  size_t kept = 0;
  keys_.erase_if([&](RowId id) {
    std::byte* key = keys_.entry(id);
    if (!is_key) {
      kept += rows.sweep(key, [&](const std::byte* row) { return rows.tick(field, row) < bound; });
    } else if (keys_.key_tick(field, key) < bound) {
      rows.sweep(key, [](const std::byte* /*row*/) { return true; });
    }
    return rows.head(key) == kNoRow &&
           (forgotten_[1 - port] || rows_[1 - port].head(key) == kNoRow);
  });
  return kept + keys_.scan_cost();
}

void JoinState::save(size_t port, StateWriter write) const {
  if (!forgotten_[port]) rows_[port].list(keys_, [&](const Batch& rows) { write(port, rows); });
}

void JoinState::restore(size_t port, const Batch& rows) {
  Lookup keys;
  rows_[port].add_listed(rows, keys_, keys);
}

}  // namespace frun
