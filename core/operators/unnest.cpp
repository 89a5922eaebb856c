#include "core/operators/unnest.hpp"

#include "core/data/nested.hpp"

namespace frun {

/// Up to a batch of rows to put out.
struct Unnest::Elements {
  /// Their rows in the input.
  std::vector<RowIndex> rows;
  /// One list for each field of an element.
  std::vector<std::vector<Item>> fields;
  /// From 1, and 0 in a padded row.
  std::vector<int64_t> positions;
};

void Unnest::push(size_t /*port*/, const Batch& batch, const Task& task) {
  Elements elements;
  elements.fields.resize(unnest_.element.size());
  const auto end_element = [&](size_t row, int64_t position) {
    elements.rows.push_back(static_cast<RowIndex>(row));
    elements.positions.push_back(position);
    if (elements.rows.size() == kBatchRows) emit_elements(batch, elements, task);
  };
  for (size_t row = 0; row < batch.size; ++row) {
    int64_t position = 0;
    if (const Item collection = item_at(batch.columns[unnest_.column], row);
        !collection.is_null()) {
      for (ItemReader reader(collection); !reader.at_end();) {
        for (std::vector<Item>& field : elements.fields) field.push_back(reader.next());
        end_element(row, ++position);
      }
    }
    if (position == 0 && unnest_.keeps_empty) {
      for (std::vector<Item>& field : elements.fields) field.emplace_back();
      end_element(row, 0);
    }
  }
  if (!elements.rows.empty()) emit_elements(batch, elements, task);
}

void Unnest::emit_elements(const Batch& batch, Elements& elements, const Task& task) const {
  Batch result = batch.gather(elements.rows);
  for (size_t field = 0; field < elements.fields.size(); ++field) {
    result.columns.push_back(column_of_items(unnest_.element[field].type, elements.fields[field]));
    elements.fields[field].clear();
  }
  if (unnest_.with_ordinality) {
    ColumnBuilder positions(Physical::Int64, result.size);
    std::ranges::copy(elements.positions, positions.values<int64_t>());
    positions.set_valid(
        RowMask::where(result.size, [&](size_t row) { return elements.positions[row] != 0; }));
    result.columns.push_back(positions.finish(result.size));
  }
  elements.rows.clear();
  elements.positions.clear();
  emit(result, task);
}

}  // namespace frun
