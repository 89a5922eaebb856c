#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <memory>
#include <span>
#include <utility>

#include "core/data/column.hpp"

namespace frun {

/// A number that never decreases as the value grows.
template <class T>
uint64_t order_prefix(const T& value) {
  constexpr uint64_t kSignBit = uint64_t{1} << 63;
  if constexpr (std::is_same_v<T, StringRef>) {
    uint64_t bytes = 0;
    std::memcpy(&bytes, value.data(), std::min(value.size(), sizeof bytes));
    return __builtin_bswap64(bytes);
  } else if constexpr (std::is_same_v<T, double>) {
    const auto bits = std::bit_cast<uint64_t>(value);
    return (bits & kSignBit) != 0 ? ~bits : bits | kSignBit;
  } else {
    using Limits = std::numeric_limits<int64_t>;
    return static_cast<uint64_t>(std::clamp<int128>(value, Limits::min(), Limits::max())) ^
           kSignBit;
  }
}

/// Sorts by `less`, given a `prefix_of` each item that never decreases in that order.
///
/// It deals the items into buckets by the range of their prefixes until each bucket is small, which
/// takes few of the branches that a comparison sort mispredicts.
///
/// Cost: O(n), plus a comparison sort of the items that share a prefix.
template <class Item, class PrefixOf, class Less>
class PrefixSort {
 public:
  PrefixSort(PrefixOf prefix_of, Less less) : prefix_of_(prefix_of), less_(less) {}

  void sort(std::span<Item> items) const {
    if (items.size() > kSmall) {
      deal(items, std::make_unique_for_overwrite<Item[]>(items.size()).get());
    }
    for (size_t next = 1; next < items.size(); ++next) {
      const Item item = items[next];
      size_t place = next;
      for (; place > 0 && less_(item, items[place - 1]); --place) items[place] = items[place - 1];
      items[place] = item;
    }
  }

 private:
  static constexpr size_t kSmall = 16;
  static constexpr size_t kMaxBits = 11;

  /// Leaves each item less than kSmall from its place.
  void deal(std::span<Item> items, Item* scratch) const {
    uint64_t least = ~uint64_t{0};
    uint64_t greatest = 0;
    for (const Item& item : items) {
      least = std::min(least, prefix_of_(item));
      greatest = std::max(greatest, prefix_of_(item));
    }
    if (least == greatest) return std::sort(items.begin(), items.end(), less_);

    const size_t bits = std::min<size_t>(std::bit_width(items.size()), kMaxBits);
    const auto shift = std::bit_width((greatest - least) >> bits);
    const auto bucket_of = [&](const Item& item) { return (prefix_of_(item) - least) >> shift; };
    std::array<size_t, size_t{1} << kMaxBits> memory;
    // Each counts its bucket's items, and then moves from their begin to their end.
    const std::span ends(memory.data(), ((greatest - least) >> shift) + 1);
    std::ranges::fill(ends, 0);
    for (const Item& item : items) ++ends[bucket_of(item)];
    for (size_t begin = 0; size_t & end : ends) begin += std::exchange(end, begin);
    for (const Item& item : items) scratch[ends[bucket_of(item)]++] = item;
    std::copy_n(scratch, items.size(), items.begin());
    for (size_t begin = 0; const size_t end : ends) {
      if (end - begin > kSmall) deal(items.subspan(begin, end - begin), scratch);
      begin = end;
    }
  }

  PrefixOf prefix_of_;
  Less less_;
};

template <class Item, class PrefixOf, class Less>
void sort_by_prefix(std::span<Item> items, PrefixOf prefix_of, Less less) {
  PrefixSort<Item, PrefixOf, Less>(prefix_of, less).sort(items);
}

}  // namespace frun
