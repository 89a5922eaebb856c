#include "core/operators/batch_groups.hpp"

#include <utility>

#include "core/data/hash.hpp"

namespace frun {
namespace {

constexpr size_t kGroupSlots = 4 * kBatchRows;

/// Clears `same` for each row that differs from its `earlier` row.
void compare_with_earlier(const Column& column, std::span<const RowIndex> earlier,
                          uint8_t* __restrict same) {
  if (column.is_constant()) return;
  with_physical(column.physical(), [&]<class T>() {
    const T* values = column.values<T>();
    for (size_t row = 0; row < earlier.size(); ++row) {
      same[row] &= static_cast<uint8_t>(values[row] == values[earlier[row]]);
    }
  });
  if (!column.may_have_nulls()) return;
  for (size_t row = 0; row < earlier.size(); ++row) {
    same[row] &= static_cast<uint8_t>(column.is_null(row) == column.is_null(earlier[row]));
  }
}

}  // namespace

BatchGroups::BatchGroups(const Batch& batch, std::span<const size_t> keys) {
  const size_t size = batch.size;
  std::array<uint64_t, kBatchRows> hashes;
  hash_columns(batch.columns, keys, {hashes.data(), size});
  std::array<RowIndex, kGroupSlots> latest{};
  std::array<RowIndex, kBatchRows> earlier;
  for (size_t row = 0; row < size; ++row) {
    earlier[row] = std::exchange(latest[hashes[row] % kGroupSlots], static_cast<RowIndex>(row));
  }

  std::array<uint8_t, kBatchRows> same;
  same.fill(1);
  same[0] = 0;
  for (const size_t key : keys) {
    compare_with_earlier(batch.columns[key], {earlier.data(), size}, same.data());
  }

  size_t count = 0;
  for (size_t row = 0; row < size; ++row) {
    groups_[row] = static_cast<RowIndex>(count);
    groups_[row] = groups_[row - (row - earlier[row]) * same[row]];
    first_rows_[count] = static_cast<RowIndex>(row);
    count += 1 - same[row];
  }
  count_ = count;
}

}  // namespace frun
