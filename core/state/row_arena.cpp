#include "core/state/row_arena.hpp"

#include <algorithm>
#include <limits>

#include "core/data/error.hpp"

namespace frun {

void RowArena::add_page() {
  if (pages_.size() == std::numeric_limits<RowId>::max() / kPageRows) {
    throw RunError("an operator holds over 4 billion rows on one worker; run with more --workers");
  }
  pages_.push_back(arena_.allocate(std::max<size_t>(kPageRows * row_size_, 8)));
}

}  // namespace frun
