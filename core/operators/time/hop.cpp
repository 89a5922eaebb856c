#include "core/operators/time/hop.hpp"

#include "core/data/calendar.hpp"

namespace frun {

void HopWindows::push(size_t /*port*/, const Batch& batch, const Task& task) {
  std::array<RowIndex, kBatchRows> rows;
  std::array<int64_t, kBatchRows> starts;
  size_t count = 0;
  const auto flush = [&] {
    Batch windows = batch.gather({rows.data(), count});
    for (const int64_t shift : {int64_t{0}, hop_.size}) {
      ColumnBuilder edge(Physical::Int64, count);
      for (size_t i = 0; i < count; ++i) edge.set(i, starts[i] + shift);
      windows.columns.push_back(edge.finish(count));
    }
    count = 0;
    emit(windows, task);
  };

  const Column& column = batch.columns[column_];
  const ColumnView<int64_t> times = column.view<int64_t>();
  (RowMask::first(batch.size) & column.valid()).for_each([&](size_t row) {
    const int64_t time = times[row];
    const int64_t last = time - floor_mod(time - hop_.offset, hop_.slide);
    const int64_t windows = (last + hop_.size - time + hop_.slide - 1) / hop_.slide;
    for (int64_t back = windows; back-- > 0;) {
      rows[count] = static_cast<RowIndex>(row);
      starts[count] = last - back * hop_.slide;
      if (++count == kBatchRows) flush();
    }
  });
  if (count != 0) flush();
}

}  // namespace frun
