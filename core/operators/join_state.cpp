#include "core/operators/join_state.hpp"

#include <utility>

#include "core/data/column_list.hpp"

namespace frun {
namespace {

std::vector<size_t> key_columns_of(const Node& join, size_t port) {
  std::vector<size_t> columns;
  for (const JoinKey& key : std::get<JoinNode>(join.op).keys) {
    columns.push_back(port == 0 ? key.left : key.right);
  }
  return columns;
}

bool is_preserved(JoinKind kind, size_t port) {
  return kind == JoinKind::Full || kind == (port == 0 ? JoinKind::Left : JoinKind::Right);
}

Schema stored_schema(const Node& input, std::span<const size_t> values) {
  Schema schema = project_schema(input.schema, values);
  if (!input.properties.append_only)
    schema.push_back({.type = {TypeId::Integer}, .nullable = false});
  return schema;
}

}  // namespace

JoinSide::JoinSide(const Node& join, size_t port)
    : keys(key_columns_of(join, port)),
      values(other_columns(join.inputs[port]->schema.size(), keys)),
      append_only(join.inputs[port]->properties.append_only),
      preserved(is_preserved(std::get<JoinNode>(join.op).kind, port)),
      layout(stored_schema(*join.inputs[port], values)) {}

JoinState::JoinState(const RowLayout& key_layout, const std::array<JoinSide, 2>& sides)
    : sides_(&sides),
      keys_(key_layout, {sizeof(JoinChains)}),
      rows_{empty_rows(0), empty_rows(1)} {}

RowTable JoinState::empty_rows(size_t port) const {
  const JoinSide& side = (*sides_)[port];
  return {side.layout, {sizeof(JoinRow) + (side.preserved ? sizeof(int64_t) : 0)}};
}

void JoinState::begin_step() {
  keys_.heap().reclaim();
  for (RowTable& rows : rows_) rows.heap().reclaim();
}

void JoinState::store(size_t port, const Batch& batch, const Lookup& keys, const int64_t* matches) {
  const JoinSide& side = (*sides_)[port];
  std::vector<Column> columns = batch.project(side.values).columns;
  Lookup stored;
  if (side.append_only) {
    rows_[port].append(columns, batch.size, stored);
  } else {
    ColumnBuilder key_ids(Physical::Int64, batch.size);
    std::copy_n(keys.ids.begin(), batch.size, key_ids.values<int64_t>());
    columns.push_back(key_ids.finish(batch.size));
    rows_[port].find_or_insert(columns, batch.size, stored);
  }

  stored.inserted.for_each([&](size_t i) {
    RowId& head = keys.payload<JoinChains>(i).heads[port];
    auto& added = stored.payload<JoinRow>(i);
    added.next = head;
    if (!side.append_only && head != kNoRow) row(port, head).previous = stored.ids[i];
    if (side.preserved) added.matches() = matches[i];
    head = stored.ids[i];
  });
  const ColumnView<int64_t> weights = batch.weights.view<int64_t>();
  for (size_t i = 0; i < batch.size; ++i) stored.payload<JoinRow>(i).weight += weights[i];
  if (side.append_only) return;

  for (size_t i = 0; i < batch.size; ++i) {
    const auto& changed = stored.payload<JoinRow>(i);
    if (changed.weight != 0 || !rows_[port].erase(stored.ids[i])) continue;
    auto& chains = keys.payload<JoinChains>(i);
    unlink(port, changed, chains);
    if (chains.heads[0] == kNoRow && chains.heads[1] == kNoRow) keys_.erase(keys.ids[i]);
  }
}

void JoinState::forget(size_t port) {
  if (!std::exchange(forgotten_[port], true)) rows_[port] = empty_rows(port);
}

void JoinState::unlink(size_t port, const JoinRow& removed, JoinChains& chains) {
  (removed.previous == kNoRow ? chains.heads[port] : row(port, removed.previous).next) =
      removed.next;
  if (removed.next != kNoRow) row(port, removed.next).previous = removed.previous;
}

}  // namespace frun
