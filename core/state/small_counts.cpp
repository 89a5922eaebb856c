#include "core/state/small_counts.hpp"

namespace frun {

Column SmallCounts::column(std::span<std::byte* const> counts) const {
  ColumnBuilder numbers(Physical::Int64, counts.size());
  for (size_t row = 0; row < counts.size(); ++row) numbers.set(row, get(counts[row]));
  return numbers.finish(counts.size());
}

int64_t SmallCounts::get_large(const std::byte* count) const { return large_.at(count); }

void SmallCounts::set_large(std::byte* count, int64_t value) {
  if (is_small(value)) {
    large_.erase(count);
    *count = static_cast<std::byte>(value);
  } else {
    large_[count] = value;
    *count = static_cast<std::byte>(kLarge);
  }
}

}  // namespace frun
