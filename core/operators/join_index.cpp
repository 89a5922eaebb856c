#include "core/operators/join_index.hpp"

namespace frun {
namespace {

/// Joins look for narrow integers with wider ones.
Schema index_key_schema(const Node& node) {
  Schema schema;
  for (const size_t key : std::get<JoinIndexNode>(node.op).keys) {
    const DataType& type = node.schema[key].type;
    const bool widens = type.is_integer() && type.physical() == Physical::Int64;
    schema.push_back({.type = widens ? DataType{TypeId::BigInt} : type, .nullable = false});
  }
  return schema;
}

JoinSide indexed_side(const Node& node) {
  return {node, std::get<JoinIndexNode>(node.op).keys, false};
}

}  // namespace

JoinIndex::JoinIndex(const Node& node, size_t partitions)
    : sides_{indexed_side(node), indexed_side(node)},
      key_layout_(index_key_schema(node)),
      input_(partitions) {
  for (size_t i = 0; i < partitions; ++i) partitions_.emplace_back(key_layout_, sides_);
}

void JoinIndex::push(size_t /*port*/, const Batch& batch, const Task& task) {
  RowMask matchable = RowMask::first(batch.size);
  for (const size_t key : sides_[0].keys) matchable &= batch.columns[key].valid();
  if (readers_ == 0) return emit(batch.select(matchable), task);
  input_.send(batch.select(matchable), sides_[0].keys, task);
}

Operator::Work JoinIndex::plan_round(size_t /*round*/) {
  if (readers_ == 0) partitions_.clear();
  return input_.work();
}

void JoinIndex::run(size_t /*round*/, size_t partition, const Task& task) {
  JoinState& state = partitions_[partition];
  state.reclaim(task.step);
  Lookup keys;
  for (const auto& [order, batch] : input_.take(partition)) {
    state.keys().find_or_insert(batch.project(sides_[0].keys).columns, batch.size, keys);
    state.store(0, batch, keys, nullptr);
    emit(batch, task);
  }
}

void JoinIndex::save(StateWriter write) const {
  for (const JoinState& state : partitions_) state.save(0, write);
}

void JoinIndex::restore(size_t /*part*/, size_t partition, const Batch& rows) {
  partitions_[partition].restore(0, rows);
}

}  // namespace frun
