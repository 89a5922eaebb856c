#include "core/state/row_arena.hpp"

#include <limits>

#include "core/data/error.hpp"
#include "core/data/prefetch.hpp"

namespace frun {

void RowArena::add_page() {
  if (pages_.size() == std::numeric_limits<RowId>::max() / kPageRows) {
    throw RunError("an operator holds over 4 billion rows on one worker; run with more --workers");
  }
  pages_.push_back(arena_.allocate(kPageRows * row_size_ + kCacheLine));
}

}  // namespace frun
