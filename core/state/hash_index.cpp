#include "core/state/hash_index.hpp"

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

namespace frun {
namespace {

constexpr size_t kMinSegmentSlots = 16;
constexpr size_t kMaxSegmentSlots = kHugePageSize / 8;
/// Deeper, the bits that choose a segment would be those that choose its slot.
constexpr uint32_t kMaxDirectoryDepth = 32 - std::countr_zero(kMaxSegmentSlots);

}  // namespace

HashIndex::Segment::Segment(size_t capacity, uint32_t shared_bits)
    : mask(capacity - 1), depth(shared_bits), memory(capacity * sizeof(Slot), Pages::Fill::Zero) {
  slots = reinterpret_cast<Slot*>(memory.data());
}

void HashIndex::Segment::place(Slot slot) {
  probe(*this, slot.hash, [](RowId) { return false; }) = slot;
  ++size;
}

HashIndex::HashIndex(size_t expected_rows) {
  const size_t capacity =
      std::clamp(std::bit_ceil(expected_rows * 2), kMinSegmentSlots, kMaxSegmentSlots);
  directory_.push_back(segments_.emplace_back(std::make_unique<Segment>(capacity, 0)).get());
}

bool HashIndex::erase(uint32_t hash, RowId row) {
  Segment& segment = segment_of(hash);
  const Slot& found = probe(segment, hash, [row](RowId other) { return other == row; });
  if (found.row == kNoRow) return false;
  // Later slots of the run move back into the gap, so that no tombstone slows down probes.
  auto gap = static_cast<uint32_t>(&found - segment.slots);
  for (uint32_t at = gap + 1; segment.slots[at & segment.mask].row != kNoRow; ++at) {
    const Slot slot = segment.slots[at & segment.mask];
    if (((at - slot.hash) & segment.mask) >= ((at - gap) & segment.mask)) {
      segment.slots[gap] = slot;
      gap = at & segment.mask;
    }
  }
  segment.slots[gap] = {};
  --segment.size;
  --size_;
  return true;
}

void HashIndex::erase_all(const RowIdSet& rows) {
  std::vector<Slot> kept;
  for (const auto& segment : segments_) {
    kept.resize(segment->size + 1);
    size_t count = 0;
    for (Slot& slot : std::span(segment->slots, segment->mask + 1)) {
      kept[count] = std::exchange(slot, {});
      count += size_t{kept[count].row != kNoRow} & size_t{!rows.contains(kept[count].row)};
    }
    size_ -= std::exchange(segment->size, 0) - count;
    for (const Slot& slot : std::span(kept).first(count)) segment->place(slot);
  }
}

RowIdSet HashIndex::rows(RowId last) const {
  RowIdSet rows(last);
  for (const auto& segment : segments_) {
    for (const Slot& slot : std::span(segment->slots, segment->mask + 1)) rows.insert(slot.row);
  }
  return rows;
}

void HashIndex::grow(Segment& segment, uint32_t hash) {
  const size_t capacity = size_t{segment.mask} + 1;
  const bool split = capacity >= kMaxSegmentSlots && segment.depth < kMaxDirectoryDepth;
  const Segment old = std::exchange(
      segment, split ? Segment(capacity, segment.depth + 1) : Segment(capacity * 2, segment.depth));
  if (split) {
    if (old.depth == depth_) {
      std::vector<Segment*> doubled;
      for (Segment* entry : directory_) doubled.insert(doubled.end(), 2, entry);
      directory_ = std::move(doubled);
      ++depth_;
    }
    // The upper half of the segment's run of directory entries goes to its new sibling.
    Segment* sibling =
        segments_.emplace_back(std::make_unique<Segment>(capacity, segment.depth)).get();
    const size_t half = size_t{1} << (depth_ - segment.depth);
    const size_t first = (uint64_t{hash} << old.depth >> 32) * 2 * half;
    std::fill_n(directory_.data() + first + half, half, sibling);
  }
  for (const Slot& slot : std::span(old.slots, capacity)) {
    if (slot.row != kNoRow) segment_of(slot.hash).place(slot);
  }
}

}  // namespace frun
