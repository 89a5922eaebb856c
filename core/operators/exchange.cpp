#include "core/operators/exchange.hpp"

#include <array>

#include "core/data/hash.hpp"

namespace frun {

void Exchange::send(const Batch& batch, std::span<const size_t> keys, const Task& task) {
  if (batch.size == 0) return;
  if (partitions() == 1 || keys.empty()) return mailboxes_[0].post(task.order, batch);

  std::array<uint64_t, kBatchRows> hashes;
  hash_columns(batch.columns, keys, {hashes.data(), batch.size});
  send_by_hashes(batch, hashes, task);
}

void Exchange::send_by_hashes(const Batch& batch, std::span<const uint64_t> hashes,
                              const Task& task) {
  // Masks, not lists: a list's end would be a chain of loads and stores from row to row.
  thread_local std::vector<RowMask> shares;
  shares.assign(partitions(), RowMask());
  const size_t stride = (batch.size + 63) / 64;
  for (size_t bit = 0; bit < 64; ++bit) {
    for (size_t word = 0; word < stride && word * 64 + bit < batch.size; ++word) {
      const uint64_t partition = (hashes[word * 64 + bit] >> 32) * partitions() >> 32;
      shares[partition].word(word) |= uint64_t{1} << bit;
    }
  }
  for (size_t partition = 0; partition < partitions(); ++partition) {
    if (shares[partition].none()) continue;
    mailboxes_[partition].post(task.order, batch.select(shares[partition]));
  }
}

Operator::Work Exchange::work() const {
  size_t rows = 0;
  for (size_t partition = 0; partition < partitions(); ++partition) rows += waiting_rows(partition);
  return {rows == 0 ? 0 : partitions(), rows};
}

size_t Exchange::waiting_rows(size_t partition) const {
  size_t rows = 0;
  for (const auto& parcel : mailboxes_[partition].peek()) rows += parcel.item.size;
  return rows;
}

}  // namespace frun
