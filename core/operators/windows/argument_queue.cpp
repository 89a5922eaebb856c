#include "core/operators/windows/argument_queue.hpp"

namespace frun {
namespace {

Column with_own_strings(const Column& column, size_t size) {
  if (column.physical() != Physical::String) return column;
  ColumnBuilder copy(Physical::String, size);
  const ColumnView<StringRef> values = column.view<StringRef>();
  for (size_t row = 0; row < size; ++row) copy.set_string(row, values[row].view());
  copy.set_valid(column.valid());
  return copy.finish(size);
}

}  // namespace

ArgumentQueue::Update ArgumentQueue::decode() const {
  const RowMask rows =
      call_.filter ? shape_.decode(*call_.filter, rows_).true_rows(size()) : RowMask::first(size());
  Update update{{states_}, {}, rows, int64_column(weights_)};
  for (const size_t arg : call_.args) {
    update.rows &= update.args.emplace_back(shape_.decode(arg, rows_)).valid();
  }
  return update;
}

void ArgumentQueue::clear() {
  states_.clear();
  rows_.clear();
  weights_.clear();
}

Column results_by_row(const Column& results, const RowMask& failed_frames,
                      std::span<const RowIndex> frames, RowMask& failed) {
  if (failed_frames.any()) {
    failed |=
        RowMask::where(frames.size(), [&](size_t row) { return failed_frames.test(frames[row]); });
  }
  const size_t count = frames.back() + 1;
  Column owned = with_own_strings(results, count);
  return count == frames.size() ? owned : owned.gather(frames);
}

}  // namespace frun
