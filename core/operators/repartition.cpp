#include "core/operators/repartition.hpp"

#include <xxhash.h>

#include <array>

#include "core/data/column_list.hpp"
#include "core/data/packed_batch.hpp"
#include "core/operators/aggregate.hpp"

namespace frun {
namespace {

/// The finalizer of SplitMix64.
uint64_t mix_owner_hash(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) + 0x9e3779b97f4a7c15;
  hash = (hash ^ hash >> 30) * 0xbf58476d1ce4e5b9;
  hash = (hash ^ hash >> 27) * 0x94d049bb133111eb;
  return hash ^ hash >> 31;
}

template <class T>
uint64_t owner_word(const T& value) {
  if constexpr (std::is_same_v<T, StringRef>) {
    return XXH3_64bits(value.view().data(), value.size());
  } else if constexpr (std::is_same_v<T, int128>) {
    return mix_owner_hash(static_cast<uint64_t>(value >> 64), 0) ^ static_cast<uint64_t>(value);
  } else if constexpr (std::is_same_v<T, double>) {
    return std::bit_cast<uint64_t>(value);
  } else {
    return static_cast<uint64_t>(value);
  }
}

/// Not by the workers' hash, which may change, and must still spread one replica's keys evenly.
void send_to_owners(Exchange& exchange, const Batch& batch, std::span<const size_t> keys,
                    const Task& task) {
  if (exchange.partitions() == 1) return exchange.send(batch, {}, task);
  std::array<uint64_t, kBatchRows> hashes{};
  for (const size_t key : keys) {
    with_physical(batch.columns[key].physical(), [&]<class T>() {
      const ColumnView<T> values = batch.columns[key].view<T>();
      for (size_t row = 0; row < batch.size; ++row) {
        hashes[row] = mix_owner_hash(hashes[row], owner_word(values[row]));
      }
    });
  }
  exchange.send_by_hashes(batch, hashes, task);
}

using RowParcels = std::span<const Mailbox<Batch>::Parcel>;

/// `pick` gives a batch's part of the column.
Column joined_column(RowParcels parcels, size_t size, const auto& pick) {
  ColumnBuilder joined(pick(parcels[0].item).physical(), size);
  size_t start = 0;
  for (const auto& [order, batch] : parcels) {
    const Column& column = pick(batch);
    joined.borrow(column);
    with_physical(column.physical(), [&, rows = batch.size]<class T>() {
      const ColumnView<T> values = column.view<T>();
      for (size_t row = 0; row < rows; ++row) joined.values<T>()[start + row] = values[row];
    });
    for (size_t row = 0; column.may_have_nulls() && row < batch.size; ++row) {
      if (column.is_null(row)) joined.set_null(start + row);
    }
    start += batch.size;
  }
  return joined.finish(size);
}

Batch joined_batch(RowParcels parcels, size_t size) {
  if (parcels.size() == 1) return parcels[0].item;
  Batch joined{size};
  for (size_t i = 0; i < parcels[0].item.columns.size(); ++i) {
    joined.columns.push_back(joined_column(
        parcels, size, [i](const Batch& batch) -> const Column& { return batch.columns[i]; }));
  }
  joined.weights = joined_column(parcels, size,
                                 [](const Batch& batch) -> const Column& { return batch.weights; });
  return joined;
}

/// With many replicas, each gets only a few rows of a batch, so neighbours are packed together.
void pack_blocks(RowParcels parcels, absl::FunctionRef<uint8_t(size_t order)> traits_of,
                 std::vector<std::string>& blocks) {
  Packer block;
  while (!parcels.empty()) {
    const uint8_t traits = traits_of(parcels[0].order);
    size_t count = 0;
    size_t rows = 0;
    while (count < parcels.size() && rows + parcels[count].item.size <= kBatchRows &&
           traits_of(parcels[count].order) == traits) {
      rows += parcels[count++].item.size;
    }
    block.clear();
    block.put(traits);
    pack_batch(joined_batch(parcels.first(count), rows), block);
    blocks.emplace_back(block.bytes());
    parcels = parcels.subspan(count);
  }
}

}  // namespace

RowBlock RowBlock::unpack(std::string bytes) {
  const auto memory = std::make_shared<const std::string>(std::move(bytes));
  Unpacker in(*memory);
  return {in.take<uint8_t>(), unpack_batch(in.rest(), memory)};
}

Repartition::Repartition(Shape shape)
    : shape_(std::move(shape)),
      rows_(shape_.keys.empty() ? 1 : shape_.replicas),
      summaries_(rows_.partitions()),
      blocks_(shape_.replicas) {}

void Repartition::push(size_t /*port*/, const Batch& batch, const Task& task) {
  if (const std::optional<Batch> summary = reader_ ? reader_->summarize(batch) : std::nullopt) {
    return send_to_owners(summaries_, *summary, first_columns(shape_.keys.size()), task);
  }
  Batch rows = batch;
  if (shape_.records_column) {
    rows.columns.erase(rows.columns.begin() + static_cast<ptrdiff_t>(*shape_.records_column));
  }
  send_to_owners(rows_, rows, shape_.keys, task);
}

void Repartition::run(size_t /*round*/, size_t index, const Task& task) {
  const auto traits_of = [&](size_t piece) -> uint8_t {
    if (!shape_.records_column) return 0;
    return (task.records.ignores_conflicts(piece) ? RowBlock::IgnoresConflicts : 0) |
           (task.records.starts_midway(piece) ? RowBlock::StartsMidway : 0);
  };
  pack_blocks(rows_.take(index), traits_of, blocks_[index]);
  pack_blocks(
      summaries_.take(index), [](size_t /*order*/) { return RowBlock::IsSummary; }, blocks_[index]);
}

std::vector<std::vector<std::string>> Repartition::take_blocks() {
  using Route = RepartitionNode::Route;
  auto blocks = std::exchange(blocks_, std::vector<std::vector<std::string>>(shape_.replicas));
  if (shape_.route == Route::Stay) blocks[0].swap(blocks[shape_.own_index]);
  if (shape_.route == Route::ToAll) std::fill(blocks.begin() + 1, blocks.end(), blocks[0]);
  return blocks;
}

}  // namespace frun
