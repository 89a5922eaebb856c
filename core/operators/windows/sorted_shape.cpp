#include "core/operators/windows/sorted_shape.hpp"

#include "core/data/column_list.hpp"

namespace frun {
namespace {

constexpr size_t kNoField = ~size_t{0};

std::vector<ColumnOrder> stored_fields(size_t columns, const WindowOrder& window,
                                       std::span<const WindowCall> calls) {
  std::vector<bool> wanted(columns, true);
  for (const size_t key : window.partition) wanted[key] = false;
  for (const WindowCall& call : calls) {
    for (const size_t column : columns_read(call)) wanted[column] = true;
  }
  std::vector<ColumnOrder> fields;
  for (const SortKey& key : window.order) {
    fields.push_back({key.column, key.descending, key.nulls_first});
    wanted[key.column] = false;
  }
  for (size_t column = 0; column < columns; ++column) {
    if (wanted[column]) fields.push_back({column});
  }
  return fields;
}

std::vector<size_t> fields_by_column(size_t columns, std::span<const ColumnOrder> fields) {
  std::vector<size_t> found(columns, kNoField);
  for (size_t field = fields.size(); field-- > 0;) found[fields[field].column] = field;
  return found;
}

std::vector<size_t> fields_to_tally(std::span<const WindowCall> calls,
                                    std::span<const size_t> column_fields) {
  std::vector<size_t> fields;
  for (const WindowCall& call : calls) {
    if (call.ignore_nulls) fields.push_back(column_fields[call.args[0]]);
  }
  return fields;
}

}  // namespace

std::vector<size_t> columns_read(const WindowCall& call) {
  std::vector<size_t> columns = call.args;
  if (call.filter) columns.push_back(*call.filter);
  return columns;
}

Column int64_column(std::span<const int64_t> values) {
  ColumnBuilder builder(Physical::Int64, values.size());
  std::copy(values.begin(), values.end(), builder.values<int64_t>());
  return builder.finish(values.size());
}

SortedShape::SortedShape(const Schema& input, const WindowOrder& window,
                         std::span<const WindowCall> calls)
    : schema_(input),
      keys_(window.partition),
      is_ordered_(!window.order.empty()),
      key_layout_(project_schema(input, keys_)),
      fields_(stored_fields(input.size(), window, calls)),
      column_fields_(fields_by_column(input.size(), fields_)),
      tallied_fields_(fields_to_tally(calls, column_fields_)),
      format_(SortLayout(input, fields_, window.order.size()), tallied_fields_) {}

Frame SortedShape::frame_of(const WindowCall& call) const {
  Frame frame = call.frame;
  // Without ORDER BY, a row's peers are its whole group.
  if (is_ordered_ || frame.unit == FrameUnit::Rows) return frame;
  for (FrameBound* bound : {&frame.start, &frame.end}) bound->unbounded |= bound->is_current();
  return frame;
}

Tally SortedShape::tally_of(const WindowCall& call) const {
  return call.ignore_nulls ? position_of(column_fields_[call.args[0]], tallied_fields_) : kAllRows;
}

Column SortedShape::decode(size_t column, std::span<const std::byte* const> rows) const {
  return layout().decode(column_fields_[column], rows);
}

std::vector<Column> SortedShape::decode(const RowTable& table, std::span<std::byte* const> groups,
                                        std::span<const std::byte* const> rows) const {
  std::vector<Column> columns;
  columns.reserve(schema_.size());
  for (size_t column = 0; column < schema_.size(); ++column) {
    columns.push_back(column_fields_[column] == kNoField
                          ? table.key_column(position_of(column, keys_), groups)
                          : decode(column, rows));
  }
  return columns;
}

}  // namespace frun
