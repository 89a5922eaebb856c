#include "core/state/row_arena.hpp"

#include <algorithm>
#include <limits>

#include "core/data/error.hpp"

#include <bit>

namespace frun {

void RowArena::add_page() {
  if (pages_.size() == std::numeric_limits<RowId>::max() / kPageRows) {
    throw RunError("an operator holds over 4 billion rows on one worker; run with more --workers");
  }
  pages_.push_back(arena_.allocate(std::max<size_t>(kPageRows * row_size_, 8)));
}

std::vector<RowId> RowArena::in_order(std::vector<RowId> ids) const {
  std::vector<uint64_t> present(last_id_ / 64 + 1);
  for (const RowId id : ids) present[id / 64] |= uint64_t{1} << (id % 64);
  auto next = ids.begin();
  for (size_t i = 0; i < present.size(); ++i) {
    for (uint64_t word = present[i]; word != 0; word &= word - 1) {
      *next++ = static_cast<RowId>(i * 64 + std::countr_zero(word));
    }
  }
  return ids;
}

}  // namespace frun
