#include "core/operators/contents.hpp"

#include "core/data/memory.hpp"

namespace frun {

Column detached(const Column& column, size_t size) {
  if (column.physical() != Physical::String) return column;
  const ColumnView<StringRef> strings = column.view<StringRef>();
  ColumnBuilder copy(Physical::String, size);
  size_t bytes = 0;
  for (size_t row = 0; row < size; ++row) {
    copy.set_string(row, strings[row].view());
    bytes += strings[row].size();
  }
  copy.set_valid(column.valid());
  note_allocation(bytes);
  return copy.finish(size);
}

Batch detached(Batch batch) {
  for (Column& column : batch.columns) column = detached(column, batch.size);
  return batch;
}

}  // namespace frun
