#include "core/operators/windows/argument_queue.hpp"

#include "core/operators/contents.hpp"

namespace frun {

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
  Column owned = detached(results, count);
  return count == frames.size() ? owned : owned.gather(frames);
}

}  // namespace frun
