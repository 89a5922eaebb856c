#include "core/functions/aggregates/state_packer.hpp"

namespace frun {

Column StatePacker::pack(size_t count, Spill spill,
                         absl::FunctionRef<void(size_t, StatePacker&)> save) {
  ColumnBuilder column(Physical::String, count);
  for (StatePacker out(spill); out.index_ < count; ++out.index_) {
    save(out.index_, out);
    column.set_string(out.index_, out.bytes());
    out.clear();
  }
  return column.finish(count);
}

void StatePacker::allow_cut() {
  constexpr size_t kPieceBytes = size_t{16} << 10;
  if (bytes().size() < kPieceBytes) return;
  spill_(index_, bytes());
  clear();
}

}  // namespace frun
