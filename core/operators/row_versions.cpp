#include "core/operators/row_versions.hpp"

namespace frun {
namespace {

Batch weighted_rows(std::vector<Column> keys, const RowVersions& versions, size_t size,
                    const RowMask& rows, int64_t weight) {
  if (rows.none()) return {};
  keys.insert(keys.end(), versions.values.begin(), versions.values.end());
  return Batch{size, std::move(keys), Column::constant(Physical::Int64, weight)}.select(rows);
}

}  // namespace

RowMask agreeing_rows(const Column& a, const Column& b, const RowMask& rows) {
  RowMask agreeing;
  with_physical(a.physical(), [&]<class T>() {
    const ColumnView<T> x = a.view<T>();
    const ColumnView<T> y = b.view<T>();
    rows.for_each([&](size_t row) {
      const bool equal = x[row] == y[row] || (x[row] != x[row] && y[row] != y[row]);
      agreeing.word(row / 64) |= uint64_t{equal} << (row % 64);
    });
  });
  return agreeing & ((a.valid() & b.valid()) | ~(a.valid() | b.valid()));
}

std::array<Batch, 2> changes_between(const RowVersions& before, const RowVersions& after,
                                     size_t size, const KeyColumns& keys) {
  RowMask unchanged = before.present & after.present;
  for (size_t column = 0; column < after.values.size() && unchanged.any(); ++column) {
    unchanged = agreeing_rows(before.values[column], after.values[column], unchanged);
  }
  if ((before.present | after.present) == unchanged) return {};
  const std::vector<Column> key_columns = keys();
  return {weighted_rows(key_columns, before, size, before.present & ~unchanged, -1),
          weighted_rows(key_columns, after, size, after.present & ~unchanged, 1)};
}

}  // namespace frun
