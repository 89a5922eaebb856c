#include "core/connector/row_changes.hpp"

#include <algorithm>

#include "core/data/decimal.hpp"

namespace frun {
namespace {

bool rows_agree(const Column& column, size_t a, size_t b) {
  return column.is_null(a) == column.is_null(b) && with_physical(column.physical(), [&]<class T> {
           const ColumnView<T> values = column.view<T>();
           return !sql_less(values[a], values[b]) && !sql_less(values[b], values[a]);
         });
}

}  // namespace

std::vector<OutputChange> list_changes(const Batch& batch, std::span<const size_t> key) {
  const ColumnView<int64_t> weights = batch.weights.view<int64_t>();
  std::vector<OutputChange> changes;
  changes.reserve(batch.size);
  for (size_t row = 0; row < batch.size; ++row) {
    if (weights[row] == 0) continue;
    const auto agrees = [&](size_t column) {
      return rows_agree(batch.columns[column], row - 1, row);
    };
    const bool replaces = !key.empty() && row > 0 && weights[row] == 1 && weights[row - 1] == -1 &&
                          std::ranges::all_of(key, agrees);
    if (!replaces) changes.push_back({.copies = static_cast<uint64_t>(magnitude(weights[row]))});
    (weights[row] > 0 ? changes.back().after : changes.back().before) = static_cast<RowIndex>(row);
  }
  return changes;
}

void KeyWriter::finish(OutputChunk& out) {
  writer_.finish();
  for (const size_t end : keys_.message_ends) out.key_ends.push_back(out.keys.size() + end);
  out.keys += keys_.bytes;
  for (size_t i = out.nulls.size(); i < out.message_ends.size(); ++i) {
    out.nulls.push_back(out.message(i).empty() ? OutputChunk::NullValue : 0);
  }
}

}  // namespace frun
