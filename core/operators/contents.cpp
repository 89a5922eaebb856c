#include "core/operators/contents.hpp"

#include "core/data/memory.hpp"

namespace frun {

Batch detached(Batch batch) {
  for (Column& column : batch.columns) {
    if (column.physical() != Physical::String) continue;
    const ColumnView<StringRef> strings = column.view<StringRef>();
    ColumnBuilder copy(Physical::String, batch.size);
    size_t bytes = 0;
    for (size_t row = 0; row < batch.size; ++row) {
      copy.set_string(row, strings[row].view());
      bytes += strings[row].size();
    }
    copy.set_valid(column.valid());
    column = copy.finish(batch.size);
    note_allocation(bytes);
  }
  return batch;
}

}  // namespace frun
