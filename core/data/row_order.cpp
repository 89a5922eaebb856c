#include "core/data/row_order.hpp"

#include <algorithm>
#include <array>

#include "core/data/prefetch.hpp"
#include "core/data/prefix_sort.hpp"

namespace frun {
namespace {

uint64_t column_prefix(const Column& column, size_t row, const ColumnOrder& order) {
  if (column.is_null(row)) return order.nulls_first ? 0 : ~uint64_t{0};
  const uint64_t prefix = with_physical(
      column.physical(), [&]<class T>() { return order_prefix(column.view<T>()[row]); });
  return order.descending ? ~prefix : prefix;
}

/// Negative if row `a` comes first, and zero for a tie.
int compare_rows(std::span<const Batch> batches, RowRef a, RowRef b, const ColumnOrder& order) {
  const Column& left = batches[a.batch].columns[order.column];
  const Column& right = batches[b.batch].columns[order.column];
  const int nulls = int{left.is_null(a.row)} - int{right.is_null(b.row)};
  if (nulls != 0) return order.nulls_first ? -nulls : nulls;
  const int sign = with_physical(left.physical(), [&]<class T>() {
    const T& x = left.view<T>()[a.row];
    const T& y = right.view<T>()[b.row];
    return int{sql_less(y, x)} - int{sql_less(x, y)};
  });
  return order.descending ? -sign : sign;
}

template <class ColumnOf>
Column gather_column(std::span<const RowRef> rows, ColumnOf column_of) {
  ColumnBuilder builder(column_of(rows.front()).physical(), rows.size());
  with_physical(builder.physical(), [&]<class T>() {
    std::array<const T*, kBatchRows> places;
    for (size_t i = 0; i < rows.size(); ++i) {
      const Column& column = column_of(rows[i]);
      places[i] = &column.view<T>()[rows[i].row];
      prefetch_line(places[i]);
      if (column.is_null(rows[i].row)) builder.set_null(i);
    }
    for (size_t i = 0; i < rows.size(); ++i) {
      builder.values<T>()[i] = *places[i];
      if constexpr (std::is_same_v<T, StringRef>) prefetch_line(places[i]->data());
    }
  });
  return builder.finish(rows.size());
}

}  // namespace

std::vector<RowRef> sort_rows(std::span<const Batch> batches, std::vector<ColumnOrder> order) {
  if (batches.empty()) return {};
  for (size_t column = 0; column < batches.front().columns.size(); ++column) {
    order.push_back({column});
  }

  // Most comparisons end at the prefix, without touching the batches.
  struct Entry {
    uint64_t prefix;
    RowRef ref;
  };
  std::vector<Entry> entries;
  for (uint32_t batch = 0; batch < batches.size(); ++batch) {
    for (size_t row = 0; row < batches[batch].size; ++row) {
      const uint64_t prefix =
          order.empty() ? 0 : column_prefix(batches[batch].columns[order[0].column], row, order[0]);
      entries.push_back({prefix, {batch, static_cast<RowIndex>(row)}});
    }
  }
  const auto prefix_of = [](const Entry& entry) { return entry.prefix; };
  sort_by_prefix(std::span(entries), prefix_of, [&](const Entry& a, const Entry& b) {
    if (a.prefix != b.prefix) return a.prefix < b.prefix;
    for (const ColumnOrder& column : order) {
      if (const int sign = compare_rows(batches, a.ref, b.ref, column)) return sign < 0;
    }
    return false;
  });

  std::vector<RowRef> rows;
  rows.reserve(entries.size());
  for (const Entry& entry : entries) rows.push_back(entry.ref);
  return rows;
}

Batch gather_rows(std::span<const Batch> batches, std::span<const RowRef> rows) {
  Batch result{rows.size()};
  for (size_t column = 0; column < batches.front().columns.size(); ++column) {
    result.columns.push_back(gather_column(
        rows, [&](RowRef ref) -> const Column& { return batches[ref.batch].columns[column]; }));
  }
  result.weights =
      gather_column(rows, [&](RowRef ref) -> const Column& { return batches[ref.batch].weights; });
  return result;
}

}  // namespace frun
